/* Adds the threads of a trace to the profile, with what their events and their totals add up to,
 * and then the process that they belong to. */
#include "tools/analysis/base/growth.h"
#include "tools/analysis/merge/trace_merge.h"

uint32_t merge_last_node(const struct trace_merge *merge, const struct thread_tally *thread)
{
    const struct loaded_trace *trace = merge->trace;
    const struct replay_run *run = &thread->last_run;
    bool is_gone = trace->file.totals.exist &&
                   trace_file_has_ended_thread(&trace->file, run->thread, thread->last_chunk);
    return thread->stands_in_window && !is_gone && merge->tally->tree.details[run->node].depth &&
                   filter_takes(&trace->filter, run->thread, run->labels)
               ? run->node
               : PATH_EMPTY;
}

bool merge_list_thread(struct trace_merge *merge, struct profile_thread thread)
{
    struct profile *profile = merge->merger->profile;
    struct profile_thread *threads =
        with_room_for_one(profile->threads, profile->thread_count, sizeof *threads);
    if (!threads)
        return false;
    profile->threads = threads;
    thread.process = (uint32_t)profile->process_count;
    threads[profile->thread_count++] = thread;
    merge->process.thread_count++;
    return merge->process.is_sampled ||
           path_table_mark_open(&merge->merger->paths, thread.last_path);
}

void merge_pool_threads(struct trace_merge *merge)
{
    struct profile *profile = merge->merger->profile;
    struct profile_process *process = &merge->process;
    if (!process->is_summary || !merge->trace->filter.cuts_labels || !process->thread_count)
        return;
    struct profile_thread *threads = &profile->threads[process->first_thread];
    struct profile_thread pool = {.process = threads->process,
                                  .id = threads->id,
                                  .name = "(all threads)",
                                  .totals = process->totals,
                                  .last_path = PATH_EMPTY};
    for (uint32_t i = 0; i < process->thread_count; i++)
        pool.members += threads[i].members;
    threads[0] = pool;
    process->thread_count = pool.totals.calls || pool.totals.raw_ns;
    profile->thread_count = process->first_thread + process->thread_count;
}

static void add_counters(struct profile_process *process, const struct thread_record *record)
{
    process->repairs += record->repairs;
    process->stray_exits += record->stray_exits;
    process->switches += record->switches;
    process->guesses += record->guesses;
}

struct profile_totals merge_totals_of_thread(const struct trace_merge *merge, uint64_t id)
{
    const struct totals *all_summed = &merge->trace->file.totals;
    const struct thread_tally *found = keyed_table_find(&merge->tally->threads, KEY_OF_ID(id));
    const struct thread_totals_record *summed =
        keyed_table_find(&all_summed->threads, KEY_OF_ID(id));
    struct replay_totals events = found ? found->totals : (struct replay_totals){0};
    struct times times = net_time_of_thread(&merge->paid, &events);
    struct profile_totals totals = totals_of(events.calls, events.untimed_calls, &times);
    if (summed) {
        times = summed->times;
        totals_complete_margins(all_summed, &times.margins);
        add_totals(&totals, totals_of(summed->calls, summed->untimed_calls, &times));
    }
    return totals;
}

struct replay_totals merge_sum_of_events(const struct trace_merge *merge)
{
    struct replay_totals sum = {0};
    for (size_t i = 0; i < merge->tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&merge->tally->threads, i);
        replay_totals_add(&sum, &thread->totals);
    }
    return sum;
}

static bool add_thread(struct trace_merge *merge, const struct thread_record *record)
{
    const struct loaded_trace *trace = merge->trace;
    const struct thread_tally *found =
        keyed_table_find(&merge->tally->threads, KEY_OF_ID(record->id));
    const struct thread_totals_record *summed =
        keyed_table_find(&trace->file.totals.threads, KEY_OF_ID(record->id));
    struct thread_tally tally = found ? *found : (struct thread_tally){.last_chunk = UINT64_MAX};
    struct profile_thread thread = {
        .id = (uint32_t)record->id,
        .os_id = record->os_id,
        .name = record->name.data,
        .totals = merge_totals_of_thread(merge, record->id),
        .cpu_ns = record->cpu_ns,
        .untraced = record->flags & THREAD_UNTRACED && !found && !(summed && summed->calls),
        .ended = tally.last_run.end_ticks < trace->filter.to_ticks &&
                 trace_file_has_ended_thread(&trace->file, (uint32_t)record->id, tally.last_chunk),
        .members = summed && summed->members ? summed->members : 1,
        .last_path = merge->last_rows[merge_last_node(merge, &tally)],
    };
    merge_short_waits_of_thread(merge, record, &thread.totals);
    outside_measure(&merge->outside, record, &thread);
    add_counters(&merge->process, record);
    bool has_nothing = !thread.totals.calls && !thread.totals.raw_ns && !thread.outside.raw_ns &&
                       thread.last_path == PATH_EMPTY;
    bool is_optional = trace->filter.is_from_selection || record->id == POOL_THREAD_ID;
    if (!is_optional || !has_nothing)
        return merge_list_thread(merge, thread);
    merge->process.unlisted_threads += thread.untraced ? 0 : thread.members;
    return true;
}

