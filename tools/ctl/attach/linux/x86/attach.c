/* Implements attach.h on Linux for x86-64. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/attach/linux/obstacles.h"
#include "tools/ctl/attach/linux/x86/hooking.h"
#include "tools/ctl/attach/linux/x86/loading.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/linux/traceable.h"
#include "tools/ctl/process/waiting.h"

/* How long a child that has just been forked gets for starting its writer, and how long a courier
 * may take to begin. */
enum { NEW_WRITER_MS = 100, COURIER_MS = 2000 };

static bool pause_until(uint64_t deadline_ns)
{
    sleep_until(now_ns() + NS_PER_MS);
    return now_ns() < deadline_ns;
}

/* One trace-ctl at a time works on a process. */
static bool enter(struct remote *remote, struct attach_job *job, struct attach_block *block)
{
    int error = remote_open(remote, job);
    if (error)
        return obstacles_explain(&job->target, error);
    for (uint64_t end_ns = time_after(now_ns(), job->timeout_ns);
         flock(remote->memory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         remote_list_modules(remote))
        if (!pause_until(end_ns))
            return remote_fail(remote, "is still busy with another trace-ctl");
    if (!orders_find_block(remote, block))
        return false;
    remote->writer = remote->block ? proc_find_writer(remote->pid) : 0;
    return true;
}

/* Sets the job's path to where the trace is, or to where it will be if `is_delivered`. */
static void name_trace(const struct remote *remote, const struct attach_block *block,
                       bool is_delivered)
{
    char *path = remote->job->trace_path;
    if (is_delivered)
        snprintf(path, PATH_MAX, "%.3800s%.255s", block->destination,
                 path_base_name(block->trace_path));
    else if (!proc_reach(remote->task, block->trace_path, 0, path))
        snprintf(path, PATH_MAX, "%s", block->trace_path);
}

/* The courier removes the trace once it has a whole copy. It is given time for as long as its
 * draft exists. */
static void await_courier(const struct remote *remote, const struct attach_block *block)
{
    char staged[PATH_MAX], folder[ATTACH_TEXT_BYTES], draft[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s",
             (int)(path_base_name(block->trace_path) - block->trace_path) - 1, block->trace_path);
    snprintf(draft, sizeof draft, "%s.%s", block->destination, path_base_name(folder));
    uint64_t end_ns = now_ns() + COURIER_MS * NS_PER_MS;
    bool is_staged;
    while ((is_staged = proc_reach(remote->task, block->trace_path, 0, staged)) &&
           pause_until(end_ns))
        if (access(draft, F_OK) == 0)
            end_ns = now_ns() + COURIER_MS * NS_PER_MS;
    if (is_staged)
        job_note(remote->job, "the trace could not be taken to %s", block->destination);
    name_trace(remote, block, !is_staged);
}

/* It also finishes what an earlier attach or detach has left halfway. The code is put back even if
 * the writer is gone. */
static bool undo(struct remote *remote, struct attach_block *block, pid_t *lingering)
{
    for (uint64_t end_ns = now_ns() + NEW_WRITER_MS * NS_PER_MS;
         !remote->writer && pause_until(end_ns);)
        remote->writer = proc_find_writer(remote->pid);
    if (remote->writer && !orders_give(remote, ORDER_END, 0, block) && remote->writer)
        return false;
    if (!orders_read_block(remote, block) || !hooking_end(remote, block, lingering))
        return false;
    struct attach_block ended = *block;
    name_trace(remote, block, false);
    if (*lingering)
        return true;
    bool is_released = remote->writer
                           ? orders_give(remote, ORDER_RELEASE, 0, block)
                           : loading_release_runtime(remote) && orders_read_block(remote, block);
    if (is_released && ended.destination[0])
        await_courier(remote, &ended);
    return is_released;
}

static bool attach(struct remote *remote, struct attach_job *job)
{
    struct attach_block block = {0};
    struct proc_stat stat;
    char program[PATH_MAX];
    if (proc_read_process(job->target.pid, &stat) && stat.state != 'Z' &&
        !proc_read_link(proc_path(job->target.pid, "exe").text, program) && errno == ENOENT)
        return target_fail(&job->target, "is a thread of the kernel");
    if (!enter(remote, job, &block))
        return false;
    const char *objection = traceable_objection(proc_path(remote->task, "exe").text);
    if (objection)
        return remote_fail(remote, "%s", objection);
    if (!remote->block && proc_find_runtime(remote->pid) != RUNTIME_ABSENT)
        return remote_fail(remote, "has a runtime that takes no attach, since it is linked "
                                   "statically or is older; `trace-ctl top` works on it as it is");
    job->is_inherited = block.is_hooked && block.run_id == job->run_id;
    if (job->is_inherited)
        return true;
    if (block.is_hooked)
        return remote_fail(remote, "has hooks already; `trace-ctl detach %d` takes them out",
                           remote->pid);
    pid_t lingering = 0;
    if (block.run_id && !undo(remote, &block, &lingering))
        return false;
    if (lingering)
        return remote_fail(
            remote,
            "has a thread, %d, that is still inside a hook of the last attach, as in a "
            "signal handler that waits or has switched to another fiber; try again later",
            lingering);
    job->notes[0] = '\0';
    if (!loading_start_runtime(remote, &block))
        return false;
    job->run_id = block.run_id;
    job->adds_to_trace = block.adds_to_trace;
    if (orders_give(remote, ORDER_PLAN, 0, &block) && hooking_begin(remote, &block)) {
        name_trace(remote, &block, block.destination[0]);
        return true;
    }
    struct target failed = job->target;
    undo(remote, &block, &lingering);
    job->target = failed;
    return false;
}

static bool detach(struct remote *remote, struct attach_job *job)
{
    struct attach_block block = {0};
    if (!enter(remote, job, &block))
        return false;
    if (!block.run_id)
        return remote_fail(remote, "is not attached%s",
                           remote->writer ? "; `trace-ctl stop` pauses its recording" : "");
    pid_t lingering;
    if (!undo(remote, &block, &lingering))
        return false;
    if (lingering)
        job_note(job,
                 "thread %d is still inside a hook, so the runtime keeps its memory until the "
                 "next attach or detach",
                 lingering);
    return true;
}

/* The work is done by a process in a session of its own, which finishes it even if this one is
 * killed. Were that one killed too, the program would run on, but might see an EINTR. */
static bool delegate(bool (*work)(struct remote *, struct attach_job *), struct attach_job *job)
{
    struct attach_job *shared =
        mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return obstacles_explain(&job->target, errno);
    *shared = *job;
    signal(SIGCHLD, SIG_DFL);
    pid_t helper = fork();
    if (helper == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        setsid();
        prctl(PR_SET_NAME, "trace-attach");
        struct remote remote = {.memory = -1};
        bool is_done = work(&remote, shared);
        remote_close(&remote);
        _exit(is_done ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int error = errno, status = 0;
    while (helper > 0 && waitpid(helper, &status, 0) < 0 && errno == EINTR)
        continue;
    *job = *shared;
    munmap(shared, sizeof *job);
    if (helper < 0)
        return obstacles_explain(&job->target, error);
    if (WIFSIGNALED(status))
        return target_fail(&job->target,
                           "was left halfway, since trace-ctl's helper got %s; "
                           "`trace-ctl detach %d` puts it right",
                           strsignal(WTERMSIG(status)), job->target.pid);
    return status == 0;
}

bool attach_process(struct attach_job *job)
{
    return delegate(attach, job);
}

bool detach_process(struct attach_job *job)
{
    return delegate(detach, job);
}

uint64_t attached_run_id(pid_t pid)
{
    struct attach_job job = {.target.pid = pid};
    struct remote remote;
    struct attach_block block = {0};
    bool is_read = remote_open(&remote, &job) == 0 && orders_find_block(&remote, &block);
    remote_close(&remote);
    return is_read ? block.run_id : 0;
}
