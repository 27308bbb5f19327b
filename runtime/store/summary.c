#include "runtime/store/summary.h"

#include "runtime/state/clock.h"
#include "runtime/state/cost_samples.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"

/* Folding walks the whole tree, so the tree may grow some way past its limit before it is folded.
 */
enum { LEAST_SLACK_PATHS = 4096, SLACK_SHARE = 4, ROWS_TARGET_BYTES = 1 << 18 };

/* How many further nodes there may be for each path of the limit, beside the least slack. */
enum { MOST_FURTHER_NODES = 3 };

bool summary_init(struct summary *summary, struct naming *naming)
{
    summary->naming = naming;
    summary->usage.naming = naming;
    summary->usage.tree = &summary->tree;
    return path_tree_init(&summary->tree) && summary_usage_listen(&summary->usage, &summary->timer);
}

/* A timing that has the mean hook costs so far, and leaves times in ticks. */
static struct timing timing_in_ticks(const struct summary *summary)
{
    return timing_with_costs(
        (struct timing){.span_ticks = 1, .span_ns = 1, .sampled = cost_samples_result()},
        &summary->costs);
}

/* A path has a node for each mix of timed and untimed frames that it was seen with. Counts the
 * further nodes of the paths that are within the limit. False without memory. */
static bool count_further_nodes(struct summary *summary)
{
    const struct path_tree *tree = &summary->tree;
    struct path_tree paths;
    uint32_t *path_of = heap_allocate(tree->count * sizeof *path_of);
    bool has_memory = path_tree_init(&paths) && path_of;
    summary->further_nodes = 0;
    for (uint32_t i = 1;
         has_memory && i < tree->count && paths.count - 1 <= settings.max_paths &&
         summary->further_nodes < settings.max_paths * MOST_FURTHER_NODES + LEAST_SLACK_PATHS;
         i++) {
        uint32_t count = paths.count;
        path_of[i] =
            path_tree_child(&paths, path_of[tree->nodes[i].parent], tree->nodes[i].frame | 1);
        has_memory = path_of[i] != PATH_EMPTY;
        summary->further_nodes += paths.count == count;
    }
    heap_free(path_of, tree->count * sizeof *path_of);
    path_tree_deinit(&paths);
    return has_memory;
}

/* Folds the tree down to its limit if it has more than `path_count` paths. */
static bool fold_beyond(struct summary *summary, uint64_t path_count)
{
    if (summary->tree.count - 1 <= path_count + summary->further_nodes)
        return true;
    if (!summary->has_folded && summary->totals.untimed_calls && !count_further_nodes(summary))
        return false;
    uint64_t kept = settings.max_paths + summary->further_nodes + 1;
    if (summary->tree.count <= kept)
        return true;
    summary->has_folded = true;
    struct timing timing = timing_in_ticks(summary);
    return folding_run(&summary->folding, &summary->tree, &summary->timer, &timing, (uint32_t)kept,
                       naming_last_id(summary->naming));
}

static bool add_totals(void *totals, const struct replay_run *run)
{
    replay_totals_add(totals, &run->totals);
    return true;
}

bool summary_add_run(struct summary *summary, struct thread *thread, const struct event_block *run,
                     struct run_sums *sums)
{
    summary->timer.ns_per_tick = clock_ns_of_ticks((uint64_t)1 << 32);
    struct replay_totals totals = sums ? sums->totals : (struct replay_totals){0};
    struct replay_setup setup = {&summary->tree, add_totals, &totals, .timer = &summary->timer};
    if (sums ? !run_sums_add(sums, &summary->tree, &summary->timer)
             : replay_block(&setup, run) != DECODER_OK)
        return false;
    replay_totals_add(&thread->writer.totals, &totals);
    replay_totals_add(&summary->totals, &totals);
    cost_sums_add_events(&summary->costs, run->costs, totals.events);
    return fold_beyond(summary,
                       settings.max_paths + settings.max_paths / SLACK_SHARE + LEAST_SLACK_PATHS);
}

bool summary_retire_thread(struct summary *summary, const struct thread_record *record,
                           const struct thread *thread)
{
    return (!thread || call_timer_end_thread(&summary->timer, thread->writer.stream.thread,
                                             thread->writer.stream.ticks)) &&
           summary_threads_retire(&summary->retired, record, thread);
}

void summary_forget_fiber(struct summary *summary, uint64_t stack_id)
{
    call_timer_forget_fiber(&summary->timer, stack_id);
}

uint32_t summary_path_count(const struct summary *summary)
{
    return summary->tree.count - 1;
}

/* The state of summary_put while it turns totals into records. */
struct listing {
    const struct summary *summary;
    struct metadata *metadata;
    struct chunk_writer *chunks;
    const struct timing *timing;
    struct buffer records, histogram;
    uint32_t *rows; /* the number of each node's row, counted from 1 */
    uint32_t row_count;
};

static struct span histogram_bytes(struct listing *listing, const struct histogram *histograms,
                                   uint32_t count, uint32_t index)
{
    listing->histogram.bytes = 0;
    if (index < count)
        histogram_write(&histograms[index], &listing->histogram);
    listing->records.failed |= listing->histogram.failed;
    return buffer_span(&listing->histogram);
}

