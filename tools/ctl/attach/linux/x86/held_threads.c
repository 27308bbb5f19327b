#include "tools/ctl/attach/linux/x86/held_threads.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/attach/linux/obstacles.h"
#include "tools/ctl/attach/linux/x86/safety_net.h"
#include "tools/ctl/attach/linux/x86/timeouts.h"
#include "tools/ctl/attach/linux/x86/transfers.h"
#include "tools/ctl/process/waiting.h"

/* How long the other threads are held for one that does not stop. It may be waiting for them. */
enum { PATIENCE_MS = 200 };

/* While threads are held, this tool should not wait for a processor, least of all behind those that
 * it has just let go. Only root may ask for that. */
static void hurry(bool is_urgent)
{
    sched_setscheduler(0, is_urgent ? SCHED_FIFO | SCHED_RESET_ON_FORK : SCHED_OTHER,
                       &(struct sched_param){.sched_priority = is_urgent});
}

struct user_regs_struct registers_as_resumed(const struct user_regs_struct *registers)
{
    struct user_regs_struct resumed = *registers;
    int64_t error = is_in_system_call(registers) ? -(int64_t)registers->rax : 0;
    if (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK) {
        resumed.rax = error == ERESTART_RESTARTBLOCK ? SYS_restart_syscall : registers->orig_rax;
        resumed.rip -= SYSTEM_CALL_BYTES;
    }
    resumed.orig_rax = UINT64_MAX;
    return resumed;
}

static int await_thread(const struct remote *remote, struct held_thread *thread, pid_t id,
                        uint64_t deadline_ns)
{
    int error = thread_await_stop(&thread->stop, id, deadline_ns);
    if (!error && ptrace(PTRACE_GETREGS, id, 0, &thread->registers) != 0) {
        thread_resume(&thread->stop);
        error = ESRCH;
    }
    thread->deadline_ns = error ? 0 : timeouts_deadline_ns(remote, id, &thread->registers);
    return error;
}

int held_thread_take(const struct remote *remote, struct held_thread *thread, pid_t id,
                     uint64_t deadline_ns)
{
    hurry(true);
    *thread = (struct held_thread){.since_ns = now_ns()};
    int error = thread_request_stop(id);
    return error ? error : await_thread(remote, thread, id, deadline_ns);
}

static void let_go(const struct remote *remote, struct held_thread *thread)
{
    safety_net_remove(thread);
    if (thread->deadline_ns)
        timeouts_shorten(remote, &thread->registers, thread->deadline_ns);
    if (transfer_resume(remote, &thread->registers) || thread->deadline_ns)
        ptrace(PTRACE_SETREGS, thread->stop.id, 0, &thread->registers);
    uint64_t stop_ns = now_ns() - thread->since_ns;
    thread_resume(&thread->stop);
    if (stop_ns > remote->job->longest_stop_ns)
        remote->job->longest_stop_ns = stop_ns;
}

void held_thread_let_go(const struct remote *remote, struct held_thread *thread)
{
    let_go(remote, thread);
    hurry(false);
}

void held_threads_let_go(struct held_threads *held)
{
    struct held_thread *threads = (void *)held->threads.data;
    for (size_t i = held->threads.bytes / sizeof *threads; i--;)
        let_go(held->remote, &threads[i]);
    buffer_deinit(&held->threads);
    hurry(false);
}

/* Leaves in `ids` the threads that were asked. Returns 0, or the error of one that could not be. */
static int request_stops(struct buffer *ids)
{
    pid_t *all = (void *)ids->data;
    size_t count = 0;
    int refusal = 0;
    hurry(true);
    for (size_t i = 0; i < id_count(ids); i++) {
        int error = thread_request_stop(all[i]);
        refusal = error && error != ESRCH ? error : refusal;
        if (!error)
            all[count++] = all[i];
    }
    ids->bytes = count * sizeof *all;
    return refusal;
}

/* Leaves in `ids` the threads that have not stopped. */
static void await_stops(struct held_threads *held, struct buffer *ids, uint64_t since_ns,
                        uint64_t patience_ns)
{
    pid_t *all = (void *)ids->data;
    size_t count = 0;
    for (size_t i = 0; i < id_count(ids); i++) {
        struct held_thread thread = {.since_ns = since_ns};
        int error = await_thread(held->remote, &thread, all[i],
                                 count ? 0 : time_after(now_ns(), patience_ns));
        if (error == ETIMEDOUT)
            all[count++] = all[i];
        if (error)
            continue;
        buffer_put(&held->threads, &thread, sizeof thread);
        held->examine(held->context, &thread);
    }
    ids->bytes = count * sizeof *all;
}

