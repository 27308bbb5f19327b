/* Implements the temporary files, locks and mappings of system.h on Windows. */
#include "core/format/live.h"
#include "tools/platform/system.h"
#include "tools/platform/windows/win32.h"

const char *system_temporary_folder(void)
{
    static _Thread_local char folder[PATH_MAX];
    wchar_t wide[PATH_MAX];
    DWORD count = GetEnvironmentVariableW(L"TMPDIR", wide, PATH_MAX);
    if (!count)
        count = GetTempPathW(PATH_MAX, wide);
    return count && count < PATH_MAX && win32_narrow_path(wide, folder, sizeof folder) ? folder
                                                                                       : ".";
}

/* Windows keeps a file with FILE_ATTRIBUTE_TEMPORARY in memory while there is room. */
int system_create_temporary(void)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/trace-XXXXXX", system_temporary_folder());
    return win32_create_unique(path, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

int system_create_scratch(void)
{
    return system_create_temporary();
}

struct descriptor_name system_name_of(int descriptor)
{
    struct descriptor_name name;
    snprintf(name.text, sizeof name.text, WIN32_DESCRIPTORS "%d", descriptor);
    return name;
}

static OVERLAPPED place_of_lock(void)
{
    return (OVERLAPPED){.OffsetHigh = (DWORD)(LIVE_LOCK_OFFSET >> 32)};
}

static bool lock(int descriptor, DWORD flags)
{
    OVERLAPPED place = place_of_lock();
    return LockFileEx(win32_handle_of(descriptor), flags | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &place);
}

bool system_is_locked(int descriptor)
{
    if (!lock(descriptor, 0))
        return GetLastError() == ERROR_LOCK_VIOLATION;
    OVERLAPPED place = place_of_lock();
    UnlockFileEx(win32_handle_of(descriptor), 0, 1, 0, &place);
    return false;
}

bool system_try_lock(int descriptor)
{
    return lock(descriptor, LOCKFILE_EXCLUSIVE_LOCK) || GetLastError() != ERROR_LOCK_VIOLATION;
}

/* Windows cannot map past the end of a file, so the span leaves no room to grow. */
struct span system_map_shared(int descriptor, size_t bytes, bool is_writable)
{
    HANDLE section = CreateFileMappingW(win32_handle_of(descriptor), NULL,
                                        is_writable ? PAGE_READWRITE : PAGE_READONLY, 0, 0, NULL);
    void *view =
        section ? MapViewOfFile(section, is_writable ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, bytes)
                : NULL;
    if (!view)
        win32_fail();
    if (section)
        CloseHandle(section);
    return (struct span){view, view ? bytes : 0};
}

struct span system_map(int descriptor, size_t bytes)
{
    return system_map_shared(descriptor, bytes, false);
}

/* Windows does not let anyone truncate a file that is mapped. */
bool system_has_lost_pages(void)
{
    return false;
}

void system_unmap(struct span mapping)
{
    if (mapping.data)
        UnmapViewOfFile(mapping.data);
}