static uint32_t put_row(struct listing *listing, uint32_t parent, struct path_totals_record row)
{
    listing->row_count++;
    row.rows_back = listing->rows[parent] ? listing->row_count - listing->rows[parent] : 0;
    row.labels = row.labels ? row.labels : path_node_labels(&listing->summary->tree.nodes[parent]);
    record_write(&listing->records, CHUNK_PATH_TOTALS, &row);
    if (listing->records.bytes >= ROWS_TARGET_BYTES)
        metadata_put_buffer(listing->metadata, listing->chunks, CHUNK_PATH_TOTALS,
                            &listing->records);
    return listing->row_count;
}

static void put_paths(struct listing *listing, const struct path_time *times)
{
    const struct summary *summary = listing->summary;
    const struct call_timer *timer = &summary->timer;
    for (uint32_t i = 1; i < summary->tree.count; i++) {
        const struct path_node *node = &summary->tree.nodes[i];
        if (!path_node_labels(node))
            listing->rows[i] = put_row(
                listing, node->parent,
                (struct path_totals_record){
                    0, node->frame / 2, 0, node->calls, path_node_is_timed(node) ? 0 : node->calls,
                    times[i].exclusive, times[i].inclusive.margins,
                    histogram_bytes(listing, timer->histograms, timer->histogram_count, i)});
    }
    const struct folded_row *rows = (const void *)summary->folding.rows.data;
    for (size_t i = 0; i < summary->folding.rows.bytes / sizeof *rows; i++) {
        struct times time = times_from_ticks(listing->timing, rows[i].time);
        put_row(listing, rows[i].parent,
                (struct path_totals_record){0,
                                            naming_overflow_id(summary->naming),
                                            rows[i].labels,
                                            rows[i].calls,
                                            rows[i].untimed_calls,
                                            time,
                                            time.margins,
                                            {0}});
    }
    metadata_put_buffer(listing->metadata, listing->chunks, CHUNK_PATH_TOTALS, &listing->records);
}

static void put_folded_functions(struct listing *listing)
{
    const struct summary *summary = listing->summary;
    const struct call_timer *timer = &summary->timer;
    const struct folded_function *functions = (const void *)summary->folding.functions.data;
    for (uint32_t id = 0; id < summary->folding.functions.bytes / sizeof *functions; id++) {
        const struct folded_function *function = &functions[id];
        if (function->calls || function->exclusive.raw_ns || function->inclusive.raw_ns)
            record_write(&listing->records, CHUNK_FOLDED_TOTALS,
                         &(struct folded_totals_record){
                             id, function->calls, function->untimed_calls,
                             times_from_ticks(listing->timing, function->exclusive),
                             times_from_ticks(listing->timing, function->inclusive),
                             histogram_bytes(listing, timer->folded, timer->folded_count, id)});
    }
    metadata_put_buffer(listing->metadata, listing->chunks, CHUNK_FOLDED_TOTALS, &listing->records);
}

static uint64_t cost_units(double ticks)
{
    return (uint64_t)(ticks * COST_UNITS_PER_TICK + 0.5);
}

static void put_process(struct listing *listing, const struct timing *paid)
{
    const struct timing *timing = listing->timing;
    const struct replay_totals *totals = &listing->summary->totals;
    metadata_put_record(
        listing->metadata, listing->chunks, CHUNK_PROCESS_TOTALS,
        &(struct process_totals_record){
            TOTALS_HAVE_MARGINS, totals->events, totals->gap_events, timing_hook_ns(paid, totals),
            timing_ns(timing, totals->stall_ticks), cost_units(timing->inner_ticks),
            cost_units(timing->outer_ticks), cost_units(timing->untimed_ticks),
            cost_units(timing->uncertainty_ticks), settings.max_paths, totals->gaps});
}

void summary_put(struct summary *summary, struct metadata *metadata, struct chunk_writer *chunks)
{
    chunks->out.failed |=
        !call_timer_flush(&summary->timer) || !fold_beyond(summary, settings.max_paths);
    struct clock_record first = clock_first_point();
    struct clock_record point = clock_calibrate();
    struct timing timing = timing_in_ticks(summary);
    timing.span_ticks = point.ticks - first.ticks;
    timing.span_ns = point.monotonic_ns - first.monotonic_ns;

    uint32_t count = summary->tree.count;
    struct path_time *times = heap_allocate(count * sizeof *times);
    struct listing listing = {summary, metadata, chunks, &timing,
                              .rows = heap_allocate(count * sizeof(uint32_t))};
    double unpaid_ticks;
    if (times && listing.rows && net_time_of_paths(&timing, &summary->tree, times, &unpaid_ticks)) {
        struct timing paid = timing_as_paid(&timing, &summary->totals, unpaid_ticks);
        put_process(&listing, &paid);
        summary_threads_put(&summary->retired, metadata, chunks, &paid);
        folding_restore_margins(&summary->folding, &timing, times);
        put_paths(&listing, times);
        put_folded_functions(&listing);
        summary_usage_put(&summary->usage, listing.rows, &timing, metadata, chunks);
    } else {
        chunks->out.failed = true;
    }
    heap_free(times, count * sizeof *times);
    heap_free(listing.rows, count * sizeof(uint32_t));
    buffer_deinit(&listing.records);
    buffer_deinit(&listing.histogram);
}
