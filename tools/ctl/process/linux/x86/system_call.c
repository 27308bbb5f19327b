/* Implements system_call.h on x86. A stop does three things to a system call. It makes epoll_wait,
 * sigtimedwait, semop and a socket with a timeout fail with EINTR. It makes a transfer return with
 * what it has done so far. And it makes exec withhold a program's privileges. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/linux/x86/detour.h"

enum { SYS_CLOSE_32 = 6, SYS_EXECVE_32 = 11, NONE = -1 };

/* The kernel transfers no more in one call. */
enum { MOST_BYTES = 0x7ffff000 };

enum { SMALLEST_CUT_BYTES = 1024 };

/* The kinds of file for which only a signal or an error makes a count short. */
enum { PIPE = 1, STREAM_SOCKET = 2, TERMINAL = 4, MEMORY_DEVICE = 8, REGULAR = 16 };

static const struct transfer {
    int numbers[2]; /* by is_32_bit */
    enum { PLAIN, VECTOR, MESSAGE } shape;
    int file, data, count, flags; /* which arguments these are */
    unsigned kinds;
    uint64_t needed_flags;
} TRANSFERS[] = {
    {{SYS_write, 4}, PLAIN, 0, 1, 2, NONE, PIPE | STREAM_SOCKET | TERMINAL, 0},
    {{SYS_writev, 146}, VECTOR, 0, 1, 2, NONE, PIPE | STREAM_SOCKET | TERMINAL, 0},
    {{SYS_sendto, 369}, PLAIN, 0, 1, 2, 3, STREAM_SOCKET, 0},
    {{SYS_sendmsg, NONE}, MESSAGE, 0, 1, NONE, 2, STREAM_SOCKET, 0},
    {{SYS_recvfrom, 371}, PLAIN, 0, 1, 2, 3, STREAM_SOCKET, MSG_WAITALL},
    {{SYS_recvmsg, NONE}, MESSAGE, 0, 1, NONE, 2, STREAM_SOCKET, MSG_WAITALL},
    {{SYS_sendfile, 187}, PLAIN, 0, NONE, 3, NONE, STREAM_SOCKET | REGULAR, 0},
    {{NONE, 239}, PLAIN, 0, NONE, 3, NONE, STREAM_SOCKET | REGULAR, 0},
    {{SYS_copy_file_range, 377}, PLAIN, 2, NONE, 4, NONE, REGULAR, 0},
    {{SYS_read, 3}, PLAIN, 0, 1, 2, NONE, MEMORY_DEVICE, 0},
    {{SYS_readv, 145}, VECTOR, 0, 1, 2, NONE, MEMORY_DEVICE, 0},
    {{SYS_getrandom, 355}, PLAIN, NONE, 0, 1, NONE, 0, 0},
};

/* Returns the call's row if its registers allow that it was cut short. */
static const struct transfer *find_transfer(const struct call *call)
{
    if (call->number < 0 || call->result <= 0 || call->result >= MOST_BYTES)
        return NULL;
    for (size_t i = 0; i < sizeof TRANSFERS / sizeof *TRANSFERS; i++) {
        const struct transfer *row = &TRANSFERS[i];
        if (row->numbers[call->is_32_bit] != call->number)
            continue;
        uint64_t flags = row->flags == NONE ? 0 : (uint32_t)call->arguments[row->flags];
        bool is_whole =
            row->shape == PLAIN && (uint64_t)call->result >= call->arguments[row->count];
        /* A device looks for signals only between pages, and most short reads are from sockets. */
        is_whole |= row->kinds == MEMORY_DEVICE && call->result < SMALLEST_CUT_BYTES;
        flags &= ~(uint64_t)(MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_CMSG_CLOEXEC);
        return !is_whole && flags == row->needed_flags ? row : NULL;
    }
    return NULL;
}

static unsigned kind_of_file(const char *path)
{
    struct stat status;
    char protocol[32] = {0};
    if (stat(path, &status) != 0)
        return 0;
    if (S_ISSOCK(status.st_mode)) {
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
        return strstr(protocol, "TCP") || strstr(protocol, "UNIX-STREAM") ? STREAM_SOCKET : 0;
    }
    if (!S_ISCHR(status.st_mode))
        return S_ISFIFO(status.st_mode) ? PIPE : S_ISREG(status.st_mode) ? REGULAR : 0;
    unsigned driver = major(status.st_rdev), device = minor(status.st_rdev);
    enum { ZERO = 5, URANDOM = 9 };
    if (driver == MEM_MAJOR)
        return device >= ZERO && device <= URANDOM ? MEMORY_DEVICE : 0;
    return driver == TTY_MAJOR || driver == TTYAUX_MAJOR || driver == UNIX98_PTY_SLAVE_MAJOR
               ? TERMINAL
               : 0;
}

static bool waits_for_all(const struct call *call, const struct transfer *row)
{
    if (row->file == NONE)
        return true;
    int descriptor = (int)call->arguments[row->file];
    if (!(kind_of_file(proc_path(call->id, "fd/%d", descriptor).text) & row->kinds))
        return false;
    char name[32];
    struct buffer about = {0};
    snprintf(name, sizeof name, "fdinfo/%d", descriptor);
    bool blocks = proc_read(call->id, name, &about) == 0 &&
                  !(strtoul(proc_line_after(terminated(&about), "flags:"), NULL, 8) & O_NONBLOCK);
    buffer_deinit(&about);
    return blocks;
}

struct pieces {
    uint64_t address, count;
};

/* The first call gets the rest of the piece that was cut, and the second all later pieces. Leaves
 * those in `pieces`, and returns false if nothing is left. */
