#include "tools/ctl/sampling/linux/permission.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"

static long read_setting(const char *path)
{
    char text[32] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0;
    if (descriptor >= 0)
        close(descriptor);
    return is_read ? strtol(text, NULL, 10) : 0;
}

/* The kernel checks the right to trace a process when its file "syscall" is read. */
bool permission_to_stop(pid_t pid, struct buffer *reason)
{
    struct buffer contents = {0};
    struct proc_status status = {.is_ours = true};
    int error = proc_read(pid, "syscall", &contents);
    contents.bytes = 0;
    proc_read(pid, "status", &contents);
    const char *field = strstr(terminated(&contents), "\nTracerPid:");
    long tracer = field ? strtol(field + strlen("\nTracerPid:"), NULL, 10) : 0;
    long scope = read_setting("/proc/sys/kernel/yama/ptrace_scope");
    buffer_deinit(&contents);
    proc_read_status(pid, &status);
    size_t bytes = reason->bytes;
    if (error && !status.is_ours)
        append(reason, "it belongs to another user");
    else if (error && !proc_read_link(proc_path(pid, "exe").text, (char[PATH_MAX]){0}))
        append(reason, "it has privileges, or has made itself undumpable");
    else if (error && scope)
        append_format(reason, "kernel.yama.ptrace_scope is %ld%s", scope,
                      scope == 1 ? ", which allows ptrace only on a command that trace-ctl starts"
                                 : "");
    else if (error)
        append_format(reason, "a security module forbids ptrace: %s", strerror(error));
    else if (ptrace(PTRACE_PEEKDATA, pid, 0, 0) == -1 && errno != ESRCH)
        append(reason, "a seccomp filter, as of a container, forbids ptrace");
    else if (tracer)
        append_format(reason, "process %ld traces it already", tracer);
    return reason->bytes == bytes;
}

void permission_explain_events(int error, struct buffer *reason)
{
    enum { HIGHEST_THAT_ALLOWS = 2 };
    long level = read_setting("/proc/sys/kernel/perf_event_paranoid");
    if (error == EACCES && level > HIGHEST_THAT_ALLOWS)
        append_format(reason, "kernel.perf_event_paranoid is %ld, and perf events need 2 or less",
                      level);
    else if (error == ENOMEM)
        append(reason, "kernel.perf_event_mlock_kb and `ulimit -l` leave no room for perf events");
    else if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0)
        append(reason, "a seccomp filter, as of a container, forbids perf events");
    else
        append_format(reason, "perf events fail: %s", strerror(error));
}
