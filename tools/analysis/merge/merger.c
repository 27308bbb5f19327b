#include "tools/analysis/merge/merger.h"

#include <inttypes.h>

#include "tools/analysis/base/growth.h"
#include "tools/analysis/merge/addition.h"
#include "tools/platform/clock.h"

enum { NOTICEABLE_PARTS = 20 };

bool merger_init(struct merger *merger, struct profile *profile)
{
    merger->profile = profile;
    identities_init(&merger->identities, profile);
    path_table_init(&merger->paths);
    return identities_add_labels(&merger->identities, span_of_text("")) != PROFILE_NONE;
}

void merger_deinit(struct merger *merger)
{
    identities_deinit(&merger->identities);
    path_table_deinit(&merger->paths);
}

/* The costs over the events and the totals together. */
static struct timing overall_timing(const struct addition *addition)
{
    const struct process_totals_record *totals = &addition->source->file.totals.process;
    struct cost_sums costs = addition->tally->costs;
    cost_sums_add(&costs,
                  (struct cost_sums){(double)totals->inner_cost, (double)totals->outer_cost,
                                     (double)totals->untimed_cost, (double)totals->cost_uncertainty,
                                     1},
                  (double)totals->events);
    return timing_with_costs(catalog_timing(&addition->source->file.catalog), &costs);
}

/* A path on which a thread stands at the end is kept even if no event counted there. */
static bool find_last_paths(struct addition *addition)
{
    struct tally *tally = addition->tally;
    for (size_t i = 0; i < tally->threads.count; i++)
        addition->last_rows[addition_last_node(addition, keyed_table_item(&tally->threads, i))] =
            true;
    return path_sums_add(&tally->sums, &tally->tree, NULL, addition->last_rows);
}

static bool describe_process(struct addition *addition)
{
    struct profile *profile = addition->merger->profile;
    const struct trace_file *file = &addition->source->file;
    const struct ending *ending = &addition->source->ending;
    const struct catalog *catalog = &file->catalog;
    const struct process_record *record = &catalog->process;
    struct timing timing = overall_timing(addition);
    struct profile_process *process = &addition->process;
    *process = (struct profile_process){
        .file = file->name,
        .file_bytes = file->scanner.read_bytes,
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
        .recovered_events = addition->source->recovery.events,
        .inner_cost_ns = timing_fractional_ns(&timing, timing.inner_ticks),
        .outer_cost_ns = timing_fractional_ns(&timing, timing.outer_ticks),
        .untimed_cost_ns = timing_fractional_ns(&timing, timing.untimed_ticks),
        .cost_uncertainty_ns = timing_fractional_ns(&timing, timing.uncertainty_ticks),
        .ended = ending->ended,
        .complete = ending->complete,
        .lost_events_known = ending->lost_events_known,
        .lost_events = ending->lost_events,
        .dropped_events = ending->dropped_events,
        .gaps = ending->gaps,
        .is_summary = trace_file_is_summary(file),
        .has_timeline = file->has_timeline ||
                        (addition->source->recovery.events && !trace_file_is_summary(file)),
        .is_sampled = file->totals.process.flags & TOTALS_SAMPLED,
        .first_event_ns = catalog_ns_until(catalog, catalog->excerpt.from_ticks),
        .excerpt_reason = catalog->excerpt.reason.data,
    };
    process->arguments =
        arena_split_joined(profile->arena, record->arguments, &process->argument_count);
    return process->arguments != NULL;
}

static bool add_notes(const struct addition *addition)
{
    const struct trace_file *file = &addition->source->file;
    bool ok = true;
    for (size_t i = 0; i < file->catalog.notes.count; i++)
        ok &= profile_warn(addition->merger->profile, "%s: %s", file->name,
                           *(const char **)keyed_table_item(&file->catalog.notes, i));
    return ok;
}

static bool add_warnings(const struct addition *addition, uint64_t guessed_ticks)
{
    struct profile *profile = addition->merger->profile;
    const struct source *source = addition->source;
    const char *name = source->file.name;
    bool ok = true;
    if (source->timing.span_ticks == 0 && addition->tally->sums.index.count > 1)
        ok &= profile_warn(profile, "%s: the clock's rate is missing, so all its times show as 0",
                           name);
    if (addition->process.guesses)
        ok &= profile_warn(profile,
                           "%s: code without unwind tables hid some callers, so paths may be wrong "
                           "(guessed parents: %" PRIu64 ")",
                           name, addition->process.guesses);
    /* A process may die before the runtime has looked at a thread that has just blocked. */
    uint64_t extended_ns = timing_ns(&source->timing, guessed_ticks);
    if (!trace_file_has_end(&source->file) && extended_ns >= NS_PER_MS &&
        extended_ns >= addition->process.totals.net_ns / NOTICEABLE_PARTS)
        ok &= profile_warn(profile,
                           "%s: %" PRIu64 " ms in calls that were open at the end count as "
                           "running, but may have been waiting",
                           name, extended_ns / NS_PER_MS);
    return ok;
}

bool addition_list_process(struct addition *addition)
{
    struct profile *profile = addition->merger->profile;
    const struct profile_process *process = &addition->process;
    for (size_t i = 0; i < addition->shares.count; i++) {
        struct label_share *share = keyed_table_item(&addition->shares, i);
        share->process = (uint32_t)profile->process_count;
        buffer_put(&profile->origin->shares, share, sizeof *share);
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
    return !profile->origin->shares.failed;
}

static bool add_processes(struct addition *addition, uint64_t guessed_ticks)
{
    if (addition->source->file.combined.processes.bytes)
        return addition_add_combined(addition);
    if (!addition_add_threads(addition))
        return false;
    addition_pool_threads(addition);
    return add_warnings(addition, guessed_ticks) && addition_list_process(addition);
}

bool merger_add(struct merger *merger, struct source *source, struct tally *tally,
                uint64_t guessed_ticks)
{
    if (!tally_spill(tally, &tally->sums))
        return false;
    source->process = (uint32_t)merger->profile->process_count;
    source->timing = timing_with_costs(catalog_timing(&source->file.catalog), &tally->costs);
    struct addition addition = {
        .merger = merger,
        .source = source,
        .tally = tally,
        .last_rows = calloc(tally->tree.count, sizeof(uint32_t)),
        .total_rows = calloc(source->file.totals.path_count + 1, sizeof(uint32_t)),
        .shares = KEYED_TABLE_OF(struct label_share),
    };
    bool ok = addition.last_rows && addition.total_rows && find_last_paths(&addition) &&
              describe_process(&addition) && addition_list_names(&addition) &&
              addition_add_paths(&addition) && add_notes(&addition) &&
              add_processes(&addition, guessed_ticks);
    free(addition.last_rows);
    free(addition.total_rows);
    keyed_table_deinit(&addition.shares);
    return ok;
}

bool merger_finish(struct merger *merger)
{
    struct profile *profile = merger->profile;
    struct profile_origin *origin = profile->origin;
    merger->paths.keeps_index = origin->is_walkable;
    uint32_t *places = path_table_install(&merger->paths, profile);
    if (!places)
        return false;
    for (size_t i = 0; i < profile->thread_count; i++)
        profile->threads[i].last_path = places[profile->threads[i].last_path];
    if (!origin->is_walkable) {
        free(places);
        return true;
    }
    origin->path_of_row = places;
    origin->rows = merger->paths.index;
    merger->paths.index = (struct path_index){0};
    origin->is_removed = calloc(profile->function_count + 1, sizeof(bool));
    return origin->is_removed != NULL;
}
