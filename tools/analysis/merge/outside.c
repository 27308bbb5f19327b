#include "tools/analysis/merge/outside.h"

#include "core/base/arithmetic.h"

/* Ending a thread takes the system some time after the thread's last reading, so that time is in
 * the pool. Each thread that has ended gets back up to this much. */
enum { MOST_ENDING_NS = 100000 };

/* A thread's nearest readings on both sides of a moment. One that is missing is all zero. */
struct edge {
    struct time_reading before, after;
};

struct edges {
    struct edge from, to;
};

static void narrow(struct edge *edge, uint64_t ticks, struct time_reading reading)
{
    if (reading.ticks <= ticks && reading.ticks > edge->before.ticks)
        edge->before = reading;
    if (reading.ticks > ticks && (!edge->after.ticks || reading.ticks < edge->after.ticks))
        edge->after = reading;
}

static bool find_edges(struct outside *outside)
{
    const struct buffer *list = &outside->trace->file.catalog.readings;
    const struct time_reading *readings = (const void *)list->data;
    for (size_t i = 0; i < list->bytes / sizeof *readings; i++) {
        struct edges *edges = keyed_table_put(&outside->edges, KEY_OF_ID(readings[i].thread));
        if (!edges)
            return false;
        narrow(&edges->from, outside->from_ticks, readings[i]);
        narrow(&edges->to, outside->to_ticks, readings[i]);
    }
    return true;
}

/* Returns the most that a thread's time can have been at a moment, or the least. Between readings,
 * a thread may have run early or late. The pool has no calls to be confused with, so its time is
 * spread evenly. */
static uint64_t time_at(const struct outside *outside, struct edge edge, uint64_t ticks,
                        bool is_most)
{
    const struct loaded_trace *trace = outside->trace;
    struct time_reading before = edge.before, after = edge.after;
    if (!after.ticks)
        return before.ns;
    if (!before.ticks && trace->file.catalog.excerpt.from_ticks)
        return after.ns;
    before.ticks = before.ticks ? before.ticks : trace->file.catalog.first_clock.ticks;
    uint64_t step_ns = less(after.ns, before.ns);
    if (after.thread == POOL_THREAD_ID)
        return before.ns + part_of(step_ns, less(ticks, before.ticks), after.ticks - before.ticks);
    uint64_t since_ns = timing_ns(&trace->timing, less(ticks, before.ticks));
    uint64_t until_ns = timing_ns(&trace->timing, after.ticks - ticks);
    return before.ns + (is_most ? step_ns - less(step_ns, since_ns) : less(step_ns, until_ns));
}

static uint64_t accounted_ns(const struct outside *outside, const struct thread_record *record)
{
    const struct edges *edges = keyed_table_find(&outside->edges, KEY_OF_ID(record->id));
    if (!outside->is_cut || !edges)
        return outside->is_cut ? 0 : record->accounted_ns;
    return less(time_at(outside, edges->to, outside->to_ticks, false),
                time_at(outside, edges->from, outside->from_ticks, true));
}

static uint64_t ended_threads(const struct trace_file *file, const struct thread_record *record)
{
    const struct thread_totals_record *summed =
        keyed_table_find(&file->totals.threads, KEY_OF_ID(record->id));
    if ((record->flags & (THREAD_ENDED | THREAD_UNTRACED)) != THREAD_ENDED)
        return 0;
    return summed && summed->members ? summed->members : 1;
}

/* Threads tell their parts of the pool only for the whole run. */
static void divide_pool(struct outside *outside)
{
    const struct trace_file *file = &outside->trace->file;
    const struct keyed_table *threads = &file->catalog.threads;
    uint64_t ended = 0;
    for (size_t i = 0; !outside->is_cut && i < threads->count; i++) {
        const struct thread_record *record = keyed_table_item(threads, i);
        outside->claimed_ns += record->pooled_ns;
        ended += ended_threads(file, record);
    }
    const struct thread_record *pool = keyed_table_find(threads, KEY_OF_ID(POOL_THREAD_ID));
    outside->pool_ns = pool ? accounted_ns(outside, pool) : outside->claimed_ns;
    uint64_t each_ns = ended ? less(outside->pool_ns, outside->claimed_ns) / ended : 0;
    outside->ending_ns = each_ns < MOST_ENDING_NS ? each_ns : MOST_ENDING_NS;
    outside->claimed_ns += ended * outside->ending_ns;
}

bool outside_init(struct outside *outside, const struct loaded_trace *trace)
{
    const struct catalog *catalog = &trace->file.catalog;
    const struct filter *filter = &trace->filter;
    uint64_t first_ticks = catalog->excerpt.from_ticks;
    *outside = (struct outside){
        .trace = trace,
        /* The time of lost calls would pass for time outside calls. CPU time has no labels. */
        .is_known = trace->ending.lost_events == catalog->excerpt.earlier_events &&
                    !trace->file.scanner.extents && !filter->cuts_labels &&
                    trace->timing.span_ticks,
        .from_ticks = filter->from_ticks > first_ticks ? filter->from_ticks : first_ticks,
        .to_ticks = filter->to_ticks,
        .edges = KEYED_TABLE_OF(struct edges),
    };
    outside->is_cut = outside->from_ticks || outside->to_ticks != UINT64_MAX;
    if (!find_edges(outside))
        return false;
    divide_pool(outside);
    return true;
}

void outside_deinit(struct outside *outside)
{
    keyed_table_deinit(&outside->edges);
}

