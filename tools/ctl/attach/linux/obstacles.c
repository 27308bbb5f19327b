#include "tools/ctl/attach/linux/obstacles.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"

enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATORS, YAMA_NOBODY };

/* What the kernel goes by when it decides about ptrace. */
struct ptrace_facts {
    pid_t tracer;      /* the process that traces it already, or 0 */
    int yama_scope;    /* 0 also without Yama */
    bool is_same_user; /* it runs as we do, in all its user and group ids */
    bool is_dumpable;
    bool is_root, has_capability; /* we are root; we have CAP_SYS_PTRACE */
    bool is_filtered;             /* we run under a seccomp filter */
};

static int read_yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int digit = file ? fgetc(file) : EOF;
    if (file)
        fclose(file);
    return digit == EOF ? 0 : digit - '0';
}

/* The line has the real, the effective and the saved id. */
static bool has_only_id(const char *line, unsigned long id)
{
    char *rest = (char *)line;
    for (int i = 0; i < 3; i++)
        if (strtoul(rest, &rest, 10) != id)
            return false;
    return true;
}

/* The kernel gives the files in /proc of a process that is not dumpable to root. */
static struct ptrace_facts gather_facts(pid_t pid)
{
    struct buffer its = {0}, ours = {0};
    proc_read(pid, "status", &its);
    proc_read(getpid(), "status", &ours);
    struct stat memory;
    struct ptrace_facts facts = {
        .tracer = (pid_t)strtol(proc_line_after(terminated(&its), "\nTracerPid:"), NULL, 10),
        .yama_scope = read_yama_scope(),
        .is_same_user = has_only_id(proc_line_after(terminated(&its), "\nUid:"), getuid()) &&
                        has_only_id(proc_line_after(terminated(&its), "\nGid:"), getgid()),
        .is_dumpable = stat(proc_path(pid, "mem").text, &memory) == 0 && memory.st_uid == getuid(),
        .is_root = geteuid() == 0,
        .has_capability =
            strtoull(proc_line_after(terminated(&ours), "\nCapEff:"), NULL, 16) >> CAP_SYS_PTRACE &
            1,
        .is_filtered = strtol(proc_line_after(terminated(&ours), "\nSeccomp:"), NULL, 10) != 0,
    };
    facts.tracer = facts.tracer == getpid() ? 0 : facts.tracer;
    buffer_deinit(&its);
    buffer_deinit(&ours);
    return facts;
}

static bool explain_refusal(struct target *target, struct ptrace_facts facts)
{
    if (facts.tracer)
        return target_fail(target,
                           "is traced by process %d, such as a debugger or strace; end that first",
                           facts.tracer);
    if (facts.yama_scope >= YAMA_NOBODY)
        return target_fail(target, "is protected by Yama, whose kernel.yama.ptrace_scope=3 forbids "
                                   "all attaching until a reboot; start it with `trace-ctl run`");
    if (facts.is_root && !facts.has_capability)
        return target_fail(target,
                           "may not be traced without CAP_SYS_PTRACE, which root lacks here, "
                           "as in a container; start the container with --cap-add "
                           "SYS_PTRACE, or attach from the host");
    if (!facts.is_same_user && !facts.has_capability)
        return target_fail(target, "belongs to another user or group; run this with sudo");
    if (!facts.is_dumpable && !facts.has_capability)
        return target_fail(target, "is not dumpable, as after a change of user or PR_SET_DUMPABLE; "
                                   "run this with sudo");
    if (facts.yama_scope && !facts.has_capability)
        return target_fail(target,
                           "is protected by Yama, since kernel.yama.ptrace_scope is %d; run this "
                           "with sudo, set that to 0 with sysctl, or start the program with "
                           "`trace-ctl run`",
                           facts.yama_scope);
    if (facts.is_filtered)
        return target_fail(target,
                           "may not be traced from here, where a seccomp filter applies, as "
                           "in a container; start the container with --cap-add SYS_PTRACE, "
                           "or attach from the host");
    if (!facts.has_capability)
        return target_fail(target, "may not be traced: it has capabilities that you lack, or "
                                   "SELinux or AppArmor forbids it; run this with sudo");
    return target_fail(target,
                       "may not be traced: it is outside this user namespace, or SELinux or "
                       "AppArmor forbids it; attach from the host, or see the audit log");
}

bool obstacles_explain(struct target *target, int error)
{
    if (error == ESRCH || error == ENOENT)
        return target_fail(target, "has ended, or has begun to run another program");
    if (error == EINTR)
        return target_fail(target, "is stopped by a signal; let it go on with `kill -CONT %d`",
                           target->pid);
    if (error == ETIMEDOUT)
        return target_fail(target, "has a thread that does not stop; --timeout waits longer");
    if (error == EPERM || error == EACCES)
        return explain_refusal(target, gather_facts(target->pid));
    return target_fail(target, "cannot be traced: %s", strerror(error));
}
