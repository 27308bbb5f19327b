#include "tools/platform/windows/win32.h"

#include "core/base/path.h"

#define UNLIMITED L"\\\\?\\"
#define UNLIMITED_SERVER L"\\\\?\\UNC\\"
#define DEVICES L"\\\\.\\"
#define FILETIME_OF_1970 UINT64_C(116444736000000000)

static bool starts_with(const wchar_t *text, const wchar_t *start)
{
    return wcsncmp(text, start, wcslen(start)) == 0;
}

bool win32_widen_path(const char *path, struct wide_path *wide)
{
    wchar_t given[PATH_MAX], full[PATH_MAX];
    DWORD count = MultiByteToWideChar(CP_UTF8, 0, path, -1, given, PATH_MAX)
                      ? GetFullPathNameW(given, PATH_MAX, full, NULL)
                      : PATH_MAX;
    if (count == 0 || count >= PATH_MAX) {
        errno = count ? ENAMETOOLONG : ENOENT;
        return false;
    }
    wide->is_device = starts_with(full, DEVICES);
    bool has_prefix = wide->is_device || starts_with(full, UNLIMITED);
    bool has_server = !has_prefix && starts_with(full, L"\\\\");
    wcscpy(wide->text, has_prefix ? L"" : has_server ? UNLIMITED_SERVER : UNLIMITED);
    wcscat(wide->text, has_server ? full + 2 : full);
    return true;
}

bool win32_narrow(const wchar_t *text, char *out, size_t bytes)
{
    if (WideCharToMultiByte(CP_UTF8, 0, text, -1, out, (int)bytes, NULL, NULL))
        return true;
    *out = '\0';
    errno = ENAMETOOLONG;
    return false;
}

bool win32_narrow_path(const wchar_t *path, char *out, size_t bytes)
{
    bool has_server = starts_with(path, UNLIMITED_SERVER);
    if (has_server)
        path += wcslen(UNLIMITED_SERVER) - 2;
    else if (starts_with(path, UNLIMITED) && path[wcslen(UNLIMITED)] &&
             path[wcslen(UNLIMITED) + 1] == ':')
        path += wcslen(UNLIMITED);
    if (!win32_narrow(path, out, bytes))
        return false;
    if (has_server)
        out[0] = '/';
    path_turn_slashes(out, strlen(out));
    return true;
}

static int errno_of(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_DELETE_PENDING:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
    case ERROR_PIPE_BUSY:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
        return EPIPE;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    case ERROR_INVALID_PARAMETER:
        return EINVAL;
    default:
        return EIO;
    }
}

int win32_fail(void)
{
    errno = errno_of(GetLastError());
    return -1;
}

HANDLE win32_handle_of(int descriptor)
{
    return descriptor < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(descriptor);
}

HANDLE win32_open(const char *path, DWORD rights, DWORD disposition, DWORD flags)
{
    HANDLE file;
    struct wide_path wide;
    if (strncmp(path, WIN32_DESCRIPTORS, strlen(WIN32_DESCRIPTORS)) == 0)
        file = ReOpenFile(win32_handle_of((int)strtol(path + strlen(WIN32_DESCRIPTORS), NULL, 10)),
                          rights, WIN32_SHARE_ALL, 0);
    else if (win32_widen_path(path, &wide))
        file = CreateFileW(wide.text, rights, WIN32_SHARE_ALL, NULL,
                           wide.is_device ? OPEN_EXISTING : disposition, flags, NULL);
    else
        return INVALID_HANDLE_VALUE;
    if (file == INVALID_HANDLE_VALUE)
        win32_fail();
    return file;
}

uint64_t win32_ns_since_1970(FILETIME time)
{
    uint64_t units = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return units > FILETIME_OF_1970 ? (units - FILETIME_OF_1970) * 100 : 0;
}
