/* Samples Windows processes by suspending their threads, which needs no privileges. This file keeps
 * track of which processes and threads there are. */
#include "tools/ctl/sampling/outside.h"

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/family.h"
#include "tools/ctl/process/windows/launch.h"
#include "tools/ctl/process/windows/suspension.h"
#include "tools/ctl/sampling/windows/watched_thread.h"
#include "tools/platform/clock.h"

enum { PROCESS_RIGHTS = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE };

/* Listing all processes may take one part in so many of the time. */
enum { LISTING_SHARE = 20, LISTINGS_AFTER_A_CHANGE = 50 };

struct watched_process {
    struct stack_walker walker; /* has its handle, which keeps the pid from being used again */
    pid_t pid;
    uint32_t index; /* in the samples */
    bool has_ended, has_orphans;
    HANDLE newest_thread;
    /* A thread that was still being created may have been passed over. So this goes through all
     * threads again and again, one in each round. */
    HANDLE checked_thread;
    struct keyed_table thread_ids; /* the index of the latest thread with each id, plus 1 */
};

struct outside {
    struct sample_source source;
    struct outside_plan plan;
    struct buffer processes; /* pointers to struct watched_process */
    struct buffer threads;   /* struct watched_thread, by their index in the samples */
    struct buffer room, all_pids;
    struct rota rota;
    bool is_paused, is_fresh;
    uint64_t next_listing_ns;
    unsigned listings_due;
};

static struct watched_process *process_at(const struct outside *outside, size_t index)
{
    return index < outside->processes.bytes / sizeof(void *)
               ? ((struct watched_process **)(void *)outside->processes.data)[index]
               : NULL;
}

static struct watched_thread *thread_at(const struct outside *outside, size_t index)
{
    return index < outside->threads.bytes / sizeof(struct watched_thread)
               ? (struct watched_thread *)(void *)outside->threads.data + index
               : NULL;
}

static void close_handle(HANDLE handle)
{
    if (handle)
        CloseHandle(handle);
}

static void describe(struct samples *samples, const struct watched_process *process)
{
    wchar_t wide[PATH_MAX];
    char program[PATH_MAX] = "";
    if (QueryFullProcessImageNameW(process->walker.code.process, 0, wide, &(DWORD){PATH_MAX}))
        win32_narrow_path(wide, program, sizeof program);
    struct buffer command = {0};
    proc_put_command(&command, process->pid, 0);
    samples_describe_process(samples, process->index, span_of_text(program), buffer_span(&command));
    samples->failed |= command.failed;
    buffer_deinit(&command);
}

/* On failure GetLastError says why. */
static bool add_process(struct outside *outside, pid_t pid)
{
    struct samples *samples = outside->source.samples;
    struct proc_stat stat = {0};
    proc_read_process(pid, &stat);
    HANDLE handle = inspect_process(
        pid,
        PROCESS_RIGHTS | (outside->plan.command ? PROCESS_VM_WRITE | PROCESS_VM_OPERATION : 0));
    BOOL is_32 = false;
    if (!handle)
        return false;
    IsWow64Process(handle, &is_32);
    struct watched_process *process = malloc(sizeof *process);
    if (!process || !buffer_reserve(&outside->processes, sizeof(void *)) ||
        !samples_add_process(samples, (uint64_t)pid, (uint64_t)stat.parent, now_ns())) {
        samples->failed = true;
        free(process);
        CloseHandle(handle);
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
        return false;
    }
    *process = (struct watched_process){.walker.code = {.process = handle,
                                                        .samples = samples,
                                                        .is_32 = is_32,
                                                        .is_own = outside->plan.command},
                                        .pid = pid,
                                        .index = samples_process_count(samples) - 1,
                                        .thread_ids = KEYED_TABLE_OF(uint32_t)};
    buffer_put(&outside->processes, (const void *)&process, sizeof(void *));
    describe(samples, process);
    return true;
}

static void add_thread(struct outside *outside, struct watched_process *process, HANDLE found)
{
    struct samples *samples = outside->source.samples;
    DWORD id = GetThreadId(found);
    uint32_t *known = keyed_table_put(&process->thread_ids, KEY_OF_ID(id));
    samples->failed |= !known;
    if (!known || (*known && thread_at(outside, *known - 1)->handle) ||
        inspect_thread_activity(found).state == 'Z')
        return;
    struct watched_thread thread = {.id = id,
                                    .index = samples_thread_count(samples),
                                    .walker = &process->walker,
                                    .added_ns = now_ns()};
    if (!buffer_reserve(&outside->threads, sizeof thread) ||
        !DuplicateHandle(GetCurrentProcess(), found, GetCurrentProcess(), &thread.handle, 0, false,
                         DUPLICATE_SAME_ACCESS) ||
        !samples_add_thread(samples, process->index, id, thread.added_ns)) {
        samples->failed = true;
        close_handle(thread.handle);
        return;
    }
    *known = thread.index + 1;
    buffer_put(&outside->threads, &thread, sizeof thread);
    samples->failed |= !rota_wake(&outside->rota, thread.index);
}

