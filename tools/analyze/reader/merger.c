#include "tools/analyze/reader/merger.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/net_time.h"
#include "tools/analyze/reader/growth.h"

enum { NS_PER_MS = 1000000, NOTICEABLE_PARTS = 20 };

/* One trace on its way into the profile. */
struct addition {
    struct merger *merger;
    struct trace_file *file;
    const struct tally *tally;
    struct timing timing;
    double unpaid_ticks;
    uint32_t *rows; /* of the tally's nodes */
    struct profile_process process;
};

bool merger_init(struct merger *merger, struct profile *profile)
{
    merger->profile = profile;
    identities_init(&merger->identities, profile);
    return path_table_init(&merger->paths);
}

void merger_deinit(struct merger *merger)
{
    identities_deinit(&merger->identities);
    path_table_deinit(&merger->paths);
}

static struct timing timing_of(const struct catalog *catalog, const struct cost_sums *costs)
{
    struct timing timing = {0};
    if (catalog->process.clock == CLOCK_KIND_OS) {
        timing.span_ticks = timing.span_ns = 1;
    } else if (catalog->last_clock.monotonic_ns > catalog->first_clock.monotonic_ns) {
        timing.span_ticks = catalog->last_clock.ticks - catalog->first_clock.ticks;
        timing.span_ns = catalog->last_clock.monotonic_ns - catalog->first_clock.monotonic_ns;
    }
    if (costs->events > 0) {
        double units = costs->events * COST_UNITS_PER_TICK;
        timing.inner_ticks = costs->inner / units;
        timing.outer_ticks = costs->outer / units;
        timing.untimed_ticks = costs->untimed / units;
        timing.uncertainty_ticks = costs->uncertainty / units;
    }
    return timing;
}

static int compare_ids(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* They are named in the order of their ids, since that of the nodes depends on the workers. */
static bool name_lost_functions(struct addition *addition)
{
    struct catalog *catalog = &addition->file->catalog;
    const struct path_tree *tree = &addition->tally->tree;
    uint32_t *ids = calloc(tree->count, sizeof *ids);
    if (!ids)
        return false;
    size_t count = 0;
    for (uint32_t i = 1; i < tree->count; i++)
        if (!keyed_table_find(&catalog->functions, KEY_OF_ID(tree->nodes[i].frame / 2)))
            ids[count++] = tree->nodes[i].frame / 2;
    qsort(ids, count, sizeof *ids, compare_ids);

    size_t known = catalog->functions.count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "(unknown function %" PRIu32 ")", ids[i]);
        struct function_record record = {.id = ids[i], .symbol = span_of_text(name)};
        ok = catalog_add(catalog, CHUNK_FUNCTIONS, &record) == DECODER_OK;
    }
    free(ids);
    size_t lost = catalog->functions.count - known;
    return ok && (lost == 0 || profile_warn(addition->merger->profile,
                                            "%s: the names of %zu function%s are missing",
                                            addition->file->name, lost, lost == 1 ? "" : "s"));
}

static struct profile_path figures_of(const struct path_node *node, const struct path_time *time)
{
    return (struct profile_path){
        .calls = node->calls,
        .untimed_calls = path_node_is_timed(node) ? 0 : node->calls,
        .inclusive_ns = time->inclusive.raw_ns,
        .exclusive_ns = time->exclusive.raw_ns,
        .inclusive_net_ns = time->inclusive.net_ns,
        .exclusive_net_ns = time->exclusive.net_ns,
        .inclusive_waiting_ns = time->inclusive.waiting_ns,
        .waiting_ns = time->exclusive.waiting_ns,
        .inclusive_uncertainty_ns = time->inclusive.uncertainty_ns,
        .exclusive_uncertainty_ns = time->exclusive.uncertainty_ns,
    };
}

static bool add_paths(struct addition *addition)
{
    struct merger *merger = addition->merger;
    const struct path_tree *tree = &addition->tally->tree;
    struct path_time *times = calloc(tree->count, sizeof *times);
    bool ok = times && net_time_of_paths(&addition->timing, tree, times, &addition->unpaid_ticks);
    if (ok) {
        struct net_time all = times[PATH_EMPTY].inclusive;
        addition->process.totals =
            (struct profile_totals){0, 0, all.raw_ns, all.net_ns, all.waiting_ns};
    }
    for (uint32_t i = 1; ok && i < tree->count; i++) {
        const struct path_node *node = &tree->nodes[i];
        struct profile_path path = figures_of(node, &times[i]);
        path.function = identities_function(&merger->identities, node->frame / 2);
        addition->rows[i] = path_table_add(&merger->paths, addition->rows[node->parent], &path);
        ok = addition->rows[i] != PATH_EMPTY;
    }
    free(times);
    return ok;
}

