/* Files on Linux. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "core/format/live.h"
#include "runtime/platform/linux/hidden_thread.h"
#include "runtime/platform/linux/keeper.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"

/* Newer processors have only renameat2, which does the same when its flags are 0. */
#ifndef SYS_renameat
#define SYS_renameat SYS_renameat2
#endif

enum { OWNER_ONLY = 0600, STANDARD_ERROR = 2, STALLED_LOOK_MS = 40 };

static int open_in(int folder, const char *path, int flags)
{
    return (int)SYSCALL(SYS_openat, folder, path, flags | O_CLOEXEC | O_NOCTTY, OWNER_ONLY);
}

int os_open(const char *path, enum os_open_mode mode)
{
    static const int flags[] = {
        [OS_OPEN_READ] = O_RDONLY,
        [OS_OPEN_WRITE] = O_RDWR | O_NOFOLLOW,
        [OS_OPEN_OR_CREATE] = O_RDWR | O_NOFOLLOW | O_CREAT,
        [OS_OPEN_STREAM] = O_WRONLY | O_NONBLOCK,
    };
    return mode == OS_CREATE_NEW ? keeper_act(OS_CREATE, path, NULL, NULL)
                                 : open_in(AT_FDCWD, path, flags[mode]);
}

void os_close(int file)
{
    SYSCALL(SYS_close, file);
}

int os_set_aside(int file)
{
    long other =
        file < 0 ? file : SYSCALL(SYS_fcntl, file, F_DUPFD_CLOEXEC, HIDDEN_FILES_LIMIT / 2);
    if (other < 0)
        return file;
    os_close(file);
    return (int)other;
}

static int describe(int folder, const char *path, int flags, struct os_file_info *info)
{
    struct stat status = {0};
    int error = (int)SYSCALL(SYS_newfstatat, folder, path, &status, flags);
    *info = (struct os_file_info){
        .device = status.st_dev,
        .inode = status.st_ino,
        .bytes = (uint64_t)status.st_size,
        .changed_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec,
        .names = status.st_nlink,
        .is_regular = S_ISREG(status.st_mode),
        .is_link = S_ISLNK(status.st_mode),
        .is_pipe = S_ISFIFO(status.st_mode),
        .is_stream = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode),
    };
    return error;
}

int files_act(int folder, enum os_file_action action, const char *path, const char *new_path,
              struct os_file_info *info)
{
    switch (action) {
    case OS_CREATE:
        return open_in(folder, path, O_RDWR | O_CREAT | O_EXCL);
    case OS_DESCRIBE:
        return describe(folder, path, AT_SYMLINK_NOFOLLOW, info);
    case OS_REMOVE:
        return (int)SYSCALL(SYS_unlinkat, folder, path, 0);
    case OS_RENAME:
        return (int)SYSCALL(SYS_renameat, folder, path, folder, new_path);
    default:
        return -EINVAL;
    }
}

int os_remove(const char *path)
{
    return keeper_act(OS_REMOVE, path, NULL, NULL);
}

int os_rename(const char *from, const char *to)
{
    return keeper_act(OS_RENAME, from, to, NULL);
}

int os_describe_path(const char *path, bool follow_link, struct os_file_info *info)
{
    return follow_link ? describe(AT_FDCWD, path, 0, info)
                       : keeper_act(OS_DESCRIBE, path, NULL, info);
}

int os_describe_file(int file, struct os_file_info *info)
{
    return describe(file, "", AT_EMPTY_PATH, info);
}

struct folder_entry {
    uint64_t inode, next;
    uint16_t bytes;
    uint8_t type;
    char name[];
};

