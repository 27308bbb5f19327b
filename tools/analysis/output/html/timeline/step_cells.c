#include "tools/analysis/output/html/timeline/step_cells.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"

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

static bool add_to_cell(struct keyed_table *cells, uint32_t step, const struct slice_part *part)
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
    sum->value_units += part->value_units;
    wait_parts_add(&sum->wait_parts, part->wait_parts);
    return true;
}

static void note_lack(struct step_grid *grid, uint32_t function, uint32_t step)
{
    struct pruned_steps *lack = &grid->lacks[function];
    lack->first = lack->end && lack->first < step ? lack->first : step;
    lack->end = lack->end > step ? lack->end : step + 1;
}

/* A deep stand-in only counts calls. Their time goes to its parent, which pays for their hooks. */
bool cells_add(struct step_grid *grid, uint32_t step, struct slice_part part)
{
    if (part.pruned_function)
        note_lack(grid, part.pruned_function - 1, step);
    if (slice_node_is_deep(&grid->nodes, part.node)) {
        if (part.calls &&
            !add_to_cell(&grid->cells, step, &(struct slice_part){part.node, .calls = part.calls}))
            return false;
        part.node = slice_node_at(&grid->nodes, part.node)->parent;
        part.calls = 0;
    }
    return !(part.calls || part.ticks || part.spared_shares || part.value_units || part.stands) ||
           add_to_cell(&grid->cells, step, &part);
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

static bool is_on_a_path(const struct slice_nodes *nodes, uint32_t node)
{
    return slice_node_at(nodes, node)->path != PROFILE_NONE ||
           slice_node_at(nodes, node)->is_stand_in;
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

static bool place_nodes(struct pruning *pruning, uint32_t step, double threshold)
{
    struct step_grid *grid = pruning->grid;
    for (size_t i = 0; i < pruning->listed_count; i++) {
        struct weighed_node *weighed = &pruning->nodes[pruning->listed[i]];
        struct slice_node node = *slice_node_at(&grid->nodes, pruning->listed[i]);
        weighed->place = pruning->listed[i];
        if (!node.is_call || weighed->weight > threshold)
            continue;
        weighed->place =
            slice_nodes_stand_in(&grid->nodes, pruning->nodes[node.parent].place, node.is_timed);
        if (weighed->place == PATH_EMPTY)
            return false;
        if (node.path != PROFILE_NONE)
            note_lack(grid, PATH_AT(grid->report->profile, node.path)->function, step);
    }
    return true;
}

static bool move_cells(struct pruning *pruning, double threshold)
{
    struct step_grid *grid = pruning->grid;
    for (size_t i = 0; i < pruning->count;) {
        size_t end = weigh_step(pruning, i);
        if (!place_nodes(pruning, pruning->cells[i].step, threshold))
            return false;
        for (; i < end; i++) {
            struct slice_part part = pruning->cells[i].part;
            uint32_t node = part.node;
            part.node = pruning->nodes[node].place;
            if ((part.node == node || is_on_a_path(&grid->nodes, node)) &&
                !cells_add(grid, pruning->cells[i].step, part))
                return false;
        }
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
    bool pruned = pruning.cells && pruning.nodes && pruning.listed;
    double threshold = pruned ? find_threshold(&pruning, kept) : NAN;
    pruned = pruned && !isnan(threshold) && move_cells(&pruning, threshold);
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