static void mark_open(struct path_table *paths, uint32_t row)
{
    while (row != PATH_EMPTY && !path_table_row(paths, row)->open) {
        path_table_row(paths, row)->open = true;
        row = paths->index.nodes[row].parent;
    }
}

static void add_to_process(struct profile_process *process, const struct thread_record *record,
                           const struct profile_totals *totals)
{
    process->thread_count++;
    process->totals.calls += totals->calls;
    process->totals.untimed_calls += totals->untimed_calls;
    process->repairs += record->repairs;
    process->stray_exits += record->stray_exits;
    process->switches += record->switches;
    process->guesses += record->guesses;
}

/* Until merger_finish, last_path holds a row of the path table. */
static bool add_thread(struct addition *addition, const struct timing *timing,
                       const struct thread_record *record)
{
    struct profile *profile = addition->merger->profile;
    struct profile_thread *threads =
        with_room_for_one(profile->threads, profile->thread_count, sizeof *threads);
    if (!threads)
        return false;
    profile->threads = threads;

    const struct thread_tally *found =
        keyed_table_find(&addition->tally->threads, KEY_OF_ID(record->id));
    struct thread_tally tally = found ? *found : (struct thread_tally){0};
    struct net_time time = net_time_of_thread(timing, &tally.totals);
    struct profile_thread *thread = &threads[profile->thread_count++];
    *thread = (struct profile_thread){
        .process = (uint32_t)profile->process_count,
        .id = (uint32_t)record->id,
        .os_id = record->os_id,
        .name = record->name.data,
        .totals = {tally.totals.calls, tally.totals.untimed_calls, time.raw_ns, time.net_ns,
                   time.waiting_ns},
        .cpu_ns = record->cpu_ns,
        .untraced = record->flags & THREAD_UNTRACED && !found,
        .ended = record->flags & THREAD_ENDED,
        .last_path = addition->rows[tally.last_run.node],
    };
    mark_open(&addition->merger->paths, thread->last_path);
    add_to_process(&addition->process, record, &thread->totals);
    return true;
}

static int compare_threads(const void *a, const void *b)
{
    return compare_ids(&((const struct profile_thread *)a)->id,
                       &((const struct profile_thread *)b)->id);
}

/* Paths and threads are rounded separately. The busiest thread takes the few nanoseconds by which
 * their sums differ, so that all views have the same total. */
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
    }
    uint64_t rounding_ns = 2 * (path_count + process->thread_count);
    bool is_rounding = excess.net_ns <= rounding_ns || -excess.net_ns <= rounding_ns;
    struct profile_totals evened = *busiest;
    evened.raw_ns += excess.raw_ns;
    evened.net_ns += is_rounding ? excess.net_ns : 0;
    evened.waiting_ns += excess.waiting_ns;
    if (evened.waiting_ns <= evened.net_ns && evened.net_ns <= evened.raw_ns &&
        evened.raw_ns <= process->totals.raw_ns)
        *busiest = evened;
}

static bool add_threads(struct addition *addition)
{
    struct catalog *catalog = &addition->file->catalog;
    struct profile_process *process = &addition->process;
    struct replay_totals sum = {0};
    for (size_t i = 0; i < addition->tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&addition->tally->threads, i);
        replay_totals_add(&sum, &thread->totals);
        struct thread_record bare = {.id = thread->last_run.thread};
        if (!keyed_table_find(&catalog->threads, KEY_OF_ID(bare.id)) &&
            catalog_add(catalog, CHUNK_THREADS, &bare) != DECODER_OK)
            return false;
    }
    struct timing paid = timing_as_paid(&addition->timing, &sum, addition->unpaid_ticks);
    process->hook_ns = timing_hook_ns(&paid, &sum);
    process->pause_ns = timing_ns(&addition->timing, sum.pause_ticks);

    for (size_t i = 0; i < catalog->threads.count; i++)
        if (!add_thread(addition, &paid, keyed_table_item(&catalog->threads, i)))
            return false;
    if (process->thread_count) {
        struct profile_thread *threads = addition->merger->profile->threads + process->first_thread;
        qsort(threads, process->thread_count, sizeof *threads, compare_threads);
        even_out_rounding(process, threads, addition->tally->tree.count);
    }
    return true;
}

