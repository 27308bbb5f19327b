#include "tools/ctl/attach/linux/sandbox.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/array.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"

#define CURE "; start it with `trace-ctl run`, or use `trace-ctl sample`"

/* With -1 for all arguments, each fails or changes nothing. */
static const long CALLS[] = {
    SYS_openat, SYS_read,   SYS_write, SYS_pread64,        SYS_pwrite64,     SYS_newfstatat,
    SYS_close,  SYS_munmap, SYS_brk,   SYS_futex,          SYS_ppoll,        SYS_getpid,
    SYS_gettid, SYS_wait4,  SYS_fstat, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_clock_gettime,
};

static long status_number(pid_t task, const char *key)
{
    struct buffer status = {0};
    proc_read(task, "status", &status);
    long number = strtol(proc_line_after(terminated(&status), key), NULL, 10);
    buffer_deinit(&status);
    return number;
}

/* Appends a sock_fprog for each filter. Only root may read them. */
static bool read_filters(pid_t thread, struct buffer *filters)
{
    for (long index = 0;; index++) {
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, thread, index, NULL);
        if (length < 0)
            return errno == ENOENT && !filters->failed;
        struct sock_fprog filter = {(unsigned short)length,
                                    calloc((size_t)length, sizeof(struct sock_filter))};
        buffer_put(filters, &filter, sizeof filter);
        if (!filter.filter || ptrace(PTRACE_SECCOMP_GET_FILTER, thread, index, filter.filter) < 0)
            return false;
    }
}

static void make_calls(const struct sock_fprog *filter)
{
    prctl(PR_SET_DUMPABLE, 0);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) != 0)
        _exit(EXIT_FAILURE);
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        syscall(CALLS[i], -1L, -1L, -1L, -1L, -1L, -1L);
    syscall(SYS_mmap, 0L, 0L, (long)(PROT_READ | PROT_EXEC), (long)MAP_PRIVATE, -1L, 0L);
    syscall(SYS_mprotect, 0L, 0L, (long)(PROT_READ | PROT_EXEC));
    if (syscall(SYS_clone, (long)CLONE_UNTRACED, 0L, 0L, 0L, 0L) > 0)
        wait4(-1, NULL, (int)__WALL, NULL);
    _exit(EXIT_SUCCESS);
}

/* A child of ours takes the filter, and the risk. */
static bool survives(const struct sock_fprog *filter)
{
    pid_t child = fork();
    if (child == 0)
        make_calls(filter);
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool sandbox_admits_runtime(struct target *target, pid_t thread)
{
    long mode = status_number(thread, "\nSeccomp:");
    if (mode == SECCOMP_MODE_DISABLED)
        return true;
    struct buffer filters = {0};
    bool are_read = mode == SECCOMP_MODE_FILTER && read_filters(thread, &filters);
    bool is_admitted = are_read;
    struct sock_fprog *all = (void *)filters.data;
    for (size_t i = 0; i < filters.bytes / sizeof *all; i++) {
        is_admitted = is_admitted && survives(&all[i]);
        free(all[i].filter);
    }
    buffer_deinit(&filters);
    if (are_read || mode == SECCOMP_MODE_STRICT)
        return is_admitted ||
               target_fail(target, "has a seccomp filter that would kill it for loading the "
                                   "runtime" CURE);
    /* In a container, both processes have the container's filter, under which this tool lives. */
    return (status_number(getpid(), "\nSeccomp:") == SECCOMP_MODE_FILTER &&
            status_number(thread, "\nSeccomp_filters:") <=
                status_number(getpid(), "\nSeccomp_filters:")) ||
           target_fail(target, "has a seccomp filter, which might kill it for loading the runtime, "
                               "and which only root can read; run this with sudo");
}
