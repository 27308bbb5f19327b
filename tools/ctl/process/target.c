#include "tools/ctl/process/target.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool target_fail(struct target *target, const char *format, ...)
{
    size_t bytes = (size_t)snprintf(target->problem, sizeof target->problem, "%s ", target->title);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(target->problem + bytes, sizeof target->problem - bytes, format, arguments);
    va_end(arguments);
    return false;
}

static bool fail_plainly(struct target *target, const char *name, const char *problem)
{
    snprintf(target->problem, sizeof target->problem, "%s%s%s", name, *name ? ": " : "", problem);
    return false;
}

static bool explain_no_access(struct target *target)
{
    struct proc_status status;
    if (proc_read_status(target->pid, &status) && !status.is_ours)
        return target_fail(
            target, "belongs to another user; run this as that user, or name its trace if you may "
                    "open that");
    return target_fail(target, "%s; name its trace in the place of the pid", PROC_FILES_ARE_HIDDEN);
}

static bool explain_no_writer(struct target *target)
{
    pid_t pid = target->pid;
    struct proc_stat stat;
    if (!proc_read_process(pid, &stat) || stat.state == 'Z' || stat.state == 'X')
        return target_fail(target, "has ended");
    enum proc_runtime runtime = proc_find_runtime(pid);
    struct proc_status status;
    if (runtime == RUNTIME_HIDDEN)
        return proc_read_status(pid, &status) && !status.is_ours
                   ? target_fail(target, "belongs to another user, and is not being traced")
                   : target_fail(target, "is not being traced");
    if (runtime == RUNTIME_ABSENT)
        return target_fail(target, "(%s) has no trace runtime; `trace-ctl attach %d` loads one",
                           stat.name, pid);
    if (runtime == RUNTIME_OFF)
        return target_fail(target, "runs with TRACE_MODE=off, so it keeps no stacks and no trace");
    return target_fail(
        target, "has the runtime but no trace: it has run no instrumented code since it started "
                "or forked, it could not create the file, or it has been detached");
}

static bool open_trace(struct target *target, const char *name)
{
    struct profile_error error;
    target->arena = arena_create();
    const char *kept = target->arena ? arena_copy(target->arena, span_of_text(name)) : NULL;
    if (!kept)
        return fail_plainly(target, "", "out of memory");
    if (!trace_file_open(&target->trace, kept, target->arena, &error))
        return fail_plainly(target, "", error.message);
    return target->trace.catalog.has_process ||
           fail_plainly(target, name, "damaged: the description of the process is missing");
}

static bool open_live_file(struct target *target)
{
    if (!live_file_open(&target->live, &target->trace))
        return target->live.unusable
                   ? target_fail(target, "has a live file that %s", target->live.unusable)
                   : target_fail(target, "has no live file beside %s", target->trace_path);
    int error = live_file_map(&target->live, false);
    return !error ||
           target_fail(target, "has a live file that cannot be mapped: %s", strerror(error));
}

static bool open_files_of_writer(struct target *target)
{
    struct proc_files files;
    int error = proc_find_files(target->pid, target->writer, &files);
    if (error == EACCES || error == EPERM)
        return explain_no_access(target);
    if (error)
        return target_fail(target, "cannot be examined: %s", strerror(error));
    if (files.is_denied && (!files.trace[0] || !files.live[0]))
        return target_fail(target, "has a trace or a live file that you may not open");
    if (files.is_moved)
        return target_fail(target,
                           "has a trace that is no longer at %s; name it in the place of the pid",
                           files.trace_path);
    if (!files.trace[0])
        return target_fail(target,
                           "has no live file, since it writes its trace to a pipe or a device, or "
                           "the trace was overwritten");
    if (!open_trace(target, files.trace))
        return false;
    memcpy(target->trace_path, files.trace_path, sizeof files.trace_path);
    if (!files.live[0])
        return target_fail(
            target,
            "has no live file: it is exiting, its recording failed, or the file system of "
            "%s cannot map files",
            target->trace_path);

    struct span *live_path = &target->trace.catalog.process.live_path;
    struct span recorded = *live_path;
    *live_path = span_of_text(files.live);
    bool is_open = open_live_file(target);
    *live_path = recorded;
    return is_open;
}

static void take_process(struct target *target, const struct proc_status *status)
{
    target->pid = status->pid;
    target->is_nested = status->is_nested;
    target->writer = proc_find_writer(target->pid);
    snprintf(target->title, sizeof target->title, "process %d", target->pid);
}

static bool find_by_pid(struct target *target, const char *digits)
{
    unsigned long long number = strtoull(digits, NULL, 10);
    struct proc_status status;
    snprintf(target->title, sizeof target->title, "process %.32s", digits);
    if (number > INT_MAX || !proc_read_status((pid_t)number, &status))
        return target_fail(target, "does not exist, or has ended");
    take_process(target, &status);
    return true;
}

