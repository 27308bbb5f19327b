/* Files on Windows. A handle has 32 significant bits, and serves as the descriptor. */
#include <string.h>

#include "core/format/live.h"
#include "runtime/platform/text.h"
#include "runtime/platform/windows/system.h"

/* This header needs the types of windows.h, so it comes last. */
#include <winioctl.h>

#define DEVICES "//./"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    VIEW_ALIGNMENT_BYTES = 64 << 10,
    LARGEST_STEP_BYTES = 1 << 30,
};

static HANDLE handle_of(int file)
{
    return (HANDLE)(intptr_t)file;
}

static int result_of(BOOL succeeded)
{
    return succeeded ? 0 : system_error();
}

static int open_file(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    struct buffer wide = {0};
    struct private_access private;
    const wchar_t *name = system_path(path, &wide);
    HANDLE file = name ? CreateFileW(name, access, SHARE_ALL, system_private_access(&private),
                                     disposition, flags, NULL)
                       : NULL;
    int result = !name                          ? -ENOMEM
                 : file == INVALID_HANDLE_VALUE ? system_error()
                                                : (int)(intptr_t)file;
    system_take(BELONGING_HANDLE, result < 0 ? NULL : file);
    buffer_deinit(&wide);
    return result;
}

int os_open(const char *path, enum os_open_mode mode)
{
    KEEP_LAST_ERROR;
    static const DWORD ways[][2] = {
        [OS_OPEN_READ] = {GENERIC_READ, OPEN_EXISTING},
        [OS_OPEN_WRITE] = {GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING},
        [OS_OPEN_OR_CREATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS},
        [OS_CREATE_NEW] = {GENERIC_READ | GENERIC_WRITE, CREATE_NEW},
        [OS_OPEN_STREAM] = {GENERIC_WRITE, OPEN_EXISTING},
    };
    int file = open_file(path, ways[mode][0], ways[mode][1], 0);
    return mode == OS_OPEN_STREAM && file == -ENOENT ? -ENXIO : file;
}

void os_close(int file)
{
    KEEP_LAST_ERROR;
    system_give_back(BELONGING_HANDLE, handle_of(file));
}

int os_set_aside(int file)
{
    return file;
}

/* Deleting on close also works for a file that is mapped. The name would stay taken for as long
 * as anyone has the file open, so the file is renamed first. */
int os_remove(const char *path)
{
    KEEP_LAST_ERROR;
    struct buffer other = {0};
    const char *last_name = text_append(&other, "%s.%zx", path, os_random() & UINT32_MAX);
    int error = os_rename(path, last_name);
    int file =
        open_file(error ? path : last_name, DELETE, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE);
    if (file >= 0)
        os_close(file);
    else if (!error)
        os_rename(last_name, path);
    buffer_deinit(&other);
    return file < 0 ? file : 0;
}

int os_rename(const char *from, const char *to)
{
    KEEP_LAST_ERROR;
    struct buffer buffers[2] = {{0}, {0}};
    const wchar_t *old = system_path(from, &buffers[0]), *new = system_path(to, &buffers[1]);
    int error = old && new ? result_of(MoveFileExW(old, new, MOVEFILE_REPLACE_EXISTING)) : -ENOMEM;
    buffer_deinit(&buffers[0]);
    buffer_deinit(&buffers[1]);
    return error;
}

static uint64_t length_of(const BY_HANDLE_FILE_INFORMATION *status)
{
    return (uint64_t)status->nFileSizeHigh << 32 | status->nFileSizeLow;
}

