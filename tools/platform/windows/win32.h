/* Converts text, paths, errors and times between the Windows API and the rest of the tools. For the
 * Windows code of the tools, on any thread. */
#ifndef TOOLS_PLATFORM_WINDOWS_WIN32_H
#define TOOLS_PLATFORM_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "core/base/buffer.h"

#define WIN32_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define WIN32_DEVICE_ROOT "//?/GLOBALROOT"
#define WIN32_DESCRIPTORS "/dev/fd/"

/* A path in UTF-16, as the Windows API takes it. */
struct wide_path {
    wchar_t text[PATH_MAX + 8];
    bool is_device; /* it names a device or a pipe */
};

/* Makes an absolute path in the form that has no limit on its length. On failure it returns false
 * and sets errno. */
bool win32_widen_path(const char *path, struct wide_path *wide);

/* Converts text to UTF-8 that ends with a NUL. If that does not fit, it empties `out`, sets errno
 * and returns false. */
bool win32_narrow(const wchar_t *text, char *out, size_t bytes);

/* Converts a path in the same way. It also turns backslashes into slashes, and removes the prefix
 * that lifts the limit on length. */
bool win32_narrow_path(const wchar_t *path, char *out, size_t bytes);

/* Sets errno from GetLastError, and returns -1. */
int win32_fail(void);

/* On failure it returns INVALID_HANDLE_VALUE and sets errno. */
HANDLE win32_open(const char *path, DWORD rights, DWORD disposition, DWORD flags);

/* Creates a new file, and replaces the last six characters of `path` to make its name unique.
 * Returns a descriptor, or returns -1 and sets errno. */
int win32_create_unique(char *path, DWORD flags);

HANDLE win32_handle_of(int descriptor);
uint64_t win32_ns_since_1970(FILETIME time);

/* Gives the console back the settings that it had at the start, and then leaves them alone. */
void win32_restore_console(void);

/* Restores the console's settings, and ends the process without flushing any stream. */
_Noreturn void win32_die(DWORD status);

#endif
