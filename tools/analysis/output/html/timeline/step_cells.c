#include "tools/analysis/output/html/timeline/step_cells.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"

/* The frame of a node that stands for timed pruned paths. No function has it. */
enum { PRUNED_FRAME = LIMIT_ID * 2 + 2 };

/* What pruning knows about a node in the step at hand. */
struct weighed_node {
    double weight;  /* with that of its callees */
    uint32_t place; /* the node that gets its counts, which is itself if it is kept */
    bool is_listed;
};

struct pruning {
    struct step_grid *grid;
    struct cell_of_step *cells;
    size_t count;
    struct weighed_node *nodes;
    uint32_t *listed; /* the nodes of the step's cells and their ancestors, parents first */
    size_t listed_count;
};

bool cells_add(struct keyed_table *cells, uint32_t step, const struct slice_part *part)
{
    struct cell_of_step *cell =
        keyed_table_put(cells, KEY_OF_ID((uint64_t)step << 32 | part->node));
    if (!cell)
        return false;
    struct slice_part *sum = &cell->part;
    cell->step = step;
    sum->node = part->node;
    sum->stands |= part->stands;
    sum->calls += part->calls;
    sum->ticks += part->ticks;
    sum->stall_ticks += part->stall_ticks;
    sum->wait_ticks += part->wait_ticks;
    sum->spared_shares += part->spared_shares;
    wait_parts_add(&sum->wait_parts, part->wait_parts);
    return true;
}

static int compare_cells(const void *left, const void *right)
{
    const struct cell_of_step *a = left, *b = right;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    return (a->part.node > b->part.node) - (a->part.node < b->part.node);
}

struct cell_of_step *cells_sorted(const struct keyed_table *cells)
{
    struct cell_of_step *sorted = calloc(cells->count + 1, sizeof *sorted);
    if (sorted && cells->count) {
        memcpy(sorted, cells->items.data, cells->count * sizeof *sorted);
        qsort(sorted, cells->count, sizeof *sorted, compare_cells);
    }
    return sorted;
}

bool node_is_pruned(const struct slice_nodes *nodes, uint32_t node)
{
    return path_index_key(&nodes->index, node).frame / 2 == PRUNED_FRAME / 2;
}

static bool is_on_a_path(const struct slice_nodes *nodes, uint32_t node)
{
    return slice_node_at(nodes, node)->path != PROFILE_NONE || node_is_pruned(nodes, node);
}

/* An untimed call has no time, so it weighs what its hooks cost. */
static double weight_of_cell(const struct step_grid *grid, const struct slice_part *part)
{
    const struct timing *timing = &grid->timings[slice_node_at(&grid->nodes, part->node)->process];
    uint64_t ns =
        timing_ns(timing, part->ticks + (uint64_t)(timing->untimed_ticks + 1) * part->calls);
    struct times times = {ns, ns, .waiting_ns = timing_ns(timing, part->wait_ticks)};
    return is_on_a_path(&grid->nodes, part->node) ? weight_of(grid->report, &times) : 0;
}