bool os_each_file(const char *folder, bool (*visit)(void *context, const char *name), void *context)
{
    int file = open_in(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
    if (file < 0)
        return false;
    _Alignas(struct folder_entry) char entries[OS_PAGE_BYTES] = {0};
    long bytes = 0;
    for (bool goes_on = true;
         goes_on && (bytes = SYSCALL(SYS_getdents64, file, entries, sizeof entries)) > 0;)
        for (long at = 0; goes_on && at < bytes;) {
            const struct folder_entry *entry = (const struct folder_entry *)(entries + at);
            goes_on = visit(context, entry->name);
            at += entry->bytes;
        }
    os_close(file);
    return bytes >= 0;
}

/* NFS and CIFS turn flock into a lock on all bytes, which can keep readers out. */
static struct flock range_of(uint64_t number, short type)
{
    return (struct flock){
        .l_type = type, .l_start = (off_t)(LIVE_LOCK_OFFSET + number), .l_len = 1};
}

static bool try_lock(int file, struct flock range)
{
    long result = SYSCALL(SYS_fcntl, file, F_OFD_SETLK, &range);
    return result != -EAGAIN && result != -EACCES;
}

bool files_share_lock(int file, uint64_t number)
{
    return try_lock(file, range_of(number, F_RDLCK));
}

bool os_try_lock(int file, enum os_lock lock)
{
    return try_lock(file, range_of(lock, lock == OS_LOCK_RUN ? F_RDLCK : F_WRLCK));
}

bool files_is_locked(int file, uint64_t number)
{
    struct flock range = range_of(number, F_WRLCK);
    return SYSCALL(SYS_fcntl, file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

bool os_is_locked(int file, enum os_lock lock)
{
    return files_is_locked(file, lock);
}

int os_reset_file(int file)
{
    SYSCALL(SYS_fchmod, file, OWNER_ONLY);
    SYSCALL(SYS_lseek, file, 0, SEEK_SET);
    return (int)SYSCALL(SYS_ftruncate, file, 0);
}

int os_write(int file, struct span bytes)
{
    for (size_t done = 0; done < bytes.bytes;) {
        long result = SYSCALL(SYS_write, file, (const char *)bytes.data + done, bytes.bytes - done);
        struct pollfd room = {.fd = file, .events = POLLOUT};
        struct timespec patience = {.tv_nsec = STALLED_LOOK_MS * NS_PER_MS};
        if (result < 0 && result != -EINTR && result != -EAGAIN)
            return (int)result;
        if (result == -EAGAIN) {
            SYSCALL(SYS_ppoll, &room, 1, &patience);
            os_follow_program(true);
        }
        done += result > 0 ? (size_t)result : 0;
    }
    return 0;
}

static int transfer_at(long call, int file, uint64_t offset, const char *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        long result = SYSCALL(call, file, memory + done, bytes - done, offset + done);
        if (result <= 0 && result != -EINTR)
            return result ? (int)result : -EIO;
        done += result > 0 ? (size_t)result : 0;
    }
    return 0;
}

int os_write_at(int file, uint64_t offset, struct span bytes)
{
    return transfer_at(SYS_pwrite64, file, offset, bytes.data, bytes.bytes);
}

int os_read_at(int file, uint64_t offset, void *out, size_t bytes)
{
    return transfer_at(SYS_pread64, file, offset, out, bytes);
}

int os_read(int file, size_t limit_bytes, struct buffer *out)
{
    for (size_t done = 0; done < limit_bytes;) {
        size_t step = limit_bytes - done < OS_PAGE_BYTES ? limit_bytes - done : OS_PAGE_BYTES;
        void *room = buffer_reserve(out, step);
        long result = room ? SYSCALL(SYS_read, file, room, step) : -ENOMEM;
        if (result <= 0)
            return (int)result;
        done += (size_t)result;
        out->bytes += (size_t)result;
    }
    return 0;
}

int os_reserve(int file, uint64_t offset, size_t bytes)
{
    static const char zeroes[OS_PAGE_BYTES];
    int error = (int)SYSCALL(SYS_fallocate, file, 0, offset, bytes);
    if (error != -EOPNOTSUPP && error != -ENOSYS && error != -EPERM)
        return error;
    error = 0;
    for (size_t done = 0; !error && done < bytes; done += sizeof zeroes)
        error = os_write_at(
            file, offset + done,
            (struct span){zeroes, bytes - done < sizeof zeroes ? bytes - done : sizeof zeroes});
    return error;
}

int os_map_shared(int file, uint64_t offset, size_t bytes, void **memory)
{
    size_t before = offset % linux_page_bytes;
    long result = mappings_create(0, before + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file,
                                  offset - before);
    if (result < 0)
        return (int)result;
    *memory = (char *)result + before;
    return 0;
}

/* What lies past the end of the file becomes zeroes. */
bool os_map_privately(int file, uint64_t offset, size_t bytes, void *memory)
{
    struct os_file_info info;
    size_t before = offset % linux_page_bytes;
    uintptr_t start = (uintptr_t)memory - before, end = (uintptr_t)memory + bytes;
    if (os_describe_file(file, &info) != 0 ||
        mappings_create(start, end - start, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                        file, offset - before) < 0)
        return false;
    uint64_t file_end = (info.bytes + linux_page_bytes - 1) & ~(linux_page_bytes - 1);
    uintptr_t hole = file_end > offset ? (uintptr_t)memory + (file_end - offset) : start;
    return hole >= end || mappings_create(hole, end - hole, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) >= 0;
}

struct span os_map_for_reading(const char *path, struct os_file_info *info)
{
    int file = os_open(path, OS_OPEN_READ);
    if (file < 0)
        return (struct span){0};
    long result = os_describe_file(file, info);
    if (result == 0)
        result = mappings_create(0, info->bytes, PROT_READ, MAP_PRIVATE, file, 0);
    os_close(file);
    return result < 0 ? (struct span){0} : (struct span){(void *)result, info->bytes};
}

void os_unmap_file(struct span contents)
{
    os_unmap(contents.data, contents.bytes);
}

bool os_path_is_absolute(const char *path)
{
    return *path == '/';
}

void os_absolute_path(struct span path, struct buffer *out)
{
    const char *text = path.data;
    char *room = path.bytes && text[0] != '/' ? buffer_reserve(out, PATH_MAX) : NULL;
    long bytes = room ? SYSCALL(SYS_getcwd, room, PATH_MAX) : 0;
    if (bytes > 1 && room[0] == '/') {
        room[bytes - 1] = '/';
        out->bytes += bytes == 2 ? 1 : (size_t)bytes;
        if (path.bytes > 2 && text[0] == '.' && text[1] == '/')
            path = (struct span){text + 2, path.bytes - 2};
    }
    buffer_put(out, path.data, path.bytes);
}

static struct os_file_info error_stream;

void os_remember_error_stream(void)
{
    os_describe_file(STANDARD_ERROR, &error_stream);
}

void os_print_error(struct span text)
{
    struct os_file_info now;
    if (os_describe_file(STANDARD_ERROR, &now) != 0 || !os_is_same(&now, &error_stream))
        return;
    uint64_t pending = 0;
    SYSCALL(SYS_rt_sigpending, &pending, KERNEL_SIGSET_BYTES);
    long result = SYSCALL(SYS_write, STANDARD_ERROR, text.data, text.bytes);
    if (result != -EPIPE && result != -EFBIG)
        return;
    /* The failed write raised a signal that the program must not get. */
    uint64_t raised = (uint64_t)1 << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
    struct timespec at_once = {0};
    if (!(pending & raised))
        SYSCALL(SYS_rt_sigtimedwait, &raised, 0, &at_once, KERNEL_SIGSET_BYTES);
}

/* A write to this file gives the process its own copy of the page, whatever the page's
 * protection. */
int os_write_code(uintptr_t address, struct span code)
{
    static long memory_file;
    static long opened_by;
    long pid = SYSCALL(SYS_getpid);
    if (opened_by != pid) {
        memory_file = open_in(AT_FDCWD, "/proc/thread-self/mem", O_RDWR);
        opened_by = pid;
    }
    return memory_file < 0 ? (int)memory_file : os_write_at((int)memory_file, address, code);
}
