#include "tools/ctl/attach/linux/x86/safety_net.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "core/hooking/origins.h"
#include "tools/ctl/attach/linux/x86/orders.h"

/* Setting the mask would lose the one that such a call has while it waits. A signal that only this
 * blocks would then end the call. */
static bool waits_with_own_mask(const struct user_regs_struct *registers)
{
    switch (registers->orig_rax) {
    case SYS_rt_sigsuspend:
        return true;
    case SYS_ppoll:
        return registers->r10;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return registers->r8;
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return registers->r9;
    default:
        return false;
    }
}

/* The order of the steps makes it safe to end after any. */
void safety_net_spread(const struct remote *remote, struct held_thread *thread)
{
    pid_t id = thread->stop.id;
    struct user_regs_struct registers = registers_as_resumed(&thread->registers);
    if (thread->is_in_net || !remote->await_mending || !remote->writer || !registers.rsp ||
        id == remote->writer || waits_with_own_mask(&thread->registers) ||
        ptrace(PTRACE_GETSIGMASK, id, sizeof thread->signals, &thread->signals) != 0)
        return;
    const uint64_t frame[] = {BLOCK_FIELD(remote, tear), thread->signals, registers.rip};
    registers.rsp -= RED_ZONE_BYTES + sizeof frame;
    registers.rip = remote->await_mending;
    thread->is_in_net = remote_write(remote, registers.rsp, frame, sizeof frame) &&
                        ptrace(PTRACE_SETREGS, id, 0, &registers) == 0;
    if (thread->is_in_net)
        ptrace(PTRACE_SETSIGMASK, id, sizeof thread->signals, &(uint64_t){UINT64_MAX});
}

void safety_net_remove(struct held_thread *thread)
{
    if (!thread->is_in_net)
        return;
    ptrace(PTRACE_SETSIGMASK, thread->stop.id, sizeof thread->signals, &thread->signals);
    ptrace(PTRACE_SETREGS, thread->stop.id, 0, &thread->registers);
    thread->is_in_net = false;
}
