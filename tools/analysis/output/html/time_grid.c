#include "tools/analysis/output/html/time_grid.h"

#include <stdlib.h>

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/html/pruning.h"

enum { MAX_PATHS = 5000, MIN_BUCKETS = 250, MAX_BUCKETS = 2500, AIMED_CELLS = 500000 };

/* A call's start, end and length are each rounded to nanoseconds, so they may disagree by this
 * much. */
enum { ROUNDING_NS = 2 };

/* The exclusive time of one slot in one bucket. Callees arrive before their caller and subtract
 * their time from its cell, so an unfinished cell may have wrapped around below zero. */
struct grid_cell {
    uint64_t calls, raw_ns, net_ns, waiting_ns, preempted_ns;
    struct margins margins;
};

static uint64_t scaled(uint64_t ns, uint64_t numerator, uint64_t denominator)
{
    return denominator ? (uint64_t)((__uint128_t)ns * numerator / denominator) : ns;
}

static bool was_switched_out(const struct profile_span *span)
{
    return span->kind == SPAN_CALL &&
           span->inclusive_ns + ROUNDING_NS < span->end_ns - span->start_ns;
}

bool next_piece(struct pieces *pieces)
{
    const struct buckets *buckets = pieces->buckets;
    const struct profile_span *span = pieces->span;
    uint64_t length_ns = span->end_ns - span->start_ns;
    uint64_t whole_ns = was_switched_out(span) ? span->inclusive_ns : length_ns;
    if (!pieces->started) {
        uint64_t first = span->start_ns > buckets->from_ns
                             ? (span->start_ns - buckets->from_ns) / buckets->width_ns
                             : 0;
        pieces->bucket = first < buckets->count ? first : buckets->count - 1;
        pieces->started = true;
    } else if (pieces->done_ns < whole_ns) {
        pieces->bucket++;
    } else {
        return false;
    }
    uint64_t edge_ns = buckets->from_ns + (pieces->bucket + 1) * buckets->width_ns;
    uint64_t done_ns = whole_ns;
    if (edge_ns < span->end_ns && pieces->bucket + 1 < buckets->count)
        done_ns = scaled(edge_ns - span->start_ns, whole_ns, length_ns);
    pieces->ns = done_ns - pieces->done_ns;
    pieces->done_ns = done_ns;
    return true;
}

static struct buckets choose_buckets(uint64_t from_ns, uint64_t to_ns, size_t most)
{
    static const uint64_t STEPS[] = {1, 2, 5};
    uint64_t length_ns = to_ns > from_ns ? to_ns - from_ns : 1, width_ns = 1;
    for (uint64_t i = 0, decade = 1; length_ns / width_ns > most; decade *= ++i % 3 ? 1 : 10)
        width_ns = STEPS[i % 3] * decade;
    uint64_t lead_ns = from_ns % width_ns;
    return (struct buckets){from_ns - lead_ns, width_ns, (lead_ns + length_ns - 1) / width_ns + 1};
}

static size_t slot_count(const struct time_grid *grid)
{
    return grid->tree.count * SHARES;
}

static struct grid_cell *cells_of(const struct time_grid *grid, size_t bucket)
{
    return &grid->cells[bucket * slot_count(grid)];
}

bool time_grid_init(struct time_grid *grid, const struct report *report, uint64_t from_ns,
                    uint64_t to_ns)
{
    *grid = (struct time_grid){.profile = report->profile};
    if (!pruned_tree_init(&grid->tree, report, MAX_PATHS))
        return false;
    size_t most = AIMED_CELLS / slot_count(grid);
    most = most < MIN_BUCKETS ? MIN_BUCKETS : most > MAX_BUCKETS ? MAX_BUCKETS : most;
    grid->buckets = choose_buckets(from_ns, to_ns, most);
    grid->cells = calloc(grid->buckets.count * slot_count(grid), sizeof *grid->cells);
    return grid->cells != NULL;
}

void time_grid_deinit(struct time_grid *grid)
{
    pruned_tree_deinit(&grid->tree);
    free(grid->cells);
    grid->cells = NULL;
}

void time_grid_add(struct time_grid *grid, const struct profile_span *span)
{
    if (span->path == PROFILE_NONE)
        return;
    uint32_t slot = grid->tree.slots[span->path],
             parent = PATH_AT(grid->profile, span->path)->parent;
    bool counts = span->has_start;
    grid->has_fibers |= was_switched_out(span);
    for (struct pieces pieces = {&grid->buckets, .span = span}; next_piece(&pieces);) {
        struct grid_cell *cells = cells_of(grid, pieces.bucket);
        if (span->kind == SPAN_WAIT) {
            cells[slot].waiting_ns += pieces.ns;
            cells[slot].preempted_ns += span->is_preempted ? pieces.ns : 0;
            continue;
        }
        cells[slot].calls += counts;
        counts = false;
        cells[slot].raw_ns += pieces.ns;
        if (parent != PROFILE_NONE)
            cells[grid->tree.slots[parent]].raw_ns -= pieces.ns;
    }
}

/* A call that was switched out is spread evenly over its span. That can give a callee more of a
 * bucket than its caller has, which leaves the caller a negative time. */
static uint64_t drop_negative_times(struct time_grid *grid, size_t slot)
{
    uint64_t sum_ns = 0;
    for (size_t bucket = 0; bucket < grid->buckets.count; bucket++) {
        struct grid_cell *cell = &cells_of(grid, bucket)[slot];
        if ((int64_t)cell->raw_ns < 0)
            cell->raw_ns = 0;
        sum_ns += cell->raw_ns;
    }
    return sum_ns;
}

