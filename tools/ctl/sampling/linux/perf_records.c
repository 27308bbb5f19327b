#include "tools/ctl/sampling/linux/perf_records.h"

#include <stdio.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "tools/platform/clock.h"

static pid_t take_id(struct cursor *body)
{
    return (pid_t)cursor_fixed(body, 4);
}

/* Most records begin with a pid and a thread's id. */
static struct watched_thread *take_thread(const struct watch *watch, struct cursor *body)
{
    pid_t pid = take_id(body);
    struct watched_thread *thread = watch_find_thread(watch, take_id(body));
    return thread && thread->process->pid == pid ? thread : NULL;
}

static uint32_t take_stack(struct watch *watch, struct watched_thread *thread, struct cursor *body)
{
    uint64_t values[REGISTER_COUNT + 1], abi = cursor_fixed(body, 8);
    struct registers registers;
    size_t bytes = sizeof *values * (size_t)__builtin_popcountll(MACHINE_PERF_REGISTERS);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE ||
        !span_copy_out(values, cursor_take(body, bytes), 0, bytes) ||
        !machine_read_perf(abi == PERF_SAMPLE_REGS_ABI_32, values, &registers))
        return samples_stack(watch->source.samples, NULL, 0, false);
    struct span room = cursor_take(body, cursor_fixed(body, 8));
    return watch_walk(watch, thread, &registers, span_slice(room, 0, cursor_fixed(body, 8)), 0);
}

/* A thread may have both inherited events and events of its own. Only one kind counts. */
static void take_sample(struct watch *watch, const struct perf_record *record, struct cursor body)
{
    struct watched_thread *thread = take_thread(watch, &body);
    if (!thread || !record->owner || record->ns < watch->start_ns)
        return;
    if (thread->events_owner <= 0)
        thread->events_owner = record->owner;
    if (thread->events_owner != record->owner)
        return;
    if (thread->is_blocked && record->ns > thread->ledger.counted_ns) {
        ledger_stay_blocked(&thread->ledger, less(record->ns, watch->events.period_ns));
        thread->is_blocked = false;
        watch->source.samples->failed |= !rota_wake(&watch->rota, thread->ledger.thread);
    }
    /* All threads get these samples at the same ages, so for a young one they only take the place
     * of rounds that were missed. */
    if (thread->youth.is_young && watch->can_stop &&
        watch->look_ns < record->ns + 2 * watch->events.period_ns)
        return;
    cursor_take(&body, 2 * sizeof(uint64_t));
    bool is_in_kernel =
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    enum thread_state state = is_in_kernel ? STATE_IN_KERNEL : STATE_RUNNING;
    uint32_t stack = take_stack(watch, thread, &body);
    if (thread->youth.is_young)
        brief_see(&watch->missed, &thread->ledger, &thread->youth, stack, state);
    else
        ledger_see_event(&thread->ledger, stack, state, watch->events.period_ns);
}

/* The first file that a process maps after an exec is its program. */
static void take_mapping(struct watch *watch, struct cursor body)
{
    struct watched_thread *thread = take_thread(watch, &body);
    struct reported_mapping mapping = {.start = cursor_fixed(&body, 8)};
    mapping.end = mapping.start + cursor_fixed(&body, 8);
    mapping.file_offset = cursor_fixed(&body, 8);
    cursor_take(&body, 8);
    mapping.inode = cursor_fixed(&body, 8);
    cursor_take(&body, 16);
    mapping.path = (const char *)body.at;
    if (!thread || body.failed)
        return;
    struct process_space *space = &thread->process->space;
    space->task = thread->id;
    if (thread->process->has_new_program && !space->mappings.bytes)
        samples_describe_process(watch->source.samples, space->process, span_of_text(mapping.path),
                                 span_of_text(mapping.path));
    process_space_add(space, &mapping);
}

static void take_name(struct watch *watch, const struct perf_record *record, struct cursor body)
{
    struct watched_thread *thread = take_thread(watch, &body);
    if (!thread)
        return;
    struct seen_thread *seen = samples_thread(watch->source.samples, thread->ledger.thread);
    snprintf(seen->name, sizeof seen->name, "%s", (const char *)body.at);
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        thread->process->space.mappings.bytes = 0;
        java_walker_deinit(&thread->process->space.java);
        thread->process->has_new_program = true;
    }
}