void outside_measure(struct outside *outside, const struct thread_record *record,
                     struct profile_thread *thread)
{
    if (!outside->is_known || !filter_takes(&outside->trace->filter, thread->id, 0))
        return;
    if (record->id == POOL_THREAD_ID) {
        uint64_t rest_ns = less(outside->pool_ns, outside->claimed_ns);
        thread->cpu_ns = thread->outside.raw_ns = rest_ns < LEAST_OUTSIDE_NS ? 0 : rest_ns;
        return;
    }
    uint64_t own_ns = accounted_ns(outside, record);
    uint64_t in_calls_ns = less(thread->totals.raw_ns, thread->totals.waiting_ns);
    uint64_t ending_ns = outside->ending_ns * ended_threads(&outside->trace->file, record);
    uint64_t pooled_ns = outside->is_cut ? 0 : record->pooled_ns + ending_ns;
    thread->cpu_ns += ending_ns;
    thread->outside.raw_ns =
        less(own_ns, in_calls_ns) + part_of(pooled_ns, outside->pool_ns, outside->claimed_ns);
    /* A reading may be late by a long stall, but a window has only the time that calls leave. */
    if (outside->to_ticks != UINT64_MAX) {
        uint64_t window_ns =
            timing_ns(&outside->trace->timing, less(outside->to_ticks, outside->from_ticks));
        uint64_t left_ns = less(window_ns, thread->totals.raw_ns);
        thread->outside.raw_ns =
            thread->outside.raw_ns < left_ns ? thread->outside.raw_ns : left_ns;
    }
}

/* Only a reading from the very end can show that. Accounted time has the waiting in stalls, and so
 * may be more than the CPU time. */
uint64_t outside_excess_ns(const struct outside *outside, const struct thread_record *record,
                           uint64_t running_ns)
{
    bool is_read = outside->is_known && !outside->is_cut && record->accounted_ns &&
                   trace_file_has_end(&outside->trace->file) &&
                   !(outside->trace->file.totals.process.flags & TOTALS_SAMPLED) &&
                   filter_takes(&outside->trace->filter, (uint32_t)record->id, 0);
    bool goes_by_cpu = record->cpu_ns && record->cpu_ns < record->accounted_ns;
    return is_read ? less(running_ns, goes_by_cpu ? record->cpu_ns : record->accounted_ns) : 0;
}

void outside_settle(const struct profile_process *process, struct profile_thread *threads)
{
    uint64_t hooked_raw_ns = 0;
    for (uint32_t i = 0; i < process->thread_count; i++)
        hooked_raw_ns += threads[i].totals.calls ? threads[i].outside.raw_ns : 0;
    /* The outer cost of outermost calls is the only cost that no path has paid. A summary does not
     * tell whose calls those were, so the threads that made calls share it. */
    const struct profile_totals *totals = &process->totals;
    uint64_t cost_ns =
        less(process->hook_ns + process->stall_ns, less(totals->raw_ns, totals->net_ns));
    double doubt = process->outer_cost_ns > process->cost_uncertainty_ns
                       ? process->cost_uncertainty_ns / process->outer_cost_ns
                       : 1;
    for (uint32_t i = 0; i < process->thread_count; i++) {
        struct times *times = &threads[i].outside;
        uint64_t own_ns =
            threads[i].totals.calls ? part_of(cost_ns, times->raw_ns, hooked_raw_ns) : 0;
        own_ns = own_ns < times->raw_ns ? own_ns : times->raw_ns;
        times->net_ns = times->raw_ns - own_ns;
        uint64_t doubt_ns = (uint64_t)(doubt * (double)own_ns);
        times->margins = margins_within((struct margins){doubt_ns, doubt_ns}, times);
    }
}

bool outside_add_path(struct merger *merger)
{
    struct profile *profile = merger->profile;
    struct times sum = {0};
    uint64_t running_ns = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        times_add(&sum, &thread->outside);
        running_ns += less(thread->totals.net_ns, thread->totals.waiting_ns);
    }
    bool has_events = false;
    for (size_t i = 0; i < profile->process_count; i++)
        has_events |= profile->processes[i].events != 0;
    /* A trace without calls stays empty, so that its report can say why it has none. */
    if (!has_events || sum.net_ns < LEAST_OUTSIDE_NS ||
        sum.net_ns < (running_ns + sum.net_ns) / LEAST_OUTSIDE_PARTS)
        return true;

    for (size_t i = 0; i < profile->thread_count; i++) {
        struct profile_thread *thread = &profile->threads[i];
        struct profile_totals more = totals_of(0, 0, &thread->outside);
        add_totals(&thread->totals, more);
        add_totals(&profile->processes[thread->process].totals, more);
        add_totals(&profile->labels[0].totals, more);
    }
    struct function_record zone = {.flags = FUNCTION_ZONE | FUNCTION_OUTSIDE,
                                   .symbol = span_of_text(OUTSIDE_NAME),
                                   .unit = span_of_text(""),
                                   .aliases = span_of_text("")};
    struct profile_path path = {.function = identities_add_zone(&merger->identities, &zone),
                                .inclusive = sum,
                                .exclusive = sum};
    /* This one path must not push a profile over its limit. */
    merger->paths.index.max_paths++;
    return path.function != PROFILE_NONE &&
           path_table_add(&merger->paths, PATH_EMPTY, &path) != PATH_EMPTY;
}