/* The tracer's cost is known for each path but not for each moment, so every bucket bears a part of
 * it in proportion to its running time. */
static void estimate_net_time(struct grid_cell *cell, const struct times *whole)
{
    if (cell->waiting_ns > cell->raw_ns)
        cell->waiting_ns = cell->raw_ns;
    if (cell->preempted_ns > cell->waiting_ns)
        cell->preempted_ns = cell->waiting_ns;
    uint64_t running_ns = cell->raw_ns - cell->waiting_ns,
             all_ns = whole->raw_ns - whole->waiting_ns;
    cell->net_ns = cell->waiting_ns + scaled(running_ns, whole->net_ns - whole->waiting_ns, all_ns);
    if (all_ns)
        cell->margins = (struct margins){scaled(running_ns, whole->margins.below_ns, all_ns),
                                         scaled(running_ns, whole->margins.above_ns, all_ns)};
}

void time_grid_finish(struct time_grid *grid)
{
    for (size_t slot = 0; slot < slot_count(grid); slot++) {
        const struct times *whole = &grid->tree.nodes[slot / SHARES].exclusive[slot % SHARES];
        uint64_t sum_ns = drop_negative_times(grid, slot);
        bool is_over = sum_ns > whole->raw_ns;
        grid->misplaced_ns += is_over ? sum_ns - whole->raw_ns : whole->raw_ns - sum_ns;
        for (size_t bucket = 0; bucket < grid->buckets.count; bucket++) {
            struct grid_cell *cell = &cells_of(grid, bucket)[slot];
            if (grid->has_fibers && is_over)
                cell->raw_ns = scaled(cell->raw_ns, whole->raw_ns, sum_ns);
            if (cell->raw_ns || cell->waiting_ns)
                estimate_net_time(cell, whole);
        }
    }
}

static bool is_used(const struct grid_cell *cell)
{
    return cell->calls || cell->raw_ns;
}

static struct times times_of(const struct grid_cell *cell)
{
    return (struct times){.raw_ns = cell->raw_ns,
                          .net_ns = cell->net_ns,
                          .waiting_ns = cell->waiting_ns,
                          .waiting_parts.preempted = cell->preempted_ns,
                          .margins = cell->margins};
}

static void move_cell(struct grid_cell *to, struct grid_cell *from)
{
    if (!is_used(from))
        return;
    *to = (struct grid_cell){to->calls + from->calls,
                             to->raw_ns + from->raw_ns,
                             to->net_ns + from->net_ns,
                             to->waiting_ns + from->waiting_ns,
                             to->preempted_ns + from->preempted_ns,
                             to->margins};
    margins_add(&to->margins, from->margins);
    *from = (struct grid_cell){0};
}

static void prune_bucket(struct page_data *data, struct time_grid *grid, size_t bucket,
                         size_t limit)
{
    const struct pruned_tree *tree = &grid->tree;
    struct grid_cell *cells = cells_of(grid, bucket);
    struct times *inclusive = data_allocate(data, tree->count, sizeof *inclusive);
    double *weights = inclusive ? data_allocate(data, tree->count, sizeof *weights) : NULL;
    for (size_t node = tree->count; weights && node-- > 0;) {
        for (size_t share = 0; share < SHARES; share++) {
            struct times times = times_of(&cells[node * SHARES + share]);
            times_add(&inclusive[node], &times);
        }
        weights[node] = weight_of(data->report, &inclusive[node]);
        if (node)
            times_add(&inclusive[tree->nodes[node].parent], &inclusive[node]);
    }
    bool *kept = weights ? keep_heaviest(weights, tree->count, limit / SHARES + 1) : NULL;
    data->json.failed |= !kept;
    for (size_t node = tree->count; kept && node-- > 1;)
        for (size_t share = 0; !kept[node] && share < SHARES; share++)
            move_cell(&cells[tree->nodes[node].parent * SHARES + SHARE_PRUNED],
                      &cells[node * SHARES + share]);
    free(kept);
    free(weights);
    free(inclusive);
}

static size_t count_used(const struct grid_cell *cells, size_t count)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        used += is_used(&cells[i]);
    return used;
}

static void put_bucket(struct page_data *data, const struct grid_cell *cells, size_t count)
{
    data_open(data, NULL, "[");
    for (size_t slot = 0, previous = 0; slot < count; slot++) {
        if (!is_used(&cells[slot]))
            continue;
        struct times times = times_of(&cells[slot]);
        data_integer(data, NULL, slot - previous);
        data_cost(data, cells[slot].calls, &times, (struct untimed_bound){0});
        previous = slot;
    }
    data_close(data, "]");
}

void put_time_grid(struct page_data *data, struct time_grid *grid, size_t limit)
{
    size_t slots = slot_count(grid), buckets = grid->buckets.count;
    data_integer(data, "from", grid->buckets.from_ns);
    data_integer(data, "step", grid->buckets.width_ns);
    data_flag(data, "hasFibers", grid->has_fibers);
    data_integer(data, "misplaced", grid->misplaced_ns);
    data_open(data, "nodes", "[");
    for (size_t i = 0; i < grid->tree.count; i++) {
        data_integer(data, NULL, i ? i - grid->tree.nodes[i].parent : 0);
        data_function(data, NULL, grid->tree.nodes[i].function);
    }
    data_close(data, "]");

    bool fits = count_used(grid->cells, slots * buckets) <= limit;
    data_open(data, "buckets", "[");
    for (size_t i = 0; i < buckets; i++) {
        if (!fits && count_used(cells_of(grid, i), slots) > limit / buckets)
            prune_bucket(data, grid, i, limit / buckets);
        put_bucket(data, cells_of(grid, i), slots);
    }
    data_close(data, "]");
}