static void take_birth(struct watch *watch, const struct perf_record *record, struct cursor body)
{
    pid_t pid = take_id(&body), parent_pid = take_id(&body), id = take_id(&body);
    const struct watched_thread *parent = watch_find_thread(watch, take_id(&body));
    struct watched_thread *thread = watch_find_thread(watch, id);
    if (!parent || (pid != parent_pid && !watch->plan.with_children))
        return;
    if (!thread || (thread->has_ended && thread->ledger.counted_ns < record->ns)) {
        uint64_t start_ns = record->ns > watch->start_ns ? record->ns : watch->start_ns;
        struct watched_process *process =
            pid == parent_pid ? parent->process
                              : watch_add_child(watch, parent->process, pid, start_ns);
        thread = process ? watch_add_thread(watch, process, id, start_ns) : NULL;
        if (!thread)
            return;
        struct seen_thread *seen = samples_thread(watch->source.samples, thread->ledger.thread);
        memcpy(seen->name, samples_thread(watch->source.samples, parent->ledger.thread)->name,
               sizeof seen->name);
        thread->named_ns = start_ns;
        thread->youth.is_young = true;
    }
    if (thread->events_owner <= 0)
        thread->events_owner = record->owner;
}

/* A process's first thread may go on without its events: as another thread that has called exec,
 * or in a program with more privileges. */
static void take_end(struct watch *watch, const struct perf_record *record, struct cursor body)
{
    pid_t pid = take_id(&body);
    take_id(&body);
    struct watched_thread *thread = watch_find_thread(watch, take_id(&body));
    if (!thread || thread->process->pid != pid || thread->has_ended)
        return;
    /* A young thread's running time follows, so the next look closes its ledger. */
    if (thread->youth.is_young)
        thread->youth.end_ns = record->ns;
    else if (thread->id == pid)
        watch_close_ledger(watch, thread, record->ns);
    else
        watch_end_thread(watch, thread, record->ns);
    watch->source.samples->failed |= !rota_wake(&watch->rota, thread->ledger.thread);
}

/* An inherited event tells its count when its thread ends, once for each processor. */
static void take_count(struct watch *watch, const struct perf_record *record, struct cursor body)
{
    struct watched_thread *thread = take_thread(watch, &body);
    if (thread && thread->events_owner == record->owner)
        thread->youth.run_ns += cursor_fixed(&body, 8);
}

static void take_switch(struct watch *watch, const struct perf_record *record)
{
    struct watched_thread *thread = watch_find_thread(watch, record->thread);
    if (thread)
        thread->off_since_ns = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT ? record->ns : 0;
}

static void distrust_mappings(struct watch *watch)
{
    for (size_t i = 0; i < POINTER_COUNT(watch->live_processes); i++)
        process_space_read_all(&POINTERS_IN(watched_process, watch->live_processes)[i]->space);
}

static void take_record(void *context, const struct perf_record *record)
{
    struct watch *watch = context;
    struct cursor body = cursor_over(record->body);
    if (watch->source.samples->failed)
        return;
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        take_sample(watch, record, body);
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(watch, body);
        break;
    case PERF_RECORD_COMM:
        take_name(watch, record, body);
        break;
    case PERF_RECORD_FORK:
        take_birth(watch, record, body);
        break;
    case PERF_RECORD_EXIT:
        take_end(watch, record, body);
        break;
    case PERF_RECORD_READ:
        take_count(watch, record, body);
        break;
    case PERF_RECORD_SWITCH:
        take_switch(watch, record);
        break;
    case PERF_RECORD_LOST:
        if (record->ns > watch->start_ns + 4 * watch->source.samples->period_ns + NS_PER_S / 20)
            samples_note(watch->source.samples,
                         "the sampler fell behind and lost samples, whose time went to later ones");
        distrust_mappings(watch);
        break;
    default:
        break;
    }
}

void perf_records_take(struct watch *watch)
{
    if (watch->has_events)
        perf_events_drain(&watch->events, take_record, watch);
}
