/* Implements the calls of posix.h that take a path. */
#include "tools/platform/clock.h"
#include "tools/platform/windows/win32.h"

enum { UNIQUE_CHARACTERS = 6, UNIQUE_ATTEMPTS = 1000 };

static int descriptor_of(HANDLE file)
{
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int descriptor = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

int open(const char *path, int flags, ...)
{
    DWORD rights = (flags & O_WRONLY ? FILE_READ_ATTRIBUTES : GENERIC_READ) |
                   (flags & (O_WRONLY | O_RDWR) ? GENERIC_WRITE : 0);
    DWORD disposition = !(flags & O_CREAT) ? OPEN_EXISTING
                        : flags & O_EXCL   ? CREATE_NEW
                        : flags & O_TRUNC  ? CREATE_ALWAYS
                                           : OPEN_ALWAYS;
    int descriptor = descriptor_of(win32_open(
        path, rights, disposition, flags & O_NOFOLLOW ? FILE_FLAG_OPEN_REPARSE_POINT : 0));
    struct stat status;
    if (descriptor < 0 && errno == EACCES)
        errno = stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return descriptor;
}

FILE *fopen(const char *path, const char *mode)
{
    bool writes = mode[0] == 'w';
    int descriptor = open(path, writes ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, writes ? "wb" : "rb");
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

int win32_create_unique(char *path, DWORD flags)
{
    unsigned short state[3] = {0, (unsigned short)GetTickCount(),
                               (unsigned short)GetCurrentProcessId()};
    char *end = path + strlen(path) - UNIQUE_CHARACTERS;
    HANDLE file;
    int attempts = 0;
    do {
        snprintf(end, UNIQUE_CHARACTERS + 1, "%06lx", nrand48(state) & 0xffffff);
        file = win32_open(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, flags);
    } while (file == INVALID_HANDLE_VALUE && errno == EEXIST && ++attempts < UNIQUE_ATTEMPTS);
    return descriptor_of(file);
}

int mkstemp(char *path)
{
    return win32_create_unique(path, 0);
}

/* There is nothing to do, because on Windows a new file inherits its rights from its folder. */
int fchmod(int descriptor, mode_t mode)
{
    (void)descriptor, (void)mode;
    return 0;
}

mode_t umask(mode_t mask)
{
    (void)mask;
    return 0;
}

static int describe(HANDLE file, struct stat *status)
{
    DWORD type = GetFileType(file);
    *status = (struct stat){.st_dev = UINT64_MAX,
                            .st_ino = (uintptr_t)file,
                            .st_mode = type == FILE_TYPE_PIPE ? S_IFIFO : S_IFCHR};
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR)
        return 0;
    BY_HANDLE_FILE_INFORMATION facts;
    if (!GetFileInformationByHandle(file, &facts)) {
        /* Some files can report only their size, such as a file that Wine is given as standard
         * input. */
        LARGE_INTEGER size;
        if (!GetFileSizeEx(file, &size))
            return win32_fail();
        status->st_mode = S_IFREG;
        status->st_size = size.QuadPart;
        return 0;
    }
    uint64_t ns = win32_ns_since_1970(facts.ftLastWriteTime);
    struct timespec changed = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    *status = (struct stat){
        .st_dev = facts.dwVolumeSerialNumber,
        .st_ino = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
        .st_mode = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG) |
                   (facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666),
        .st_size = (off_t)((uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow),
        .st_mtim = changed,
        .st_ctim = changed,
    };
    return 0;
}

int fstat(int descriptor, struct stat *status)
{
    return describe(win32_handle_of(descriptor), status);
}

static HANDLE open_for_facts(const char *path)
{
    return win32_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

/* Devices and pipes are not opened, because opening a pipe would use up the connection that its
 * other end offers. */
int stat(const char *path, struct stat *status)
{
    struct wide_path wide;
    if (!win32_widen_path(path, &wide))
        return -1;
    *status = (struct stat){.st_dev = UINT64_MAX, .st_mode = S_IFCHR | 0666};
    if (wide.is_device)
        return 0;
    HANDLE file = open_for_facts(path);
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int result = describe(file, status);
    CloseHandle(file);
    return result;
}

/* For a folder, Windows takes the right to write data as the right to add files. */
int access(const char *path, int wanted)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!(wanted & (R_OK | W_OK)) || S_ISCHR(status.st_mode))
        return 0;
    HANDLE file = win32_open(
        path, (wanted & R_OK ? FILE_READ_DATA : 0) | (wanted & W_OK ? FILE_WRITE_DATA : 0),
        OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE)
        return S_ISDIR(status.st_mode) && errno != EACCES ? 0 : -1;
    CloseHandle(file);
    return 0;
}

int rename(const char *from, const char *to)
{
    struct wide_path old, new;
    if (!win32_widen_path(from, &old) || !win32_widen_path(to, &new))
        return -1;
    return MoveFileExW(old.text, new.text, MOVEFILE_REPLACE_EXISTING) ? 0 : win32_fail();
}

int unlink(const char *path)
{
    struct wide_path wide;
    if (!win32_widen_path(path, &wide))
        return -1;
    return DeleteFileW(wide.text) ? 0 : win32_fail();
}

/* Some drivers of virtual disks cannot give a file's final path, and the absolute path then has to
 * do. */
char *realpath(const char *path, char resolved[PATH_MAX])
{
    HANDLE file = open_for_facts(path);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    struct wide_path wide;
    DWORD count = GetFinalPathNameByHandleW(file, wide.text, PATH_MAX, 0);
    CloseHandle(file);
    return ((count && count < PATH_MAX) || win32_widen_path(path, &wide)) &&
                   win32_narrow_path(wide.text, resolved, PATH_MAX)
               ? resolved
               : NULL;
}

char *getcwd(char *path, size_t bytes)
{
    struct wide_path wide;
    return win32_widen_path(".", &wide) && win32_narrow_path(wide.text, path, bytes) ? path : NULL;
}

struct posix_folder {
    HANDLE search;
    WIN32_FIND_DATAW found;
    bool has_found;
    DWORD failure; /* the error that ended the listing */
    struct dirent entry;
};

DIR *opendir(const char *path)
{
    struct wide_path wide;
    DIR *folder = win32_widen_path(path, &wide) ? malloc(sizeof *folder) : NULL;
    if (!folder)
        return NULL;
    wcscat(wide.text, wide.text[wcslen(wide.text) - 1] == '\\' ? L"*" : L"\\*");
    folder->search = FindFirstFileW(wide.text, &folder->found);
    folder->has_found = folder->search != INVALID_HANDLE_VALUE;
    folder->failure = ERROR_NO_MORE_FILES;
    /* Finding no entry is not an error, because the root of a drive has no "." or "..". */
    if (folder->has_found || GetLastError() == ERROR_FILE_NOT_FOUND)
        return folder;
    win32_fail();
    free(folder);
    return NULL;
}

struct dirent *readdir(DIR *folder)
{
    if (!folder->has_found) {
        SetLastError(folder->failure);
        if (folder->failure != ERROR_NO_MORE_FILES)
            win32_fail();
        return NULL;
    }
    win32_narrow(folder->found.cFileName, folder->entry.d_name, sizeof folder->entry.d_name);
    folder->has_found = FindNextFileW(folder->search, &folder->found);
    folder->failure = GetLastError();
    return &folder->entry;
}

int closedir(DIR *folder)
{
    if (folder->search != INVALID_HANDLE_VALUE)
        FindClose(folder->search);
    free(folder);
    return 0;
}
