#include "tools/ctl/sampling/linux/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "core/format/chunk.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/linux/system_call.h"
#include "tools/ctl/sampling/linux/walk/stack_walk.h"
#include "tools/platform/clock.h"

/* Listing thousands of threads may take a 20th of the time. A short list is read in every round. */
enum { LISTING_PARTS = 20, SHORT_LISTING_NS = 100000 };

enum { FIRST_COPY_BYTES = 16 << 10, MOST_COPY_BYTES = 256 << 10, ROOT_FRAME_BYTES = 64 };

static bool put_pointer(struct watch *watch, struct buffer *pointers, const void *pointer)
{
    buffer_put(pointers, (const void *)&pointer, sizeof pointer);
    watch->source.samples->failed |= pointers->failed || !pointer;
    return !watch->source.samples->failed;
}

static int open_to_keep(struct watch *watch, const char *path)
{
    int descriptor = watch->spare_descriptors ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    watch->spare_descriptors -= descriptor >= 0;
    return descriptor;
}

static void close_kept(struct watch *watch, int *descriptor)
{
    watch->spare_descriptors += *descriptor >= 0 && close(*descriptor) == 0;
    *descriptor = -1;
}

static void close_files(struct watch *watch, struct watched_thread *thread)
{
    for (size_t i = 0; i < THREAD_FILE_COUNT; i++)
        close_kept(watch, &thread->descriptors[i]);
}

static struct proc_path path_of(const struct watched_thread *thread, enum thread_file file)
{
    static const char *const NAMES[THREAD_FILE_COUNT] = {"schedstat", "syscall", "children", "stat",
                                                         "sched"};
    return proc_path(thread->process->pid, "task/%d/%s", thread->id, NAMES[file]);
}

void watch_keep_open(struct watch *watch, struct watched_thread *thread, enum thread_file file)
{
    if (thread->descriptors[file] < 0)
        thread->descriptors[file] = open_to_keep(watch, path_of(thread, file).text);
}

struct watched_process *watch_add_process(struct watch *watch, pid_t pid, pid_t parent,
                                          uint64_t start_ns)
{
    struct samples *samples = watch->source.samples;
    struct watched_process *process = samples->failed ? NULL : malloc(sizeof *process);
    samples->failed |= !process || !buffer_reserve(&watch->processes, sizeof(void *));
    if (!process || samples->failed) {
        free(process);
        return NULL;
    }
    buffer_put(&watch->processes, (const void *)&process, sizeof(void *));
    *process = (struct watched_process){
        .pid = pid,
        .space = {&watch->files, samples_process_count(samples), pid, .next_reading_ns = 0},
        .descriptor = open_to_keep(watch, proc_path(pid, "task").text),
        .listed_ns = start_ns};
    return samples_add_process(samples, (uint64_t)pid, (uint64_t)parent, start_ns) &&
                   put_pointer(watch, &watch->live_processes, process)
               ? process
               : NULL;
}

struct watched_process *watch_add_child(struct watch *watch, const struct watched_process *parent,
                                        pid_t pid, uint64_t start_ns)
{
    struct samples *samples = watch->source.samples;
    struct watched_process *child = watch_add_process(watch, pid, parent->pid, start_ns);
    if (!child)
        return NULL;
    buffer_put(&child->space.mappings, parent->space.mappings.data, parent->space.mappings.bytes);
    samples->failed |= child->space.mappings.failed;
    const struct seen_process *original = samples_process(samples, parent->space.process);
    samples_process(samples, child->space.process)->program = original->program;
    samples_process(samples, child->space.process)->arguments = original->arguments;
    return child;
}

struct watched_thread *watch_add_thread(struct watch *watch, struct watched_process *process,
                                        pid_t id, uint64_t start_ns)
{
    struct samples *samples = watch->source.samples;
    uint32_t index = samples_thread_count(samples);
    struct watched_thread *thread = samples->failed ? NULL : malloc(sizeof *thread);
    if (!put_pointer(watch, &watch->threads, thread)) {
        free(thread);
        return NULL;
    }
    *thread = (struct watched_thread){.id = id,
                                      .process = process,
                                      .ledger = {.samples = samples,
                                                 .thread = index,
                                                 .process_run_ns = &process->time.counted_ns,
                                                 .counted_ns = start_ns},
                                      .descriptors = {-1, -1, -1, -1, -1}};
    watch_keep_open(watch, thread, FILE_OF_COUNTERS);
    process->live_threads++;
    struct watched_thread **latest =
        (struct watched_thread **)keyed_table_put(&watch->threads_by_id, KEY_OF_ID((uint64_t)id));
    if (latest)
        *latest = thread;
    samples->failed |= !latest || !rota_wake(&watch->rota, index);
    return samples_add_thread(samples, process->space.process, (uint64_t)id, start_ns) ? thread
                                                                                       : NULL;
}