/* Moves `thread` on to the process's next one, and watches that. Returns false if there is none. */
static bool advance(struct outside *outside, struct watched_process *process, HANDLE *thread)
{
    HANDLE next = inspect_next_thread(process->walker.code.process, *thread, WATCHED_THREAD_RIGHTS);
    if (!next)
        return false;
    close_handle(*thread);
    *thread = next;
    add_thread(outside, process, next);
    return true;
}

static void find_new_threads(struct outside *outside, struct watched_process *process)
{
    while (!outside->source.samples->failed && advance(outside, process, &process->newest_thread))
        continue;
    if (!advance(outside, process, &process->checked_thread)) {
        close_handle(process->checked_thread);
        process->checked_thread = NULL;
    }
}

static struct watched_process *find_process(const struct outside *outside, uint64_t pid)
{
    struct watched_process *process;
    for (size_t i = 0; (process = process_at(outside, i)) && (uint64_t)process->pid != pid; i++)
        continue;
    return process;
}

static void add_family(struct outside *outside, pid_t head)
{
    struct buffer ids = {0};
    family_list(head, &ids);
    for (size_t i = 0; i < id_count(&ids); i++) {
        pid_t pid = ids_in(&ids)[i];
        if (!find_process(outside, (uint64_t)pid) && !add_process(outside, pid) &&
            GetLastError() == ERROR_ACCESS_DENIED)
            samples_note(outside->source.samples, "process %d is left out: access is denied", pid);
    }
    outside->source.samples->failed |= ids.failed;
    buffer_deinit(&ids);
}

/* Opening every process takes much longer than seeing that there are no new ones. A process
 * is listed before it can be asked for its parent, so it counts as new for a while. */
static bool have_processes_changed(struct outside *outside)
{
    struct buffer earlier = outside->all_pids;
    outside->all_pids = (struct buffer){0};
    proc_list_processes(&outside->all_pids);
    if (!span_equal(buffer_span(&earlier), buffer_span(&outside->all_pids)))
        outside->listings_due = LISTINGS_AFTER_A_CHANGE;
    buffer_deinit(&earlier);
    outside->listings_due -= outside->listings_due > 0;
    return outside->listings_due > 0;
}

/* A family is listed from its head, which is a process whose parent is not there to be asked. */
static void find_children(struct outside *outside)
{
    uint64_t start_ns = now_ns();
    struct watched_process *process;
    bool have_changed = have_processes_changed(outside);
    for (uint32_t i = 0; have_changed && (process = process_at(outside, i)); i++) {
        const struct watched_process *parent =
            process->has_ended
                ? NULL
                : find_process(outside, samples_process(outside->source.samples, i)->parent_pid);
        if (process->has_ended ? process->has_orphans : !parent || parent->has_ended)
            add_family(outside, process->pid);
        process->has_orphans = false;
    }
    outside->next_listing_ns = start_ns + LISTING_SHARE * (now_ns() - start_ns);
}

static void forget_process(struct watched_process *process)
{
    close_handle(process->newest_thread);
    close_handle(process->checked_thread);
    process->newest_thread = process->checked_thread = NULL;
    keyed_table_deinit(&process->thread_ids);
    stack_walker_deinit(&process->walker);
}

static void end_process(struct outside *outside, struct watched_process *process)
{
    struct watched_thread *thread;
    for (size_t i = 0; (thread = thread_at(outside, i)); i++)
        if (thread->walker == &process->walker)
            watched_thread_end(thread);
    process->has_ended = process->has_orphans = true;
    samples_process(outside->source.samples, process->index)->end_ns = now_ns();
    forget_process(process);
}

static enum look look(void *context, uint32_t thread)
{
    struct outside *outside = context;
    return watched_thread_look(thread_at(outside, thread), outside->source.round_ns,
                               &outside->room);
}

/* Returns whether any process is left. */
static bool follow_processes(struct outside *outside)
{
    bool is_any_left = false;
    struct watched_process *process;
    for (size_t i = 0; (process = process_at(outside, i)); i++) {
        if (!process->has_ended &&
            WaitForSingleObject(process->walker.code.process, 0) == WAIT_OBJECT_0)
            end_process(outside, process);
        is_any_left |= !process->has_ended;
    }
    if (outside->plan.with_children && (!is_any_left || now_ns() >= outside->next_listing_ns))
        find_children(outside);
    for (size_t i = 0; (process = process_at(outside, i)); i++) {
        is_any_left |= !process->has_ended;
        process->walker.code.round++;
        if (!process->has_ended)
            find_new_threads(outside, process);
    }
    return outside->plan.command ? !process_at(outside, 0)->has_ended : is_any_left;
}

