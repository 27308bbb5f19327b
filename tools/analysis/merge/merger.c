#include "tools/analysis/merge/merger.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/format/job.h"
#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/merge/trace_merge.h"
#include "tools/analysis/model/usage.h"
#include "tools/platform/clock.h"

enum { NOTICEABLE_PARTS = 20 };

bool merger_init(struct merger *merger, struct profile *profile)
{
    merger->profile = profile;
    identities_init(&merger->identities, profile);
    path_table_init(&merger->paths);
    merger->notes_of_ranks = KEYED_TABLE_OF(size_t);
    return identities_add_labels(&merger->identities, span_of_text("")) != PROFILE_NONE;
}

void merger_deinit(struct merger *merger)
{
    identities_deinit(&merger->identities);
    path_table_deinit(&merger->paths);
    keyed_table_deinit(&merger->notes_of_ranks);
}

/* Returns the hooks' mean costs over the trace's events and its totals together. */
static struct timing overall_timing(const struct trace_merge *merge)
{
    const struct process_totals_record *totals = &merge->trace->file.totals.process;
    struct cost_sums costs = merge->tally->costs;
    cost_sums_add(&costs,
                  (struct cost_sums){(double)totals->inner_cost, (double)totals->outer_cost,
                                     (double)totals->untimed_cost, (double)totals->cost_uncertainty,
                                     1},
                  (double)totals->events);
    return timing_with_costs(catalog_timing(&merge->trace->file.catalog), &costs);
}

/* Moves what is left in the tally's tree to its sums. A path on which a thread stands at the end is
 * kept even if no event counted there. */
static bool sum_last_paths(struct trace_merge *merge)
{
    struct tally *tally = merge->tally;
    for (uint32_t i = 0; i < tally->tree.count; i++)
        merge->last_rows[i] = tally->keeps_empty_paths;
    for (size_t i = 0; i < tally->threads.count; i++)
        merge->last_rows[merge_last_node(merge, keyed_table_item(&tally->threads, i))] = true;
    bool ok = (!tally->timer || call_timer_flush(tally->timer)) &&
              path_sums_add(&tally->sums, &tally->tree, tally->timer, merge->last_rows);
    if (tally->timer)
        call_timer_drop_histograms(tally->timer);
    return ok;
}

static bool describe_process(struct trace_merge *merge)
{
    struct profile *profile = merge->merger->profile;
    const struct trace_file *file = &merge->trace->file;
    const struct ending *ending = &merge->trace->ending;
    const struct catalog *catalog = &file->catalog;
    const struct process_record *record = &catalog->process;
    struct timing timing = overall_timing(merge);
    struct profile_process *process = &merge->process;
    *process = (struct profile_process){
        .file = file->name,
        .file_bytes =
            file->scanner.end_offset ? file->scanner.end_offset : file->scanner.read_bytes,
        .program = record->program.data,
        .host = record->host.data,
        .pid = record->pid,
        .parent_pid = record->parent_pid,
        .run_id = record->run_id,
        .trace_id = record->trace_id,
        .clock = record->clock == CLOCK_KIND_OS ? CLOCK_KIND_OS : CLOCK_KIND_TSC,
        .clock_reason = record->clock_reason.data,
        .ticks_per_second = timing.span_ticks ? 1e9 / timing_fractional_ns(&timing, 1) : 0,
        .start_wall_ns = catalog->first_clock.wall_ns,
        .duration_ns = catalog_ns_until(catalog, ending->end_ticks),
        .first_thread = (uint32_t)profile->thread_count,
        .events = ending->events,
        .recovered_events = merge->trace->recovery.events,
        .inner_cost_ns = timing_fractional_ns(&timing, timing.inner_ticks),
        .outer_cost_ns = timing_fractional_ns(&timing, timing.outer_ticks),
        .untimed_cost_ns = timing_fractional_ns(&timing, timing.untimed_ticks),
        .cost_uncertainty_ns = timing_fractional_ns(&timing, timing.uncertainty_ticks),
        .tiny_ns = record->tiny_ns,
        .records = record->records,
        .ended = ending->ended,
        .complete = ending->complete,
        .lost_events_known = ending->lost_events_known,
        .lost_events = ending->lost_events,
        .dropped_events = ending->dropped_events,
        .gaps = ending->gaps,
        .is_summary = trace_file_is_summary(file),
        .has_timeline =
            file->has_timeline || (merge->trace->recovery.events && !trace_file_is_summary(file)),
        .is_sampled = record->sample_ns || file->totals.process.flags & TOTALS_SAMPLED,
        .tells_kernel_time = record->tells_kernel_time,
        .sample_ns = record->sample_ns,
        .doubt_ns = record->doubt_ns,
        .first_event_ns = catalog_ns_until(catalog, catalog->excerpt.from_ticks),
        .excerpt_reason = catalog->excerpt.reason.data,
    };
    process->rank.exists = job_parse_rank(record->rank, &process->rank.number);
    process->rank.count = record->rank_count;
    process->arguments =
        arena_split_joined(profile->arena, record->arguments, &process->argument_count);
    return process->arguments != NULL;
}