struct watched_thread *watch_find_thread(const struct watch *watch, pid_t id)
{
    struct watched_thread **thread =
        (struct watched_thread **)keyed_table_find(&watch->threads_by_id, KEY_OF_ID((uint64_t)id));
    return thread ? *thread : NULL;
}

static bool read_text(int descriptor, char *text, size_t room)
{
    ssize_t bytes = pread(descriptor, text, room - 1, 0);
    text[bytes > 0 ? bytes : 0] = '\0';
    return bytes >= 0;
}

bool watch_read_file(const struct watched_thread *thread, enum thread_file file, char *text,
                     size_t room)
{
    if (thread->descriptors[file] >= 0)
        return read_text(thread->descriptors[file], text, room);
    int descriptor = open(path_of(thread, file).text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_read = read_text(descriptor, text, room);
    int error = errno;
    close(descriptor);
    errno = error;
    return is_read;
}

bool watch_read_counters(const struct watched_thread *thread, struct counters *counters)
{
    char text[96], *rest;
    if (!watch_read_file(thread, FILE_OF_COUNTERS, text, sizeof text))
        return false;
    counters->run_ns = strtoull(text, &rest, 10);
    counters->delay_ns = strtoull(rest, &rest, 10);
    counters->slices = strtoull(rest, NULL, 10);
    return true;
}

bool watch_is_ready(const struct watched_thread *thread)
{
    char text[16];
    return watch_read_file(thread, FILE_OF_WAIT, text, sizeof text) && text[0] == 'r';
}

int watch_read_processor(struct watch *watch, struct watched_thread *thread)
{
    enum { FIELDS_FROM_NAME = 37 };
    char text[1024];
    watch_keep_open(watch, thread, FILE_OF_STATE);
    const char *field =
        watch_read_file(thread, FILE_OF_STATE, text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int i = 0; i < FIELDS_FROM_NAME && field; i++)
        field = strchr(field + 1, ' ');
    return field ? (int)strtol(field, NULL, 10) : -1;
}

/* The first figure has milliseconds, and six decimals. */
uint64_t watch_read_last_run(struct watch *watch, struct watched_thread *thread)
{
    char text[256], *rest;
    watch_keep_open(watch, thread, FILE_OF_SCHEDULING);
    if (!watch_read_file(thread, FILE_OF_SCHEDULING, text, sizeof text))
        return 0;
    const char *line = proc_line_after(text, "\nse.exec_start");
    uint64_t ms = strtoull(line + strspn(line, " :"), &rest, 10);
    return *rest == '.' ? ms * NS_PER_MS + strtoull(rest + 1, NULL, 10) : 0;
}

static bool is_alive(const struct proc_stat *stat)
{
    return stat->state != 'Z' && stat->state != 'X';
}

bool watch_read_name(struct watch *watch, struct watched_thread *thread)
{
    struct proc_stat stat;
    struct seen_thread *seen = samples_thread(watch->source.samples, thread->ledger.thread);
    thread->named_ns = now_ns();
    if (!proc_read_thread(thread->process->pid, thread->id, &stat))
        return false;
    snprintf(seen->name, sizeof seen->name, "%s", stat.name);
    seen->letter = stat.state;
    return is_alive(&stat);
}

static void add_listed(struct watch *watch, struct watched_process *process, pid_t id, bool is_new)
{
    struct counters counters;
    struct proc_stat stat;
    const struct watched_thread *known = watch_find_thread(watch, id);
    if ((known && !known->has_ended) || !proc_read_thread(process->pid, id, &stat) ||
        !is_alive(&stat) ||
        (known && id != process->pid && known->process == process &&
         now_ns() < known->ledger.counted_ns + NS_PER_S) ||
        !watch_read_counters(
            &(struct watched_thread){.id = id, .process = process, .descriptors = {-1}}, &counters))
        return;
    is_new &= !known || known->process != process;
    uint64_t now = now_ns(), start_ns = less(now, is_new ? counters.run_ns + counters.delay_ns : 0);
    struct watched_thread *thread = watch_add_thread(
        watch, process, id, start_ns > process->listed_ns ? start_ns : process->listed_ns);
    if (!thread)
        return;
    uint64_t period_ns = watch->source.samples->period_ns;
    uint64_t gap_ns = less(watch->look_ns, process->listed_ns);
    thread->youth =
        (struct youth){is_new, .listing_gap_ns = gap_ns > watch->source.round_gap_ns + period_ns
                                                     ? gap_ns
                                                     : watch->source.round_gap_ns};
    thread->named_ns = now;
    if (!is_new)
        thread->ledger.counters = counters;
    struct seen_thread *seen = samples_thread(watch->source.samples, thread->ledger.thread);
    snprintf(seen->name, sizeof seen->name, "%s", stat.name);
    seen->letter = stat.state;
}

static uint64_t count_links(const struct watched_process *process)
{
    struct stat status;
    int error = process->descriptor >= 0 ? fstat(process->descriptor, &status)
                                         : stat(proc_path(process->pid, "task").text, &status);
    return error ? 0 : status.st_nlink;
}

static void list_threads(struct watch *watch, struct watched_process *process, bool are_new)
{
    struct buffer ids = {0};
    uint64_t start_ns = now_ns(), cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    proc_list_threads(process->pid, &ids);
    process->next_listing_ns =
        start_ns +
        LISTING_PARTS * less(read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_ns, SHORT_LISTING_NS);
    for (size_t i = 0; i < id_count(&ids); i++)
        add_listed(watch, process, ids_in(&ids)[i], are_new);
    /* The folder has two links of its own, and keeps that of the first thread to the end. */
    const struct watched_thread *first = watch_find_thread(watch, process->pid);
    process->listed_links = 2 + (uint64_t)process->live_threads + (!first || first->has_ended);
    process->listed_ns = start_ns;
    buffer_deinit(&ids);
}

static void add_children(struct watch *watch, const struct watched_thread *thread, bool are_new);

static void add_family(struct watch *watch, struct watched_process *process, bool is_new)
{
    size_t first = POINTER_COUNT(watch->threads);
    list_threads(watch, process, is_new);
    size_t end = POINTER_COUNT(watch->threads);
    if (end > first)
        process->space.task = POINTERS_IN(watched_thread, watch->threads)[first]->id;
    if (!is_new)
        process_space_read_all(&process->space);
    for (size_t i = first; i < end && !is_new; i++)
        add_children(watch, POINTERS_IN(watched_thread, watch->threads)[i], false);
}

static bool is_running(pid_t pid, struct proc_stat *stat)
{
    return proc_read_process(pid, stat) && (is_alive(stat) || stat->thread_count > 1);
}

/* A new child may be brief, so nothing that takes long comes before its first sample. */
static void add_new_child(struct watch *watch, const struct watched_process *parent, pid_t pid)
{
    if (!is_running(pid, &(struct proc_stat){0}))
        return;
    struct watched_process *child =
        watch_add_child(watch, parent, pid, less(watch->look_ns, watch->source.round_gap_ns));
    if (!child)
        return;
    child->has_new_program = true;
    add_family(watch, child, true);
}

static void add_children(struct watch *watch, const struct watched_thread *thread, bool are_new)
{
    struct buffer list = {0};
    if (!watch->plan.with_children)
        return;
    char name[48];
    snprintf(name, sizeof name, "task/%d/children", thread->id);
    proc_read(thread->process->pid, name, &list);
    char *rest = (char *)terminated(&list);
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10));) {
        const struct watched_thread *known = watch_find_thread(watch, child);
        if (child == getpid() || child == getppid() || (known && !known->process->has_ended))
            continue;
        if (are_new && !known)
            add_new_child(watch, thread->process, child);
        else
            watch_add_running(watch, child);
    }
    buffer_deinit(&list);
}