static bool describe_process(struct addition *addition, const struct ending *ending)
{
    struct profile *profile = addition->merger->profile;
    const struct catalog *catalog = &addition->file->catalog;
    const struct process_record *record = &catalog->process;
    const struct timing *timing = &addition->timing;
    bool has_start = catalog->has_clock && ending->end_ticks > catalog->first_clock.ticks;
    struct profile_process *process = &addition->process;
    *process = (struct profile_process){
        .file = profile_keep_text(profile, span_of_text(addition->file->name)),
        .file_bytes = addition->file->scanner.read_bytes,
        .program = record->program.data,
        .host = record->host.data,
        .pid = record->pid,
        .parent_pid = record->parent_pid,
        .run_id = record->run_id,
        .trace_id = record->trace_id,
        .clock = record->clock == CLOCK_KIND_OS ? CLOCK_KIND_OS : CLOCK_KIND_TSC,
        .clock_reason = record->clock_reason.data,
        .ticks_per_second = timing->span_ticks ? 1e9 / timing_fractional_ns(timing, 1) : 0,
        .start_wall_ns = catalog->first_clock.wall_ns,
        .duration_ns =
            has_start ? timing_ns(timing, ending->end_ticks - catalog->first_clock.ticks) : 0,
        .first_thread = (uint32_t)profile->thread_count,
        .events = addition->tally->events,
        .recovered_events = ending->recovered_events,
        .inner_cost_ns = timing_fractional_ns(timing, timing->inner_ticks),
        .outer_cost_ns = timing_fractional_ns(timing, timing->outer_ticks),
        .untimed_cost_ns = timing_fractional_ns(timing, timing->untimed_ticks),
        .cost_uncertainty_ns = timing_fractional_ns(timing, timing->uncertainty_ticks),
        .ended = ending->ended,
        .complete = ending->complete,
        .lost_events_known = ending->lost_events_known,
        .lost_events = ending->lost_events,
    };
    process->arguments =
        arena_split_joined(profile->arena, record->arguments, &process->argument_count);
    return process->file && process->arguments;
}

static bool add_warnings(const struct addition *addition, const struct ending *ending)
{
    struct profile *profile = addition->merger->profile;
    const char *name = addition->file->name;
    const struct keyed_table *notes = &addition->file->catalog.notes;
    bool ok = true;
    for (size_t i = 0; i < notes->count; i++)
        ok &= profile_warn(profile, "%s: %s", name, *(const char **)keyed_table_item(notes, i));
    if (addition->timing.span_ticks == 0 && addition->tally->tree.count > 1)
        ok &= profile_warn(profile, "%s: the clock's rate is missing, so all its times show as 0",
                           name);
    if (addition->process.guesses)
        ok &= profile_warn(profile,
                           "%s: code without unwind tables hid some callers, so paths may be wrong "
                           "(guessed parents: %" PRIu64 ")",
                           name, addition->process.guesses);
    /* A process may die before the runtime has looked at a thread that has just blocked. */
    uint64_t extended_ns = timing_ns(&addition->timing, ending->extended_ticks);
    if (ending->ended != ENDED_EXIT && extended_ns >= NS_PER_MS &&
        extended_ns >= addition->process.totals.net_ns / NOTICEABLE_PARTS)
        ok &= profile_warn(profile,
                           "%s: %" PRIu64 " ms in calls that were open at the end count as "
                           "running, but may have been waiting",
                           name, extended_ns / NS_PER_MS);
    return ok;
}

static bool add_process(struct profile *profile, const struct profile_process *process)
{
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
    return true;
}

bool merger_add(struct merger *merger, struct trace_file *file, const struct tally *tally,
                const struct ending *ending)
{
    struct addition addition = {
        .merger = merger,
        .file = file,
        .tally = tally,
        .timing = timing_of(&file->catalog, &tally->costs),
        .rows = calloc(tally->tree.count, sizeof(uint32_t)),
    };
    bool ok = addition.rows && describe_process(&addition, ending) &&
              name_lost_functions(&addition) &&
              identities_add_trace(&merger->identities, &file->catalog) && add_paths(&addition) &&
              add_threads(&addition) && add_warnings(&addition, ending) &&
              add_process(merger->profile, &addition.process);
    free(addition.rows);
    return ok;
}

bool merger_finish(struct merger *merger)
{
    struct profile *profile = merger->profile;
    uint32_t *places = path_table_install(&merger->paths, profile);
    if (!places)
        return false;
    for (size_t i = 0; i < profile->thread_count; i++)
        profile->threads[i].last_path = places[profile->threads[i].last_path];
    free(places);
    return true;
}