static bool split(const struct call *call, struct pieces *pieces, struct detour *detour)
{
    unsigned word = call->is_32_bit ? 4 : 8;
    for (uint64_t sum = 0, done = (uint64_t)call->result; pieces->count;) {
        uint8_t bytes[16];
        struct span piece = {bytes, 2 * (size_t)word};
        if (!call_read_memory(call->id, pieces->address, bytes, piece.bytes))
            return false;
        pieces->address += piece.bytes;
        pieces->count--;
        uint64_t length = span_fixed(piece, word, word);
        sum += length;
        if (sum > done) {
            uint64_t left = sum - done, start = span_fixed(piece, 0, word) + length - left;
            detour->piece[0] = call->is_32_bit ? start | left << 32 : start;
            detour->piece[1] = left;
            detour->second_sum = pieces->count ? sum : 0;
            return true;
        }
    }
    return false;
}

static bool finish_transfer(const struct call *call, const struct transfer *row)
{
    struct detour detour = {0};
    uint64_t arguments[DETOUR_ARGUMENTS], frame = detour_address(call);
    uint64_t piece = frame + offsetof(struct detour, piece);
    memcpy(arguments, call->arguments, sizeof arguments);
    if (row->shape == PLAIN) {
        uint64_t *count = &arguments[row->count];
        *count = (*count < MOST_BYTES ? *count : MOST_BYTES) - (uint64_t)call->result;
        if (row->data != NONE)
            arguments[row->data] += (uint64_t)call->result;
    } else if (row->shape == VECTOR) {
        struct pieces later = {arguments[1], arguments[2]};
        if (!split(call, &later, &detour))
            return false;
        arguments[1] = piece;
        arguments[2] = 1;
        detour.second_arguments[0] = later.address;
        detour.second_arguments[1] = later.count;
    } else {
        /* Control data is sent with the first byte, but may be received with any. */
        struct msghdr message;
        if (!call_read_memory(call->id, arguments[1], &message, sizeof message) ||
            (row->needed_flags && message.msg_control))
            return false;
        struct pieces later = {(uintptr_t)message.msg_iov, (uint64_t)message.msg_iovlen};
        if (!split(call, &later, &detour))
            return false;
        detour.messages[0] = (struct msghdr){.msg_iov = (void *)piece, .msg_iovlen = 1};
        detour.messages[1] =
            (struct msghdr){.msg_iov = (void *)later.address, .msg_iovlen = (uint16_t)later.count};
        arguments[1] = frame + offsetof(struct detour, messages);
        detour.second_arguments[0] = arguments[1] + sizeof message;
        detour.second_arguments[1] = arguments[2];
    }
    return waits_for_all(call, row) && detour_begin(call, &detour, arguments);
}

/* After execveat too, the kernel leaves the number of execve. */
static bool has_new_program(const struct call *call)
{
    return call->number == (call->is_32_bit ? SYS_EXECVE_32 : SYS_execve) && call->result == 0;
}

static bool lacks_privileges(const struct call *call, const struct stat *program)
{
    return (program->st_mode & S_ISUID && call_auxiliary(call, AT_EUID) != program->st_uid) ||
           (program->st_mode & S_ISGID && call_auxiliary(call, AT_EGID) != program->st_gid) ||
           getxattr(proc_path(call->id, "exe").text, "security.capability", NULL, 0) > 0;
}

/* The program has not run an instruction yet, so it can be started once more, untraced. The name
 * by which it was started is of no use if that is a script's, or a closed descriptor's. */
static void repeat_exec(const struct call *call)
{
    struct stat program, named;
    if (stat(proc_path(call->id, "exe").text, &program) != 0 || !lacks_privileges(call, &program))
        return;
    uint64_t word = call->is_32_bit ? 4 : 8, sp = call->registers.rsp, count = 0;
    uint64_t name = call_auxiliary(call, AT_EXECFN);
    char text[PATH_MAX] = "", path[PATH_MAX + 64];
    for (size_t i = 0; i < sizeof text - 1 && (i == 0 || text[i - 1]); i++)
        call_read_memory(call->id, name + i, &text[i], 1);
    snprintf(path, sizeof path, "/proc/%d/%s/%s", call->id, text[0] == '/' ? "root" : "cwd", text);
    if (stat(path, &named) == 0 && named.st_dev == program.st_dev &&
        named.st_ino == program.st_ino && call_read_memory(call->id, sp, &count, word))
        detour_begin(call, &(struct detour){0},
                     (uint64_t[DETOUR_ARGUMENTS]){name, sp + word, sp + (count + 2) * word});
}

bool system_call_examine(pid_t id)
{
    struct call call;
    if (!call_read(&call, id) || !detour_end(&call))
        return false;
    /* A descriptor is closed even if the call fails. */
    if (call.number >= 0 && call.result == -EINTR &&
        call.number != (call.is_32_bit ? SYS_CLOSE_32 : SYS_close))
        ptrace(PTRACE_POKEUSER, id, offsetof(struct user_regs_struct, rax), -(long)ERESTARTNOHAND);
    return find_transfer(&call) || has_new_program(&call);
}

bool system_call_finish(pid_t id)
{
    struct call call;
    if (!call_read(&call, id))
        return false;
    if (has_new_program(&call))
        repeat_exec(&call);
    const struct transfer *row = find_transfer(&call);
    return row && finish_transfer(&call, row);
}

bool system_call_is_starting(pid_t id)
{
    struct call call;
    return call_read(&call, id) && call.result == -ENOSYS;
}