static int compare_threads(const void *a, const void *b)
{
    uint32_t first = ((const struct profile_thread *)a)->id;
    uint32_t second = ((const struct profile_thread *)b)->id;
    return (first > second) - (first < second);
}

/* The times of paths and of threads are rounded separately. The busiest thread takes the few
 * nanoseconds by which their sums differ, so that all views have the same total. */
static void even_out_rounding(const struct profile_process *process, struct profile_thread *threads,
                              uint64_t path_count)
{
    struct profile_totals *busiest = &threads[0].totals;
    struct profile_totals excess = process->totals;
    for (uint32_t i = 0; i < process->thread_count; i++) {
        struct profile_totals *totals = &threads[i].totals;
        busiest = totals->net_ns > busiest->net_ns ? totals : busiest;
        excess.raw_ns -= totals->raw_ns;
        excess.net_ns -= totals->net_ns;
        excess.waiting_ns -= totals->waiting_ns;
        wait_parts_subtract(&excess.waiting_parts, totals->waiting_parts);
    }
    uint64_t rounding_ns = 2 * (path_count + process->thread_count);
    bool is_rounding = excess.net_ns <= rounding_ns || -excess.net_ns <= rounding_ns;
    struct profile_totals evened = *busiest;
    evened.raw_ns += excess.raw_ns;
    evened.net_ns += is_rounding ? excess.net_ns : 0;
    evened.waiting_ns += excess.waiting_ns;
    wait_parts_add(&evened.waiting_parts, excess.waiting_parts);
    /* A part that the thread has none of cannot give up nanoseconds, so the other part does. */
    struct wait_parts *parts = &evened.waiting_parts;
    if ((int64_t)parts->blocked < 0)
        *parts = (struct wait_parts){0, parts->blocked + parts->preempted, parts->kernel};
    else if ((int64_t)parts->preempted < 0)
        *parts = (struct wait_parts){parts->blocked + parts->preempted, 0, parts->kernel};
    if (!wait_parts_fit(*parts, evened.waiting_ns))
        *parts = (struct wait_parts){0};
    if (evened.waiting_ns <= evened.net_ns && evened.net_ns <= evened.raw_ns &&
        evened.raw_ns <= process->totals.raw_ns)
        *busiest = evened;
}

static bool ensure_record(struct catalog *catalog, uint64_t id)
{
    return keyed_table_find(&catalog->threads, KEY_OF_ID(id)) ||
           catalog_add(catalog, CHUNK_THREADS, &(struct thread_record){.id = id}) == DECODER_OK;
}

bool merge_threads(struct trace_merge *merge)
{
    struct loaded_trace *trace = merge->trace;
    struct catalog *catalog = &trace->file.catalog;
    const struct totals *totals = &trace->file.totals;
    struct profile_process *process = &merge->process;
    for (size_t i = 0; i < merge->tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&merge->tally->threads, i);
        if (!ensure_record(catalog, thread->last_run.thread))
            return false;
    }
    for (size_t i = 0; i < totals->threads.count; i++) {
        const struct thread_totals_record *summed = keyed_table_item(&totals->threads, i);
        if (!ensure_record(catalog, summed->id))
            return false;
    }
    struct replay_totals sum = merge_sum_of_events(merge);
    process->hook_ns = timing_hook_ns(&merge->paid, &sum) + totals->process.hook_ns;
    process->stall_ns = timing_ns(&trace->timing, sum.stall_ticks) + totals->process.stall_ns;

    bool ok = true;
    for (size_t i = 0; ok && i < catalog->threads.count; i++)
        ok = add_thread(merge, keyed_table_item(&catalog->threads, i));
    if (ok && process->thread_count) {
        struct profile_thread *threads = merge->merger->profile->threads + process->first_thread;
        qsort(threads, process->thread_count, sizeof *threads, compare_threads);
        even_out_rounding(process, threads, merge->tally->sums.index.count + totals->path_count);
        outside_settle(process, threads);
    }
    return ok;
}

bool merge_list_process(struct trace_merge *merge)
{
    struct profile *profile = merge->merger->profile;
    const struct profile_process *process = &merge->process;
    for (size_t i = 0; i < merge->shares.count; i++) {
        struct label_share *share = keyed_table_item(&merge->shares, i);
        share->process = (uint32_t)profile->process_count;
        buffer_put(&profile->load_state->shares, share, sizeof *share);
    }
    struct profile_process *processes =
        with_room_for_one(profile->processes, profile->process_count, sizeof *processes);
    if (!processes)
        return false;
    profile->processes = processes;
    processes[profile->process_count++] = *process;
    profile->ended = process->ended > profile->ended ? process->ended : profile->ended;
    profile->complete &= process->complete;
    profile->lost_events_known &= process->lost_events_known;
    profile->lost_events += process->lost_events;
    profile->is_sampled |= process->is_sampled;
    profile->doubt_ns += process->doubt_ns;
    if (profile->sample_ns < process->sample_ns)
        profile->sample_ns = process->sample_ns;
    return !profile->load_state->shares.failed;
}
