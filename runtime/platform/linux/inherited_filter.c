/* A seccomp filter that the program was started with cannot be read. So a short-lived child tries
 * each system call that the runtime can do without, and those that kill it are never made. */
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/base/array.h"
#include "runtime/platform/linux/credentials.h"
#include "runtime/platform/linux/seccomp.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

enum { STATUS_LIMIT_BYTES = 1 << 20 };

/* Without prctl, which comes first, the child may leave a core dump. The calls from setresuid on
 * matter only to a program with privileges. */
static const short calls[] = {
    SYS_prctl,
    SYS_capget,
    SYS_getresuid,
    SYS_getresgid,
    SYS_getgroups,
    SYS_geteuid,
    SYS_madvise,
    SYS_mremap,
    SYS_uname,
    SYS_getrandom,
    SYS_getcwd,
    SYS_getcpu,
    SYS_getrusage,
    SYS_membarrier,
    SYS_readlinkat,
    SYS_getdents64,
    SYS_fcntl,
    SYS_fallocate,
    SYS_ftruncate,
    SYS_fchmod,
    SYS_lseek,
    SYS_unlinkat,
    SYS_renameat2,
    SYS_close_range,
    SYS_dup3,
    SYS_ppoll,
    SYS_clock_nanosleep,
    SYS_prlimit64,
    SYS_waitid,
    SYS_tgkill,
    SYS_rt_sigpending,
    SYS_mlock,
    SYS_mlock2,
    SYS_munlock,
    SYS_memfd_create,
    SYS_unshare,
    SYS_sched_getattr,
    SYS_sched_setattr,
    SYS_sched_getaffinity,
    SYS_sched_setaffinity,
    SYS_socket,
    SYS_setsockopt,
    SYS_bind,
    SYS_connect,
    SYS_sendmsg,
    SYS_recvmsg,
    SYS_pidfd_open,
    SYS_pidfd_getfd,
    SYS_setresuid,
    SYS_setresgid,
    SYS_setuid,
    SYS_setgid,
    SYS_setfsuid,
    SYS_setfsgid,
    SYS_setgroups,
    SYS_capset,
    SYS_chroot,
    SYS_fchdir,
    SYS_ioctl,
    SYS_process_vm_readv,
};

static bool has_filter(void)
{
    struct buffer status = {0};
    bool is_read = os_read_path("/proc/self/status", STATUS_LIMIT_BYTES, &status) == 0;
    uint64_t mode = text_field(text_after(buffer_span(&status), "\nSeccomp:"), 0);
    buffer_deinit(&status);
    return is_read ? mode != 0 : SYSCALL(SYS_prctl, PR_GET_SECCOMP) > 0;
}

/* With these arguments, each call fails or changes nothing. */
static void try_calls(volatile size_t *next)
{
    for (; *next < COUNT_OF(calls); ++*next) {
        SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 0);
        if (calls[*next] == SYS_setresuid && !credentials_may_change())
            break;
        SYSCALL(calls[*next], -1, -1, -1, -1, -1, -1);
    }
    *next = COUNT_OF(calls);
    SYSCALL(SYS_exit_group, 0);
}

/* The child sends no signal as it ends, so the program's wait does not see it. */
void os_learn_restrictions(void)
{
    static bool is_known;
    long page = is_known || !has_filter()
                    ? -1
                    : SYSCALL(SYS_mmap, 0, OS_PAGE_BYTES, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    is_known = true;
    if (page < 0)
        return;
    for (volatile size_t *next = (size_t *)page; *next < COUNT_OF(calls); ++*next) {
        long child = SYSCALL(SYS_clone, CLONE_UNTRACED);
        if (child == 0)
            try_calls(next);
        if (child < 0)
            break;
        SYSCALL(SYS_wait4, child, 0, __WCLONE);
        if (*next < COUNT_OF(calls))
            seccomp_forbid(calls[*next]);
    }
    SYSCALL(SYS_munmap, page, OS_PAGE_BYTES);
}