static int compare_nodes(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Weighs the nodes of the step whose cells begin at `first`. Returns where its cells end. */
static size_t weigh_step(struct pruning *pruning, size_t first)
{
    const struct slice_nodes *nodes = &pruning->grid->nodes;
    while (pruning->listed_count)
        pruning->nodes[pruning->listed[--pruning->listed_count]] = (struct weighed_node){0};
    size_t end = first;
    for (; end < pruning->count && pruning->cells[end].step == pruning->cells[first].step; end++) {
        const struct slice_part *part = &pruning->cells[end].part;
        pruning->nodes[part->node].weight = weight_of_cell(pruning->grid, part);
        for (uint32_t at = part->node; at && !pruning->nodes[at].is_listed;
             at = slice_node_at(nodes, at)->parent) {
            pruning->nodes[at].is_listed = true;
            pruning->listed[pruning->listed_count++] = at;
        }
    }
    qsort(pruning->listed, pruning->listed_count, sizeof *pruning->listed, compare_nodes);
    for (size_t i = pruning->listed_count; i-- > 0;)
        pruning->nodes[slice_node_at(nodes, pruning->listed[i])->parent].weight +=
            pruning->nodes[pruning->listed[i]].weight;
    return end;
}

/* Returns the weight that only `kept` cells exceed, or NAN without memory. */
static double find_threshold(struct pruning *pruning, size_t kept)
{
    double *weights = calloc(pruning->count, sizeof *weights);
    if (!weights)
        return NAN;
    for (size_t i = 0; i < pruning->count;)
        for (size_t end = weigh_step(pruning, i); i < end; i++)
            weights[i] = pruning->nodes[pruning->cells[i].part.node].weight;
    sort_heaviest_first(weights, pruning->count);
    double threshold = weights[kept];
    free(weights);
    return threshold;
}

static uint32_t pruned_below(struct slice_nodes *nodes, uint32_t parent, bool is_timed)
{
    struct slice_node node = {parent, slice_node_at(nodes, parent)->process, PROFILE_NONE,
                              .is_call = true, .is_timed = is_timed};
    return slice_nodes_put(nodes, PRUNED_FRAME + !is_timed, node);
}

static bool is_timed_stand_in(const struct slice_nodes *nodes, uint32_t node)
{
    return node_is_pruned(nodes, node) && slice_node_at(nodes, node)->is_timed;
}

/* A kept caller pays for the hooks of its direct callees, and has the time of its untimed ones. So
 * it gets one stand-in for the outermost timed calls below it, with all of their time, and one for
 * the untimed calls above those. Deeper calls are only counted, below the first. */
static uint32_t place_of(struct pruning *pruning, uint32_t node, double threshold)
{
    struct slice_nodes *nodes = &pruning->grid->nodes;
    struct slice_node own = *slice_node_at(nodes, node);
    if (!own.is_call || pruning->nodes[node].weight > threshold)
        return node;
    uint32_t above = pruning->nodes[own.parent].place, outer = slice_node_at(nodes, above)->parent;
    if (node_is_pruned(nodes, above) &&
        (!slice_node_at(nodes, above)->is_timed || is_timed_stand_in(nodes, outer)))
        above = outer;
    return pruned_below(nodes, above, own.is_timed);
}

static void note_lack(struct step_grid *grid, uint32_t node, uint32_t step)
{
    uint32_t path = slice_node_at(&grid->nodes, node)->path;
    if (path == PROFILE_NONE)
        return;
    struct pruned_steps *lack = &grid->lacks[PATH_AT(grid->report->profile, path)->function];
    lack->first = lack->end && lack->first < step ? lack->first : step;
    lack->end = lack->end > step ? lack->end : step + 1;
}

static bool move_cell(struct pruning *pruning, struct cell_of_step cell)
{
    struct step_grid *grid = pruning->grid;
    uint32_t node = cell.part.node, place = cell.part.node = pruning->nodes[node].place;
    if (place == node)
        return cells_add(&grid->cells, cell.step, &cell.part);
    if (!is_on_a_path(&grid->nodes, node))
        return true;
    uint32_t outer = slice_node_at(&grid->nodes, place)->parent;
    if (is_timed_stand_in(&grid->nodes, outer)) {
        if (cell.part.calls && !cells_add(&grid->cells, cell.step,
                                          &(struct slice_part){place, .calls = cell.part.calls}))
            return false;
        cell.part.node = outer;
        cell.part.calls = 0;
    }
    return cells_add(&grid->cells, cell.step, &cell.part);
}

static bool move_cells(struct pruning *pruning, double threshold)
{
    for (size_t i = 0; i < pruning->count;) {
        size_t end = weigh_step(pruning, i);
        for (size_t at = 0; at < pruning->listed_count; at++) {
            uint32_t node = pruning->listed[at];
            uint32_t place = pruning->nodes[node].place = place_of(pruning, node, threshold);
            if (place == PATH_EMPTY)
                return false;
            if (place != node)
                note_lack(pruning->grid, node, pruning->cells[i].step);
        }
        for (; i < end; i++)
            if (!move_cell(pruning, pruning->cells[i]))
                return false;
    }
    return true;
}

static bool prune_once(struct step_grid *grid, size_t kept)
{
    struct pruning pruning = {
        .grid = grid,
        .cells = cells_sorted(&grid->cells),
        .count = grid->cells.count,
        .nodes = calloc(grid->nodes.index.count, sizeof *pruning.nodes),
        .listed = calloc(grid->nodes.index.count, sizeof *pruning.listed),
    };
    keyed_table_deinit(&grid->cells);
    grid->cells = KEYED_TABLE_OF(struct cell_of_step);
    double threshold =
        pruning.cells && pruning.nodes && pruning.listed ? find_threshold(&pruning, kept) : NAN;
    bool pruned = !isnan(threshold) && move_cells(&pruning, threshold);
    free(pruning.cells);
    free(pruning.nodes);
    free(pruning.listed);
    return pruned;
}

/* The stand-ins take cells too, and how many shows only afterwards. */
bool cells_prune(struct step_grid *grid, size_t limit)
{
    for (size_t kept = limit; kept && grid->cells.count > limit;) {
        kept = kept * 2 / 3;
        if (!prune_once(grid, kept))
            return false;
    }
    return true;
}
