/* Restarts a system call that a stop has broken off, on x86-64. The kernel does that itself for
 * most calls, but not for epoll_wait, sigtimedwait, semop or a socket with a timeout. */
#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "tools/ctl/process/linux/thread_stop.h"

/* With this result the kernel starts the call again, unless a signal handler runs first. The call
 * then fails with EINTR, as it would have without us. */
enum { ERESTARTNOHAND = 514 };

enum { CODE_SEGMENT_32 = 0x23, SYS_CLOSE_32 = 6 };

void thread_restart_system_call(pid_t id)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, id, 0, &registers) != 0)
        return;
    bool is_32_bit = registers.cs == CODE_SEGMENT_32;
    long long result = is_32_bit ? (int)registers.rax : (long long)registers.rax;
    int number = (int)registers.orig_rax;
    /* A descriptor is closed even if the call fails. */
    if (number >= 0 && result == -EINTR && number != (is_32_bit ? SYS_CLOSE_32 : SYS_close))
        ptrace(PTRACE_POKEUSER, id, offsetof(struct user_regs_struct, rax), -(long)ERESTARTNOHAND);
}
