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
    struct buffer details;
    struct weighed_node *nodes;
    uint32_t *listed; /* the nodes of the step's cells and their ancestors, parents first */
    size_t listed_count;
};

static struct slice_part part_of_cell(const struct buffer *details, const struct cell_of_step *cell)
{
    const struct cell_details *more =
        cell->details ? cell_details(details, cell) : &(struct cell_details){0};
    return (struct slice_part){
        cell->node,          cell->stands,      cell->calls,
        cell->ticks,         more->stall_ticks, more->wait_ticks,
        more->spared_shares, more->value_units, .wait_parts = more->wait_parts};
}

static bool add_part(struct step_grid *grid, struct cell_of_step *cell,
                     const struct slice_part *part)
{
    cell->stands |= part->stands;
    cell->calls += part->calls;
    cell->ticks += part->ticks;
    if (!(part->stall_ticks | part->wait_ticks | part->spared_shares | part->value_units))
        return true;
    if (!cell->details) {
        size_t count = grid->details.bytes / sizeof(struct cell_details);
        if (!buffer_item(&grid->details, count, sizeof(struct cell_details)))
            return false;
        cell->details = (uint32_t)count + 1;
    }
    struct cell_details *sum = cell_details(&grid->details, cell);
    sum->stall_ticks += part->stall_ticks;
    sum->wait_ticks += part->wait_ticks;
    sum->spared_shares += part->spared_shares;
    sum->value_units += part->value_units;
    wait_parts_add(&sum->wait_parts, part->wait_parts);
    return true;
}

/* A node's parts nearly always come step by step. Any other gets a second cell, which cells_sort
 * joins to the first. */
static bool add_to_cell(struct step_grid *grid, uint32_t step, const struct slice_part *part)
{
    struct buffer *table = &grid->latest_cells;
    uint32_t *latest = part->node < table->bytes / sizeof *latest
                           ? (uint32_t *)(void *)table->data + part->node
                           : buffer_item(table, part->node, sizeof *latest);
    if (!latest)
        return false;
    if (!*latest || cells_of(grid)[*latest - 1].step != step) {
        buffer_put(&grid->cells, &(struct cell_of_step){step, .node = part->node},
                   sizeof(struct cell_of_step));
        *latest = (uint32_t)cells_count(grid);
    }
    return !grid->cells.failed && add_part(grid, &cells_of(grid)[*latest - 1], part);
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
            !add_to_cell(grid, step, &(struct slice_part){part.node, .calls = part.calls}))
            return false;
        part.node = slice_node_at(&grid->nodes, part.node)->parent;
        part.calls = 0;
    }
    return !(part.calls || part.ticks || part.spared_shares || part.value_units || part.stands) ||
           add_to_cell(grid, step, &part);
}

static uint32_t key_of(const struct cell_of_step *cell, bool is_by_step)
{
    return is_by_step ? cell->step : cell->node;
}

/* Sorts the indexes of the cells by counting, which keeps equal ones in their order. It frees
 * `order`, which is NULL for the present order. Returns NULL without memory. */
static uint32_t *sort_indexes(const struct step_grid *grid, uint32_t *order, bool is_by_step)
{
    const struct cell_of_step *cells = cells_of(grid);
    size_t count = cells_count(grid),
           keys = is_by_step ? grid->steps.count : grid->nodes.index.count;
    uint32_t *places = calloc(keys + 1, sizeof *places);
    uint32_t *sorted = places ? calloc(count + 1, sizeof *sorted) : NULL;
    for (size_t i = 0; sorted && i < count; i++)
        places[key_of(&cells[i], is_by_step) + 1]++;
    for (size_t key = 1; sorted && key < keys; key++)
        places[key] += places[key - 1];
    for (uint32_t i = 0; sorted && i < count; i++) {
        uint32_t index = order ? order[i] : i;
        sorted[places[key_of(&cells[index], is_by_step)]++] = index;
    }
    free(places);
    free(order);
    return sorted;
}

/* Moves each cell to its place, along the cycles of `order`. */
static void permute(struct cell_of_step *cells, uint32_t *order, size_t count)
{
    for (uint32_t first = 0; first < count; first++) {
        struct cell_of_step held = cells[first];
        uint32_t at = first;
        for (uint32_t from; (from = order[at]) != first; at = from) {
            cells[at] = cells[from];
            order[at] = at;
        }
        cells[at] = held;
        order[at] = at;
    }
}

static bool cells_sort(struct step_grid *grid)
{
    uint32_t *order = sort_indexes(grid, NULL, false);
    if (!order || !(order = sort_indexes(grid, order, true)))
        return false;
    struct cell_of_step *cells = cells_of(grid);
    size_t count = 0;
    permute(cells, order, cells_count(grid));
    free(order);
    for (size_t i = 0; i < cells_count(grid); i++) {
        struct cell_of_step *last = count ? &cells[count - 1] : NULL;
        if (!last || last->step != cells[i].step || last->node != cells[i].node) {
            cells[count++] = cells[i];
            continue;
        }
        struct slice_part part = part_of_cell(&grid->details, &cells[i]);
        if (!last->details && cells[i].details) {
            last->details = cells[i].details;
            *cell_details(&grid->details, last) = (struct cell_details){0};
        }
        add_part(grid, last, &part);
    }
    grid->cells.bytes = count * sizeof *cells;
    grid->latest_cells.bytes = 0;
    return true;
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
        struct slice_part part = part_of_cell(&pruning->details, &pruning->cells[end]);
        pruning->nodes[part.node].weight = weight_of_cell(pruning->grid, &part);
        for (uint32_t at = part.node; at && !pruning->nodes[at].is_listed;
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
            weights[i] = pruning->nodes[pruning->cells[i].node].weight;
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
            struct slice_part part = part_of_cell(&pruning->details, &pruning->cells[i]);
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
    struct buffer earlier = grid->cells;
    struct pruning pruning = {
        .grid = grid,
        .cells = cells_of(grid),
        .count = cells_count(grid),
        .details = grid->details,
        .nodes = calloc(grid->nodes.index.count, sizeof *pruning.nodes),
        .listed = calloc(grid->nodes.index.count, sizeof *pruning.listed),
    };
    grid->cells = grid->details = (struct buffer){0};
    bool pruned = pruning.nodes && pruning.listed;
    double threshold = pruned ? find_threshold(&pruning, kept) : NAN;
    pruned = pruned && !isnan(threshold) && move_cells(&pruning, threshold);
    buffer_deinit(&earlier);
    buffer_deinit(&pruning.details);
    free(pruning.nodes);
    free(pruning.listed);
    return pruned && cells_sort(grid);
}

/* The stand-ins take cells too, and how many shows only afterwards. */
bool cells_prune(struct step_grid *grid, size_t limit)
{
    if (!cells_sort(grid))
        return false;
    for (size_t kept = limit; kept && cells_count(grid) > limit;) {
        kept = kept * 2 / 3;
        if (!prune_once(grid, kept))
            return false;
    }
    return true;
}