void watch_find_children(struct watch *watch, struct watched_thread *thread)
{
    char start[1024];
    if (!watch->plan.with_children)
        return;
    watch_keep_open(watch, thread, FILE_OF_CHILDREN);
    if (!watch_read_file(thread, FILE_OF_CHILDREN, start, sizeof start))
        return;
    uint64_t digest = strlen(start) < sizeof start - 1 ? chunk_hash(span_of_text(start)) : 0;
    if (!digest || digest != thread->children_digest)
        add_children(watch, thread, true);
    thread->children_digest = digest;
}

void watch_add_running(struct watch *watch, pid_t pid)
{
    struct proc_stat stat;
    if (!is_running(pid, &stat))
        return;
    struct watched_process *process = watch_add_process(watch, pid, stat.parent, now_ns());
    if (process)
        add_family(watch, process, false);
}

static void end_process(struct watch *watch, struct watched_process *process)
{
    process->has_ended = true;
    samples_process(watch->source.samples, process->space.process)->end_ns = now_ns();
    process_space_open_jit_map(&process->space);
    close_kept(watch, &process->descriptor);
}

/* A thread that ends may hide one that begins, so that is a reason for a listing too. */
void watch_find_threads(struct watch *watch)
{
    struct watched_process **live = POINTERS_IN(watched_process, watch->live_processes);
    size_t kept = 0;
    for (size_t i = 0; i < POINTER_COUNT(watch->live_processes); i++) {
        struct watched_process *process = live[i];
        uint64_t now = now_ns();
        if (process->live_threads && count_links(process) == process->listed_links)
            process->listed_ns = now;
        else if (!process->live_threads || now >= process->next_listing_ns)
            list_threads(watch, process, true);
        if (process->live_threads)
            live[kept++] = process;
        else
            end_process(watch, process);
    }
    watch->live_processes.bytes = kept * sizeof(void *);
}

