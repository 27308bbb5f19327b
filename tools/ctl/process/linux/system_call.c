/* A stop does three things to a system call. It makes epoll_wait, sigtimedwait, semop and a socket
 * with a timeout fail with EINTR. It makes a transfer return with what it has done so far. And it
 * makes exec withhold a program's privileges. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/detour.h"
#include "tools/ctl/process/linux/procfs.h"

/* The 32-bit numbers in this file are those of x86. */
enum {
    SYS_CLOSE_32 = 6,
    SYS_EXECVE_32 = 11,
    SYS_SOCKETCALL_32 = 102,
    SYS_RECVMMSG_TIME64 = 417,
    NONE = -1
};

/* Where a struct msghdr has its members, and the sizes of it and of a struct mmsghdr, in words. */
enum { PIECES_AT = 2, PIECE_COUNT_AT, CONTROL_AT, MESSAGE_WORDS = 7, BATCHED_WORDS = 8 };

/* The kernel transfers no more in one call. */
enum { MOST_BYTES = 0x7ffff000 };

enum { SMALLEST_CUT_BYTES = 1024 };

/* The kinds of file for which only a signal or an error makes a count short. */
enum { PIPE = 1, STREAM_SOCKET = 2, TERMINAL = 4, MEMORY_DEVICE = 8, REGULAR = 16, DATAGRAMS = 32 };

static const struct transfer {
    int numbers[2]; /* by is_32_bit */
    enum { PLAIN, VECTOR, MESSAGE, BATCH } shape;
    int file, data, count, flags; /* which arguments these are */
    unsigned kinds;
    uint64_t needed_flags;
} TRANSFERS[] = {
    {{SYS_write, 4}, PLAIN, 0, 1, 2, NONE, PIPE | STREAM_SOCKET | TERMINAL, 0},
    {{SYS_writev, 146}, VECTOR, 0, 1, 2, NONE, PIPE | STREAM_SOCKET | TERMINAL, 0},
    {{SYS_pwritev2, 379}, VECTOR, 0, 1, 2, NONE, PIPE | STREAM_SOCKET | TERMINAL, 0},
    {{SYS_sendto, 369}, PLAIN, 0, 1, 2, 3, STREAM_SOCKET, 0},
    {{SYS_sendmsg, 370}, MESSAGE, 0, 1, NONE, 2, STREAM_SOCKET, 0},
    {{SYS_recvfrom, 371}, PLAIN, 0, 1, 2, 3, STREAM_SOCKET, MSG_WAITALL},
    {{SYS_recvmsg, 372}, MESSAGE, 0, 1, NONE, 2, STREAM_SOCKET, MSG_WAITALL},
    {{SYS_sendmmsg, 345}, BATCH, 0, 1, 2, 3, DATAGRAMS, 0},
    {{SYS_recvmmsg, 337}, BATCH, 0, 1, 2, 3, DATAGRAMS, 0},
    {{NONE, SYS_RECVMMSG_TIME64}, BATCH, 0, 1, 2, 3, DATAGRAMS, 0},
    {{SYS_sendfile, 187}, PLAIN, 0, NONE, 3, NONE, STREAM_SOCKET | REGULAR, 0},
    {{NONE, 239}, PLAIN, 0, NONE, 3, NONE, STREAM_SOCKET | REGULAR, 0},
    {{SYS_copy_file_range, 377}, PLAIN, 2, NONE, 4, NONE, REGULAR, 0},
    {{SYS_read, 3}, PLAIN, 0, 1, 2, NONE, MEMORY_DEVICE, 0},
    {{SYS_readv, 145}, VECTOR, 0, 1, 2, NONE, MEMORY_DEVICE, 0},
    {{SYS_getrandom, 355}, PLAIN, NONE, 0, 1, NONE, 0, 0},
};

static unsigned word_of(const struct call *call)
{
    return call->is_32_bit ? 4 : 8;
}

static bool read_words(const struct call *call, uint64_t address, uint64_t *words, size_t count)
{
    uint8_t bytes[MESSAGE_WORDS * sizeof *words];
    size_t word = word_of(call);
    if (!call_read_memory(call->id, address, bytes, count * word))
        return false;
    for (size_t i = 0; i < count; i++)
        words[i] = span_fixed((struct span){bytes, sizeof bytes}, i * word, word);
    return true;
}

/* A 32-bit C library makes socket calls through one that takes their arguments in memory. Returns
 * the call that it stands for. */