/* What one rank says, thousands may say, so only the first two are named. */
static bool add_note(const struct trace_merge *merge, const char *text)
{
    size_t earlier = 0;
    if (merge->process.rank.exists) {
        size_t *ranks = keyed_table_put(&merge->merger->notes_of_ranks, span_of_text(text));
        if (!ranks)
            return false;
        earlier = (*ranks)++;
    }
    return earlier > 1 || profile_warn(merge->merger->profile, "%s%s: %s", merge->trace->file.name,
                                       earlier ? ", and perhaps further ranks" : "", text);
}

static bool add_notes(const struct trace_merge *merge)
{
    const struct keyed_table *notes = &merge->trace->file.catalog.notes;
    bool ok = true;
    for (size_t i = 0; i < notes->count; i++)
        ok &= add_note(merge, *(const char **)keyed_table_item(notes, i));
    return ok;
}

static bool add_warnings(const struct trace_merge *merge, uint64_t guessed_ticks)
{
    struct profile *profile = merge->merger->profile;
    const struct loaded_trace *trace = merge->trace;
    const char *name = trace->file.name;
    bool ok = true;
    if (trace->timing.span_ticks == 0 && merge->tally->sums.index.count > 1)
        ok &= profile_warn(profile, "%s: the clock's rate is missing, so all its times show as 0",
                           name);
    if (merge->process.guesses)
        ok &= profile_warn(profile,
                           "%s: code without unwind tables, or a jump out of an inlined function, "
                           "hid some callers, so paths may be wrong (guessed parents: %" PRIu64 ")",
                           name, merge->process.guesses);
    /* A process may die before the runtime has looked at a thread that has just blocked. */
    uint64_t extended_ns = timing_ns(&trace->timing, guessed_ticks);
    if (!trace_file_has_end(&trace->file) && extended_ns >= NS_PER_MS &&
        extended_ns >= merge->process.totals.net_ns / NOTICEABLE_PARTS)
        ok &= profile_warn(profile,
                           "%s: %" PRIu64 " ms in calls that were open at the end count as "
                           "running, but may have been waiting",
                           name, extended_ns / NS_PER_MS);
    return ok;
}

static bool add_processes(struct trace_merge *merge, uint64_t guessed_ticks)
{
    if (merge->trace->file.combined.processes.bytes)
        return merge_combined(merge);
    if (!merge_threads(merge))
        return false;
    merge_pool_threads(merge);
    merge_threads_of_rank(merge);
    return add_warnings(merge, guessed_ticks) && merge_list_process(merge);
}

bool merger_add(struct merger *merger, struct loaded_trace *trace, struct tally *tally,
                uint64_t guessed_ticks)
{
    /* Where there are many paths, the tree has to make room first. */
    if (tally->sums.index.count > 1 && !tally_spill(tally, &tally->sums))
        return false;
    trace->process = (uint32_t)merger->profile->process_count;
    trace->timing = timing_with_costs(catalog_timing(&trace->file.catalog), &tally->costs);
    struct trace_merge merge = {
        .merger = merger,
        .trace = trace,
        .tally = tally,
        .last_rows = calloc(tally->tree.count, sizeof(uint32_t)),
        .total_rows = calloc(trace->file.totals.path_count + 1, sizeof(uint32_t)),
        .shares = KEYED_TABLE_OF(struct label_share),
    };
    bool ok = merge.last_rows && merge.total_rows && sum_last_paths(&merge) &&
              describe_process(&merge) && merge_list_names(&merge) &&
              outside_init(&merge.outside, trace) && merge_settle_paths(&merge) &&
              merge_short_waits_of_paths(&merge) && merge_paths(&merge) && add_notes(&merge) &&
              add_processes(&merge, guessed_ticks);
    outside_deinit(&merge.outside);
    free(merge.last_rows);
    free(merge.total_rows);
    keyed_table_deinit(&merge.shares);
    keyed_table_deinit(&merge.roots);
    return ok;
}

bool merger_finish(struct merger *merger)
{
    struct profile *profile = merger->profile;
    struct load_state *state = profile->load_state;
    merger->paths.keeps_index = state->keeps_traces;
    uint32_t *places = path_table_install(&merger->paths, profile);
    if (!places)
        return false;
    for (size_t i = 0; i < profile->thread_count; i++)
        profile->threads[i].last_path = places[profile->threads[i].last_path];
    size_t count;
    for (struct profile_usage *usage = profile_usage(profile, &count); count--; usage++)
        usage->path = places[usage->path];
    if (!state->keeps_traces && !rank_times_has_paths(state->rank_times)) {
        free(places);
        return true;
    }
    state->path_of_row = places;
    state->rows = merger->paths.index;
    merger->paths.index = (struct path_index){0};
    state->is_removed = calloc(profile->function_count + 1, sizeof(bool));
    return state->is_removed != NULL;
}
