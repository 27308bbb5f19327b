/* Between the Windows API and the rest of the tools: text, paths, errors and times. Any thread. */
#ifndef TOOLS_PLATFORM_WINDOWS_WIN32_H
#define TOOLS_PLATFORM_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "core/base/buffer.h"

#define WIN32_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define WIN32_DESCRIPTORS "/dev/fd/"

/* Returned by value, so that it can be an argument. */
struct wide_path {
    wchar_t text[PATH_MAX + 8];
    bool is_device; /* or a pipe */
};

/* A full path in the form that has no limit on its length. False and errno on failure. */
bool win32_widen_path(const char *path, struct wide_path *wide);

/* Terminated UTF-8. False and errno if it does not fit, and then `out` is empty. */
bool win32_narrow(const wchar_t *text, char *out, size_t bytes);

/* The same with forward slashes, and without the prefix that lifts the limit. */
bool win32_narrow_path(const wchar_t *path, char *out, size_t bytes);

/* Sets errno from GetLastError, and returns -1. */
int win32_fail(void);

/* INVALID_HANDLE_VALUE and errno on failure. */
HANDLE win32_open(const char *path, DWORD rights, DWORD disposition, DWORD flags);

/* Replaces the path's last six characters so that it is new. A descriptor, or -1 and errno. */
int win32_create_unique(char *path, DWORD flags);

HANDLE win32_handle_of(int descriptor);
uint64_t win32_ns_since_1970(FILETIME time);

/* Leaves the console as it was found, and ends the process without flushing. */
_Noreturn void win32_die(DWORD status);

#endif
