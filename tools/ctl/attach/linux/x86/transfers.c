#include "tools/ctl/attach/linux/x86/transfers.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "core/format/attach_block.h"
#include "core/hooking/origins.h"
#include "tools/ctl/process/linux/procfs.h"

/* The list of what is left goes onto the thread's stack, which may be small. */
enum { MOST_PIECES = 64 };

/* This goes below the red zone, and finish_transfer takes the saved words from it. */
struct rest {
    struct {
        uint64_t done_bytes, second_argument, third_argument, pc;
    } saved;
    struct msghdr message;
    struct iovec pieces[MOST_PIECES];
};

static bool is_stream(const struct remote *remote, int descriptor, bool must_be_stream_socket)
{
    struct proc_path path = proc_path(remote->task, "fd/%d", descriptor);
    struct stat status;
    char protocol[32] = {0};
    if (!must_be_stream_socket)
        return stat(path.text, &status) == 0 &&
               (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    getxattr(path.text, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strncmp(protocol, "TCP", strlen("TCP")) == 0 || strcmp(protocol, "UNIX-STREAM") == 0;
}

/* Returns how many pieces are left, or 0 if there are none or too many. */
static size_t read_pieces(const struct remote *remote, uint64_t address, uint64_t count,
                          struct rest *rest)
{
    uint64_t skipped = rest->saved.done_bytes;
    size_t left = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct iovec piece;
        if (left == MOST_PIECES ||
            !remote_read(remote, address + i * sizeof piece, &piece, sizeof piece))
            return 0;
        if (piece.iov_len > skipped)
            rest->pieces[left++] =
                (struct iovec){(char *)piece.iov_base + skipped, piece.iov_len - skipped};
        skipped -= piece.iov_len > skipped ? skipped : piece.iov_len;
    }
    return left;
}

bool transfer_may_be_short(const struct user_regs_struct *registers)
{
    uint64_t number = registers->orig_rax;
    bool is_plain =
        number == SYS_write || number == SYS_sendto ||
        (number == SYS_recvfrom && (registers->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL);
    return (int64_t)registers->rax > 0 &&
           (is_plain ? registers->rax < registers->rdx
                     : number == SYS_writev || number == SYS_sendmsg);
}

bool transfer_resume(const struct remote *remote, struct user_regs_struct *registers)
{
    uint64_t number = registers->orig_rax;
    if (!remote->finish_transfer || !transfer_may_be_short(registers) ||
        !is_stream(remote, (int)registers->rdi, number == SYS_recvfrom))
        return false;
    struct rest rest = {.saved = {registers->rax, registers->rsi, registers->rdx, registers->rip}};
    struct user_regs_struct next = *registers;
    next.rsp = registers->rsp - RED_ZONE_BYTES - sizeof rest;
    uint64_t pieces = next.rsp + offsetof(struct rest, pieces);
    size_t left = 1;
    if (number != SYS_writev && number != SYS_sendmsg) {
        next.rsi += rest.saved.done_bytes;
        next.rdx -= rest.saved.done_bytes;
    } else if (number == SYS_writev) {
        next.rsi = pieces;
        next.rdx = left = read_pieces(remote, registers->rsi, registers->rdx, &rest);
    } else {
        struct msghdr sent = {0};
        remote_read(remote, registers->rsi, &sent, sizeof sent);
        left = read_pieces(remote, (uintptr_t)sent.msg_iov, (size_t)sent.msg_iovlen, &rest);
        rest.message =
            (struct msghdr){.msg_iov = (struct iovec *)pieces, .msg_iovlen = (uint16_t)left};
        next.rsi = next.rsp + offsetof(struct rest, message);
    }
    _Static_assert(RED_ZONE_BYTES + sizeof rest == ATTACH_TRANSFER_FRAME_BYTES, "as it pops them");
    if (!left || !remote_write(remote, next.rsp, &rest, sizeof rest))
        return false;
    next.rax = number;
    next.orig_rax = UINT64_MAX;
    next.rip = remote->finish_transfer;
    *registers = next;
    return true;
}