/* Finds the process that writes a trace. The trace has the pid that the process itself sees, and in
 * a container that is not the pid that we see. */
static void find_owner(struct target *target)
{
    const struct process_record *record = &target->trace.catalog.process;
    struct buffer pids = {0};
    proc_list_processes(&pids);
    for (size_t i = 0; i < id_count(&pids) && !target->pid; i++) {
        pid_t pid = ids_in(&pids)[i];
        struct proc_stat stat;
        struct proc_status status;
        if (proc_read_process(pid, &stat) && stat.start_time == record->start_time &&
            proc_read_status(pid, &status) && (uint64_t)status.own_id == record->pid)
            take_process(target, &status);
    }
    buffer_deinit(&pids);
}

static bool open_by_trace(struct target *target, const char *name)
{
    struct stat status, resolved;
    if (stat(name, &status) != 0)
        return fail_plainly(target, name,
                            errno == ENOENT ? "neither a pid nor a file" : strerror(errno));
    /* The name is kept as given if resolving it leads elsewhere. A link in /proc can open a file
     * that has no path from here. */
    if (!realpath(name, target->trace_path) || stat(target->trace_path, &resolved) != 0 ||
        resolved.st_dev != status.st_dev || resolved.st_ino != status.st_ino)
        snprintf(target->trace_path, sizeof target->trace_path, "%s", name);
    if (!S_ISREG(status.st_mode))
        return fail_plainly(target, name, "neither a pid nor a trace in a regular file");
    if (!open_trace(target, strcmp(name, "-") == 0 ? target->trace_path : name))
        return false;
    snprintf(target->title, sizeof target->title, "the process of %s", name);
    if (!trace_file_has_writer(target->trace.scanner.descriptor))
        return target_fail(
            target, "has ended, or no longer writes that file; trace-analyze reads it, and its "
                    "--stacks shows where the threads stood");
    find_owner(target);
    return open_live_file(target);
}

static bool is_pid(const char *name)
{
    return name[0] && !name[strspn(name, "0123456789")];
}

bool target_open(struct target *target, const char *name)
{
    *target = (struct target){.live.descriptor = -1};
    if (!is_pid(name))
        return open_by_trace(target, name);
    return find_by_pid(target, name) &&
           (target->writer ? open_files_of_writer(target) : explain_no_writer(target));
}

bool target_find(struct target *target, const char *name)
{
    *target = (struct target){.live.descriptor = -1};
    if (is_pid(name))
        return find_by_pid(target, name);
    return open_by_trace(target, name) &&
           (target->pid || target_fail(target, "cannot be seen from this pid namespace"));
}

bool target_open_any(struct target *target, const char *name, bool is_native)
{
    *target = (struct target){.live.descriptor = -1};
    if (is_pid(name) ? !find_by_pid(target, name) : !open_by_trace(target, name))
        return false;
    target->is_outside = is_native || (is_pid(name) && !target->writer);
    if (target->is_outside)
        return target->pid || target_fail(target, "cannot be seen from here, which --native needs");
    return !is_pid(name) || open_files_of_writer(target);
}

bool target_open_pid(struct target *target, pid_t pid)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%d", pid);
    return target_open(target, digits);
}

void target_close(struct target *target)
{
    live_file_close(&target->live);
    if (target->trace.name)
        trace_file_close(&target->trace);
    if (target->arena)
        arena_destroy(target->arena);
}

/* The lock on the trace usually tells. Some file systems have no locks, so the writer thread is
 * looked at too. */
bool target_is_alive(const struct target *target)
{
    struct proc_stat stat;
    return trace_file_has_writer(target->trace.scanner.descriptor) ||
           (target->writer && proc_read_thread(target->pid, target->writer, &stat) &&
            stat.state != 'Z' && stat.state != 'X');
}

bool target_is_stopped(const struct target *target)
{
    struct proc_stat stat;
    return target->writer && proc_read_thread(target->pid, target->writer, &stat) &&
           (stat.state == 'T' || stat.state == 't');
}

uint32_t target_flags(const struct target *target)
{
    return target->live.current->flags;
}

enum live_mode target_mode(const struct target *target)
{
    uint32_t mode = target->live.current->mode;
    return mode <= LIVE_FLIGHT_RECORDER ? (enum live_mode)mode : LIVE_EVENTS;
}

const char *target_mode_name(const struct target *target)
{
    static const char *const NAMES[] = {
        [LIVE_EVENTS] = "events", [LIVE_SUMMARY] = "summary", [LIVE_FLIGHT_RECORDER] = "ring"};
    return NAMES[target_mode(target)];
}

const char *target_state_name(const struct target *target)
{
    uint32_t flags = target_flags(target);
    if (flags & LIVE_DORMANT)
        return "dormant";
    return flags & LIVE_PAUSED ? "paused" : "recording";
}