int os_describe_file(int file, struct os_file_info *info)
{
    KEEP_LAST_ERROR;
    BY_HANDLE_FILE_INFORMATION status = {0};
    int error = result_of(GetFileInformationByHandle(handle_of(file), &status));
    *info = (struct os_file_info){
        .device = status.dwVolumeSerialNumber,
        .inode = (uint64_t)status.nFileIndexHigh << 32 | status.nFileIndexLow,
        .bytes = length_of(&status),
        .changed_ns = system_ns_of(status.ftLastWriteTime),
        .names = status.nNumberOfLinks,
        .is_regular = !error && !(status.dwFileAttributes &
                                  (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)),
        .is_link = (status.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0,
    };
    return error;
}

/* To open a pipe would use up the connection that its reader offers. */
int os_describe_path(const char *path, bool follow_link, struct os_file_info *info)
{
    KEEP_LAST_ERROR;
    *info = (struct os_file_info){.is_pipe =
                                      strncmp(path, DEVICES "pipe/", strlen(DEVICES "pipe/")) == 0};
    info->is_stream = strncmp(path, DEVICES, strlen(DEVICES)) == 0;
    if (info->is_stream)
        return 0;
    int file =
        open_file(path, 0, OPEN_EXISTING,
                  FILE_FLAG_BACKUP_SEMANTICS | (follow_link ? 0 : FILE_FLAG_OPEN_REPARSE_POINT));
    if (file < 0)
        return file;
    int error = os_describe_file(file, info);
    info->is_regular |= follow_link && info->is_link;
    os_close(file);
    return error;
}

bool os_each_file(const char *folder, bool (*visit)(void *context, const char *name), void *context)
{
    KEEP_LAST_ERROR;
    int file = open_file(folder, FILE_LIST_DIRECTORY, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (file < 0)
        return false;
    struct buffer name = {0};
    _Alignas(FILE_ID_BOTH_DIR_INFO) char entries[OS_PAGE_BYTES];
    for (bool goes_on = true;
         goes_on && GetFileInformationByHandleEx(handle_of(file), FileIdBothDirectoryInfo, entries,
                                                 sizeof entries);)
        for (DWORD at = 0, step = 1; goes_on && step; at += step) {
            const FILE_ID_BOTH_DIR_INFO *entry = (const FILE_ID_BOTH_DIR_INFO *)(entries + at);
            name.bytes = 0;
            system_put_text(&name, entry->FileName, entry->FileNameLength / sizeof(wchar_t));
            goes_on = visit(context, text_of(&name));
            step = entry->NextEntryOffset;
        }
    buffer_deinit(&name);
    os_close(file);
    return true;
}

static OVERLAPPED place_of(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static bool take_lock(int file, enum os_lock lock, bool is_exclusive)
{
    OVERLAPPED place = place_of(LIVE_LOCK_OFFSET + lock);
    return LockFileEx(handle_of(file),
                      (is_exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0) | LOCKFILE_FAIL_IMMEDIATELY, 0,
                      1, 0, &place) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

bool os_try_lock(int file, enum os_lock lock)
{
    KEEP_LAST_ERROR;
    return take_lock(file, lock, lock == OS_LOCK_WRITER);
}

bool os_is_locked(int file, enum os_lock lock)
{
    KEEP_LAST_ERROR;
    if (!take_lock(file, lock, lock == OS_LOCK_RUN))
        return true;
    OVERLAPPED place = place_of(LIVE_LOCK_OFFSET + lock);
    UnlockFileEx(handle_of(file), 0, 1, 0, &place);
    return false;
}

int os_reset_file(int file)
{
    KEEP_LAST_ERROR;
    return result_of(SetFilePointerEx(handle_of(file), (LARGE_INTEGER){0}, NULL, FILE_BEGIN) &&
                     SetEndOfFile(handle_of(file)));
}

static DWORD step_of(size_t bytes)
{
    return bytes < LARGEST_STEP_BYTES ? (DWORD)bytes : LARGEST_STEP_BYTES;
}

int os_write(int file, struct span bytes)
{
    KEEP_LAST_ERROR;
    DWORD step;
    for (size_t done = 0; done < bytes.bytes; done += step)
        if (!WriteFile(handle_of(file), (const char *)bytes.data + done,
                       step_of(bytes.bytes - done), &step, NULL))
            return system_error();
    return 0;
}

/* Windows moves the file's position even for a transfer at an offset, so the position is put
 * back. */
static int transfer_at(bool writes, int file, uint64_t offset, char *memory, size_t bytes)
{
    KEEP_LAST_ERROR;
    HANDLE handle = handle_of(file);
    LARGE_INTEGER position;
    int error = result_of(SetFilePointerEx(handle, (LARGE_INTEGER){0}, &position, FILE_CURRENT));
    if (error)
        return error;
    DWORD step = 0;
    for (size_t done = 0; !error && done < bytes; done += step) {
        OVERLAPPED place = place_of(offset + done);
        error = result_of(
            writes ? WriteFile(handle, memory + done, step_of(bytes - done), &step, &place)
                   : ReadFile(handle, memory + done, step_of(bytes - done), &step, &place));
        error = error || step ? error : -EIO;
    }
    SetFilePointerEx(handle, position, NULL, FILE_BEGIN);
    return error;
}

int os_write_at(int file, uint64_t offset, struct span bytes)
{
    return transfer_at(true, file, offset, (char *)bytes.data, bytes.bytes);
}

int os_read_at(int file, uint64_t offset, void *out, size_t bytes)
{
    return transfer_at(false, file, offset, out, bytes);
}

int os_read(int file, size_t limit_bytes, struct buffer *out)
{
    KEEP_LAST_ERROR;
    DWORD step = 1;
    for (size_t done = 0; step && done < limit_bytes; done += step) {
        step = limit_bytes - done < OS_PAGE_BYTES ? (DWORD)(limit_bytes - done) : OS_PAGE_BYTES;
        void *room = buffer_reserve(out, step);
        if (!room || !ReadFile(handle_of(file), room, step, &step, NULL))
            return room ? system_error() : -ENOMEM;
        out->bytes += step;
    }
    return 0;
}

static int write_zeroes(int file, uint64_t offset, size_t bytes)
{
    static char zeroes[64 << 10];
    int error = 0;
    for (size_t done = 0; !error && done < bytes; done += sizeof zeroes)
        error = os_write_at(
            file, offset + done,
            (struct span){zeroes, bytes - done < sizeof zeroes ? bytes - done : sizeof zeroes});
    return error;
}

/* An ordinary file gets blocks as it gets longer. A hole gets them only when it is written. */
int os_reserve(int file, uint64_t offset, size_t bytes)
{
    KEEP_LAST_ERROR;
    BY_HANDLE_FILE_INFORMATION status;
    if (!GetFileInformationByHandle(handle_of(file), &status))
        return system_error();
    if (status.dwFileAttributes & FILE_ATTRIBUTE_SPARSE_FILE || offset < length_of(&status))
        return write_zeroes(file, offset, bytes);
    FILE_END_OF_FILE_INFO end = {{.QuadPart = (LONGLONG)(offset + bytes)}};
    return result_of(
        SetFileInformationByHandle(handle_of(file), FileEndOfFileInfo, &end, sizeof end));
}

static int map_view(int file, bool writes, uint64_t offset, size_t bytes, void **memory)
{
    uint64_t end = offset + bytes, before = offset % VIEW_ALIGNMENT_BYTES, start = offset - before;
    HANDLE section =
        CreateFileMappingW(handle_of(file), NULL, writes ? PAGE_READWRITE : PAGE_READONLY,
                           (DWORD)(end >> 32), (DWORD)end, NULL);
    if (!section)
        return system_error();
    char *view = MapViewOfFile(section, writes ? FILE_MAP_WRITE : FILE_MAP_READ,
                               (DWORD)(start >> 32), (DWORD)start, before + bytes);
    int error = result_of(view != NULL);
    CloseHandle(section);
    system_take(BELONGING_VIEW, view);
    if (view)
        *memory = view + before;
    return error;
}

/* A mapping past the end lengthens the file, and NTFS would give all of that range its blocks at
 * once. A file system without sparse files refuses the request, and does just that. */
int os_map_shared(int file, uint64_t offset, size_t bytes, void **memory)
{
    KEEP_LAST_ERROR;
    struct os_file_info info;
    DWORD unused;
    if (os_describe_file(file, &info) == 0 && info.bytes < offset + bytes)
        DeviceIoControl(handle_of(file), FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &unused, NULL);
    return map_view(file, true, offset, bytes, memory);
}

bool os_map_privately(int file, uint64_t offset, size_t bytes, void *memory)
{
    (void)file, (void)offset, (void)bytes, (void)memory;
    return false;
}

struct span os_map_for_reading(const char *path, struct os_file_info *info)
{
    KEEP_LAST_ERROR;
    void *memory = NULL;
    int file = os_open(path, OS_OPEN_READ);
    if (file < 0)
        return (struct span){0};
    if (os_describe_file(file, info) == 0 && info->bytes)
        map_view(file, false, 0, info->bytes, &memory);
    os_close(file);
    return (struct span){memory, memory ? info->bytes : 0};
}

void os_unmap_file(struct span contents)
{
    KEEP_LAST_ERROR;
    if (contents.data)
        system_give_back(BELONGING_VIEW, contents.data);
}

bool os_path_is_absolute(const char *path)
{
    return *path == '/' || *path == '\\' || (*path && path[1] == ':');
}

void os_absolute_path(struct span path, struct buffer *out)
{
    KEEP_LAST_ERROR;
    struct buffer text = {0}, wide = {0}, full = {0};
    buffer_put(&text, path.data, path.bytes);
    const wchar_t *name = system_path(text_of(&text), &wide);
    DWORD limit = name ? GetFullPathNameW(name, 0, NULL, NULL) : 0;
    wchar_t *room = limit ? buffer_reserve(&full, limit * sizeof *room) : NULL;
    DWORD count = room ? GetFullPathNameW(name, limit, room, NULL) : 0;
    if (count && count < limit)
        system_put_path(out, room, count);
    else
        buffer_put(out, path.data, path.bytes);
    buffer_deinit(&text);
    buffer_deinit(&wide);
    buffer_deinit(&full);
}

static HANDLE error_stream;

void os_remember_error_stream(void)
{
    KEEP_LAST_ERROR;
    error_stream = GetStdHandle(STD_ERROR_HANDLE);
}

/* A program without a console has its messages only in the trace. */
void os_print_error(struct span text)
{
    KEEP_LAST_ERROR;
    DWORD mode, written;
    if (!error_stream || GetStdHandle(STD_ERROR_HANDLE) != error_stream)
        return;
    struct buffer wide = {0};
    wchar_t *room = GetConsoleMode(error_stream, &mode)
                        ? buffer_reserve(&wide, text.bytes * sizeof *room)
                        : NULL;
    if (room)
        WriteConsoleW(error_stream, room,
                      (DWORD)MultiByteToWideChar(CP_UTF8, 0, text.data, (int)text.bytes, room,
                                                 (int)text.bytes),
                      &written, NULL);
    else
        WriteFile(error_stream, text.data, (DWORD)text.bytes, &written, NULL);
    buffer_deinit(&wide);
}