static int take_group(struct held_threads *held, struct buffer *ids)
{
    uint64_t since_ns = now_ns();
    int error = request_stops(ids);
    await_stops(held, ids, since_ns, PATIENCE_MS * NS_PER_MS);
    return error ? error : ids->bytes ? ETIMEDOUT : 0;
}

/* These threads are in the runtime, so they wait for none of the others. */
bool held_threads_take(struct held_threads *held, struct buffer *ids)
{
    struct buffer asked = {0};
    buffer_put(&asked, ids->data, ids->bytes);
    uint64_t since_ns = now_ns();
    int error = request_stops(&asked);
    await_stops(held, &asked, since_ns, held->remote->job->timeout_ns);
    bool has_all = !error && !asked.bytes && !asked.failed;
    ids->bytes = has_all ? 0 : ids->bytes;
    buffer_deinit(&asked);
    return has_all;
}

/* Appends the threads that are not held to one of the two lists. */
static void list_others(const struct held_threads *held, struct buffer *waiting,
                        struct buffer *running)
{
    const struct remote *remote = held->remote;
    struct keyed_table taken = KEYED_TABLE_OF(bool);
    FOR_EACH_HELD (thread, held)
        keyed_table_put(&taken, KEY_OF_ID((uint64_t)thread->stop.id));
    struct buffer all = {0};
    proc_list_threads(remote->pid, &all);
    for (size_t i = 0; i < id_count(&all); i++) {
        pid_t id = ids_in(&all)[i];
        struct proc_stat stat;
        if (id != held->spared && !keyed_table_find(&taken, KEY_OF_ID((uint64_t)id)) &&
            proc_read_thread(remote->pid, id, &stat) && stat.state != 'Z' && stat.state != 'X')
            buffer_put(stat.state == 'R' ? running : waiting, &id, sizeof id);
    }
    for (size_t i = 0; i < id_count(waiting); i++)
        timeouts_look(remote, ids_in(waiting)[i]);
    buffer_deinit(&all);
    keyed_table_deinit(&taken);
}

/* A listing may miss a thread if others end meanwhile, but the kernel's count cannot. */
static bool holds_all(const struct held_threads *held)
{
    const struct remote *remote = held->remote;
    struct proc_stat first, writer;
    bool has_writer = held->spared && proc_read_thread(remote->pid, held->spared, &writer);
    if (!proc_read_process(remote->pid, &first))
        return true;
    size_t others = (size_t)has_writer + (first.state == 'Z');
    return first.thread_count <= held->threads.bytes / sizeof(struct held_thread) + others;
}

/* On ETIMEDOUT, `late` has the threads that were asked to stop and have not. */
static int take_the_rest(struct held_threads *held, struct buffer *late, uint64_t deadline_ns)
{
    int error = 0;
    while (!error && !holds_all(held)) {
        struct buffer running = {0};
        list_others(held, late, &running);
        error = take_group(held, late);
        if (!error) {
            /* This takes a while, and the threads that run should not have to wait for it. */
            FOR_EACH_HELD (thread, held)
                safety_net_spread(held->remote, thread);
            buffer_put(late, running.data, running.bytes);
            error = take_group(held, late);
        }
        buffer_deinit(&running);
        if (held->threads.failed || late->failed)
            error = ENOMEM;
        else if (!error && now_ns() >= deadline_ns)
            error = EAGAIN;
    }
    return error;
}

bool held_threads_take_all(struct held_threads *held)
{
    struct remote *remote = held->remote;
    uint64_t deadline_ns = time_after(now_ns(), remote->job->timeout_ns);
    struct buffer late = {0};
    int error;
    while ((error = take_the_rest(held, &late, deadline_ns)) == ETIMEDOUT) {
        held_threads_let_go(held);
        held->examine(held->context, NULL);
        uint64_t now = now_ns();
        await_stops(held, &late, now, deadline_ns > now ? deadline_ns - now : 0);
        if (late.bytes)
            break;
    }
    if (error == ETIMEDOUT)
        remote_fail(remote,
                    "has a thread, %d, that does not stop: it waits for a disk, a network "
                    "file system or a child of vfork; --timeout waits longer",
                    ids_in(&late)[0]);
    else if (error)
        obstacles_explain(&remote->job->target, error);
    if (error)
        held_threads_let_go(held);
    buffer_deinit(&late);
    return !error;
}