static struct call unwrapped(const struct call *call)
{
    static const struct {
        int number;
        size_t argument_count;
    } CALLS[] = {[9] = {369, 4},  [10] = {371, 4}, [11] = {369, 4}, [12] = {371, 4},
                 [16] = {370, 3}, [17] = {372, 3}, [19] = {337, 5}, [20] = {345, 4}};
    struct call inner = *call;
    uint64_t kind = call->arguments[0];
    if (!call->is_32_bit || call->number != SYS_SOCKETCALL_32 || call->result <= 0 ||
        kind >= sizeof CALLS / sizeof *CALLS || !CALLS[kind].number)
        return inner;
    memset(inner.arguments, 0, sizeof inner.arguments);
    if (read_words(call, call->arguments[1], inner.arguments, CALLS[kind].argument_count))
        inner.number = CALLS[kind].number;
    return inner;
}

/* recvmmsg counts its timeout down. */
static bool has_timed_out(const struct call *call)
{
    uint64_t left[2] = {0};
    size_t bytes = call->is_32_bit && call->number != SYS_RECVMMSG_TIME64 ? 8 : 16;
    return call_read_memory(call->id, call->arguments[4], left, bytes) && !left[0] && !left[1];
}

/* Returns the call's row if its registers allow that it was cut short. */
static const struct transfer *find_transfer(const struct call *outer)
{
    const struct call inner = unwrapped(outer), *call = &inner;
    if (call->number < 0 || call->result <= 0 || call->result >= MOST_BYTES)
        return NULL;
    for (size_t i = 0; i < sizeof TRANSFERS / sizeof *TRANSFERS; i++) {
        const struct transfer *row = &TRANSFERS[i];
        if (row->numbers[call->is_32_bit] != call->number)
            continue;
        uint64_t flags = row->flags == NONE ? 0 : (uint32_t)call->arguments[row->flags];
        bool is_whole = (row->shape == PLAIN || row->shape == BATCH) &&
                        (uint64_t)call->result >= call->arguments[row->count];
        /* A device looks for signals only between pages, and most short reads are from sockets. */
        is_whole |= row->kinds == MEMORY_DEVICE && call->result < SMALLEST_CUT_BYTES;
        is_whole |=
            row->shape == BATCH && row->numbers[false] != SYS_sendmmsg && has_timed_out(call);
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
        return strstr(protocol, "TCP") || strstr(protocol, "UNIX-STREAM") ? STREAM_SOCKET
               : strstr(protocol, "UDP") || strcmp(protocol, "UNIX") == 0 ? DATAGRAMS
                                                                          : 0;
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

/* The calls that do the rest of a transfer. */
struct rest {
    const struct call *call;
    struct detour detour;
    size_t used_bytes; /* of the detour's room */
    uint64_t arguments[DETOUR_ARGUMENTS];
};

/* Returns the address that the words will have. */
static uint64_t put_words(struct rest *rest, const uint64_t *words, size_t count)
{
    uint64_t address =
        detour_address(rest->call) + offsetof(struct detour, room) + rest->used_bytes;
    for (size_t i = 0; i < count; i++, rest->used_bytes += word_of(rest->call))
        fixed_store(rest->detour.room + rest->used_bytes, words[i], word_of(rest->call));
    return address;
}

/* `pieces` is the address and the length of a vector. The first call gets the rest of the piece
 * that was cut, whose address this returns, and the second all later pieces. Leaves those in
 * `pieces`, and returns 0 if nothing is left. */
static uint64_t split(struct rest *rest, uint64_t pieces[2])
{
    for (uint64_t sum = 0, done = (uint64_t)rest->call->result, piece[2];
         pieces[1] && read_words(rest->call, pieces[0], piece, 2);) {
        pieces[0] += 2 * (uint64_t)word_of(rest->call);
        pieces[1]--;
        sum += piece[1];
        if (sum > done) {
            rest->detour.second_sum = pieces[1] ? sum : 0;
            return put_words(rest, (uint64_t[]){piece[0] + piece[1] - (sum - done), sum - done}, 2);
        }
    }
    return 0;
}

static bool plan_vector(struct rest *rest)
{
    uint64_t *later = memcpy(rest->detour.second_arguments, &rest->arguments[1], 2 * sizeof *later);
    rest->arguments[1] = split(rest, later);
    rest->arguments[2] = 1;
    return rest->arguments[1] != 0;
}

/* Control data is sent with the first byte, but may be received with any. */
static bool plan_message(struct rest *rest, bool receives)
{
    uint64_t message[MESSAGE_WORDS], first[MESSAGE_WORDS] = {[PIECE_COUNT_AT] = 1};
    if (!read_words(rest->call, rest->arguments[1], message, MESSAGE_WORDS) ||
        (receives && message[CONTROL_AT]))
        return false;
    uint64_t second[MESSAGE_WORDS] = {[PIECES_AT] = message[PIECES_AT], message[PIECE_COUNT_AT]};
    first[PIECES_AT] = split(rest, &second[PIECES_AT]);
    rest->arguments[1] = put_words(rest, first, MESSAGE_WORDS);
    rest->detour.second_arguments[0] = put_words(rest, second, MESSAGE_WORDS);
    rest->detour.second_arguments[1] = rest->arguments[2];
    return first[PIECES_AT] != 0;
}

static void wrap(struct rest *rest, uint64_t kind)
{
    uint64_t words[DETOUR_ARGUMENTS + 1] = {0};
    memcpy(words, rest->arguments, sizeof rest->arguments);
    rest->arguments[0] = kind;
    rest->arguments[1] = put_words(rest, words, DETOUR_ARGUMENTS + 1);
    memcpy(&words[1], rest->detour.second_arguments, sizeof rest->detour.second_arguments);
    rest->detour.second_arguments[0] = put_words(rest, words, DETOUR_ARGUMENTS + 1);
}

static bool finish_transfer(struct call *call, const struct transfer *row)
{
    struct call inner = unwrapped(call);
    struct rest rest = {.call = call};
    memcpy(rest.arguments, inner.arguments, sizeof rest.arguments);
    if (row->shape == PLAIN || row->shape == BATCH) {
        uint64_t *count = &rest.arguments[row->count], done = (uint64_t)call->result;
        *count = (*count < MOST_BYTES ? *count : MOST_BYTES) - done;
        if (row->data != NONE)
            rest.arguments[row->data] +=
                row->shape == BATCH ? done * BATCHED_WORDS * word_of(call) : done;
    } else if (row->shape == VECTOR ? !plan_vector(&rest)
                                    : !plan_message(&rest, row->needed_flags)) {
        return false;
    }
    if (inner.number != call->number)
        wrap(&rest, call->arguments[0]);
    return waits_for_all(&inner, row) && call_confirm(call) &&
           detour_begin(call, &rest.detour, rest.arguments);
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

static bool leads_to(const struct call *call, const char *name, const struct stat *program)
{
    struct stat named;
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "/proc/%d/%s/%s", call->id, name[0] == '/' ? "root" : "cwd", name);
    return stat(path, &named) == 0 && named.st_dev == program->st_dev &&
           named.st_ino == program->st_ino;
}

/* The program has not run an instruction yet, so it can be started once more, untraced. The name
 * by which it was started is of no use if that is a script's, or a closed descriptor's. */
static void repeat_exec(const struct call *call)
{
    struct stat program;
    struct proc_path link = proc_path(call->id, "exe");
    if (stat(link.text, &program) != 0 || !lacks_privileges(call, &program))
        return;
    uint64_t word = word_of(call), count = 0, name = call_auxiliary(call, AT_EXECFN);
    char text[PATH_MAX] = "";
    for (size_t i = 0; i < sizeof text - 1 && (i == 0 || text[i - 1]); i++)
        call_read_memory(call->id, name + i, &text[i], 1);
    if (!leads_to(call, text, &program)) {
        name = detour_address(call) - sizeof text;
        if (!proc_read_link(link.text, text) || !leads_to(call, text, &program) ||
            !call_write_memory(call->id, name, text, strlen(text) + 1))
            return;
    }
    if (read_words(call, call->sp, &count, 1))
        detour_begin(
            call, &(struct detour){0},
            (uint64_t[DETOUR_ARGUMENTS]){name, call->sp + word, call->sp + (count + 2) * word});
}

/* A descriptor is closed even if the call fails. */
static bool is_interrupted(const struct call *call)
{
    return call->number >= 0 && call->result == -EINTR &&
           call->number != (call->is_32_bit ? SYS_CLOSE_32 : SYS_close);
}

bool system_call_examine(pid_t id, struct call_note *note)
{
    struct call call;
    if (!call_read(&call, id, note) || !detour_end(&call))
        return false;
    return is_interrupted(&call) ? !call_restart(&call, false)
                                 : find_transfer(&call) || has_new_program(&call);
}

bool system_call_finish(pid_t id, struct call_note note)
{
    struct call call;
    if (!call_read(&call, id, &note))
        return false;
    if (has_new_program(&call))
        repeat_exec(&call);
    if (is_interrupted(&call))
        call_restart(&call, true);
    const struct transfer *row = find_transfer(&call);
    return row && finish_transfer(&call, row);
}