void watch_close_ledger(struct watch *watch, struct watched_thread *thread, uint64_t end_ns)
{
    struct ledger *ledger = &thread->ledger;
    if (thread->is_blocked)
        ledger_stay_blocked(ledger, end_ns);
    else if (thread->events_owner > 0)
        ledger->owed_ns[STATE_IN_KERNEL] += (int64_t)less(end_ns, ledger->counted_ns);
    if (thread->youth.is_young) {
        bool needs_clock = !watch->has_events && thread->id != thread->process->pid;
        brief_settle(&watch->missed, needs_clock ? &thread->process->time : NULL, ledger,
                     &thread->youth);
        turns_hurry(&watch->turns);
    } else {
        ledger_settle(ledger);
    }
    memset(ledger->owed_ns, 0, sizeof ledger->owed_ns);
    thread->youth.is_young = false;
    ledger->counted_ns = end_ns;
    thread->is_blocked = false;
    thread->events_owner = -1;
}

void watch_end_thread(struct watch *watch, struct watched_thread *thread, uint64_t end_ns)
{
    if (thread->has_ended)
        return;
    watch_close_ledger(watch, thread, end_ns);
    thread->has_ended = samples_thread(watch->source.samples, thread->ledger.thread)->has_ended =
        true;
    thread->process->live_threads--;
    thread->process->listed_links = 0;
    close_files(watch, thread);
}

struct span watch_copy_stack(struct watch *watch, struct watched_thread *thread, uint64_t sp)
{
    uint64_t bytes = thread->stack_end > sp ? thread->stack_end - sp : FIRST_COPY_BYTES;
    bytes = bytes < MOST_COPY_BYTES ? bytes : MOST_COPY_BYTES;
    void *room = buffer_reserve(&watch->copy, bytes);
    watch->source.samples->failed |= !room;
    thread->process->space.task = thread->id;
    return (struct span){room,
                         room ? process_space_read(&thread->process->space, sp, room, bytes) : 0};
}

uint32_t watch_walk(struct watch *watch, struct watched_thread *thread,
                    const struct registers *registers, struct span copy, uint32_t innermost)
{
    struct walk *walk = &watch->walk;
    struct watched_process *process = thread->process;
    process->space.task = thread->id;
    if (process->has_new_program)
        process->has_new_program = !process_space_describe(&process->space);
    struct registers own = *registers;
    size_t detour_bytes = system_call_leave_detour(thread->id, &own.pc, copy);
    own.values[own.machine->sp] += detour_bytes;
    walk_begin(walk, &process->space, &own,
               detour_bytes ? span_slice(copy, detour_bytes, copy.bytes - detour_bytes) : copy);
    if (innermost)
        walk_add_frame(walk, innermost);
    bool is_whole = stack_walk(walk);
    thread->stack_end = is_whole ? walk_sp(walk) + ROOT_FRAME_BYTES : 0;
    watch->source.samples->failed |= walk->frames.failed || walk->late.failed;
    return samples_stack(watch->source.samples, (void *)walk->frames.data,
                         walk->frames.bytes / sizeof(uint32_t), is_whole);
}

uint64_t watch_digest(const struct watched_thread *thread, uint64_t sp, struct span copy)
{
    struct span used = span_slice(copy, 0, less(thread->stack_end, sp + ROOT_FRAME_BYTES));
    return used.bytes ? chunk_hash(used) + sp : 0;
}

void watch_forget_all(struct watch *watch)
{
    for (size_t i = 0; i < POINTER_COUNT(watch->threads); i++) {
        struct watched_thread *thread = POINTERS_IN(watched_thread, watch->threads)[i];
        if (thread)
            close_files(watch, thread);
        free(thread);
    }
    for (size_t i = 0; i < POINTER_COUNT(watch->processes); i++) {
        struct watched_process *process = POINTERS_IN(watched_process, watch->processes)[i];
        if (process) {
            close_kept(watch, &process->descriptor);
            process_space_deinit(&process->space);
        }
        free(process);
    }
    buffer_deinit(&watch->threads);
    buffer_deinit(&watch->processes);
    buffer_deinit(&watch->live_processes);
    keyed_table_deinit(&watch->threads_by_id);
}