static enum sampling_end take_round(struct sample_source *source)
{
    struct outside *outside = (struct outside *)source;
    struct watched_thread *thread;
    bool takes_all = outside->is_paused && !outside->is_fresh;
    uint64_t now = now_ns();
    for (size_t i = 0; outside->is_paused && (thread = thread_at(outside, i)); i++)
        thread->added_ns = thread->looked_ns = now;
    /* Anything that held us up while a thread is suspended would hold that thread up too. */
    if (outside->is_paused)
        SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    outside->is_paused = outside->is_fresh = false;
    if (!follow_processes(outside))
        return SAMPLING_GONE;
    source->samples->failed |= !rota_take_round(&outside->rota, takes_all, look, outside);
    return SAMPLING_DONE;
}

static void settle(struct sample_source *source)
{
    struct outside *outside = (struct outside *)source;
    struct watched_thread *thread;
    for (size_t i = 0; (thread = thread_at(outside, i)); i++)
        watched_thread_settle(thread);
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_NORMAL);
    outside->is_paused = true;
}

static void destroy(struct sample_source *source)
{
    struct outside *outside = (struct outside *)source;
    struct watched_thread *thread;
    struct watched_process *process;
    for (size_t i = 0; (thread = thread_at(outside, i)); i++)
        close_handle(thread->handle);
    for (size_t i = 0; (process = process_at(outside, i)); i++) {
        if (!process->has_ended)
            forget_process(process);
        CloseHandle(process->walker.code.process);
        free(process);
    }
    buffer_deinit(&outside->processes);
    buffer_deinit(&outside->threads);
    buffer_deinit(&outside->room);
    buffer_deinit(&outside->all_pids);
    rota_deinit(&outside->rota);
    free(outside);
}

static BOOL WINAPI leave_to_command(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

static bool start_command(struct outside *outside, struct buffer *problem)
{
    PROCESS_INFORMATION started;
    bool is_launched = launch_suspended(outside->plan.command, &started);
    bool is_watched = is_launched && add_process(outside, (pid_t)started.dwProcessId);
    if (is_watched) {
        SetConsoleCtrlHandler(leave_to_command, true);
        ResumeThread(started.hThread);
    } else {
        win32_fail();
        append_format(problem, "cannot run %s: %s", outside->plan.command[0], strerror(errno));
    }
    if (is_launched && !is_watched)
        TerminateProcess(started.hProcess, 1);
    if (is_launched) {
        CloseHandle(started.hThread);
        CloseHandle(started.hProcess);
    }
    return is_watched;
}

/* The first look at each thread is the slow one, so it is taken before the time counts. A second
 * finds the busy threads that happened to wait during the first. */
static bool open_process(struct outside *outside, struct buffer *problem)
{
    pid_t pid = outside->plan.pid;
    if (!add_process(outside, pid)) {
        if (GetLastError() == ERROR_ACCESS_DENIED)
            append_format(problem,
                          "process %d may not be read: it is another user's, or runs as an "
                          "administrator, or is protected",
                          pid);
        else
            append_format(problem, "process %d does not exist, or has ended", pid);
        return false;
    }
    if (outside->plan.is_one_look)
        return true;
    take_round(&outside->source);
    outside->is_paused = true;
    take_round(&outside->source);
    samples_restart(outside->source.samples);
    outside->is_paused = outside->is_fresh = true;
    return true;
}

struct sample_source *outside_create(const struct outside_plan *plan, struct samples *samples,
                                     struct buffer *problem)
{
    struct outside *outside = calloc(1, sizeof *outside);
    if (!outside) {
        append(problem, "out of memory");
        return NULL;
    }
    outside->source = (struct sample_source){
        .samples = samples, .take_round = take_round, .settle = settle, .destroy = destroy};
    outside->plan = *plan;
    samples->method = "by suspending threads";
    samples->tells_kernel_time = inspect_thread_activity(GetCurrentThread()).state != 0;
    outside->rota.is_look_slow = !samples->tells_kernel_time;
    outside->is_paused = true;
    if (!suspension_start_guard())
        append_format(problem, "cannot start the process that resumes threads: %s",
                      strerror(errno));
    else if (plan->command ? start_command(outside, problem) : open_process(outside, problem))
        return &outside->source;
    destroy(&outside->source);
    return NULL;
}

int outside_await_command(struct sample_source *source)
{
    HANDLE process = process_at((struct outside *)source, 0)->walker.code.process;
    DWORD status = 0;
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &status);
    return (int)status;
}
