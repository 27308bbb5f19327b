#include "tools/analysis/output/html/timeline/step_grid.h"

#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/output/html/timeline/step_cells.h"

/* There are as many steps as would give MAX_CELLS if every path or thread ran in each. */
enum { MAX_STEPS = 2500 };

enum { MAX_PATHS = 60000 };

/* What a node has in the place of a function. report.js has the same numbers. */
enum { NO_FUNCTION = -1, PRUNED = -2 };

struct cost_of_step {
    uint32_t step, root;
    struct cost_sums sums;
};

static struct steps choose_steps(const struct profile *profile)
{
    size_t most = MAX_CELLS / (profile->path_count + profile->thread_count + 1);
    most = most < MIN_STEPS ? MIN_STEPS : most > MAX_STEPS ? MAX_STEPS : most;
    return steps_over(profile->window_from_ns, profile->window_to_ns, most);
}

/* A path that is light in the whole run is light in every step. */
static bool *keep_paths(const struct report *report)
{
    size_t count = report->profile->path_count;
    double *weights = calloc(count + 1, sizeof *weights);
    for (size_t i = 0; weights && i < count; i++)
        weights[i] = weight_of(report, &PATH_AT(report->profile, i)->inclusive);
    bool *kept = weights ? keep_heaviest(weights, count, MAX_PATHS) : NULL;
    free(weights);
    return kept;
}

bool step_grid_init(struct step_grid *grid, const struct report *report)
{
    const struct profile *profile = report->profile;
    *grid = (struct step_grid){
        .report = report,
        .steps = choose_steps(profile),
        .costs = KEYED_TABLE_OF(struct cost_of_step),
        .timings = calloc(profile->process_count + 1, sizeof *grid->timings),
        .lacks = calloc(profile->function_count + 1, sizeof *grid->lacks),
    };
    slice_nodes_init(&grid->nodes, keep_paths(report));
    return grid->nodes.kept && grid->timings && grid->lacks && !grid->nodes.facts.failed;
}

void step_grid_deinit(struct step_grid *grid)
{
    free((void *)grid->nodes.kept);
    slice_nodes_deinit(&grid->nodes);
    buffer_deinit(&grid->cells);
    buffer_deinit(&grid->details);
    buffer_deinit(&grid->latest_cells);
    keyed_table_deinit(&grid->costs);
    free(grid->timings);
    free(grid->lacks);
}

bool step_grid_add(struct step_grid *grid, const struct slice *slice)
{
    grid->timings[slice_node_at(&grid->nodes, slice->root)->process] = *slice->timing;
    uint64_t calls = 0;
    for (size_t i = 0; i < slice->count; i++) {
        calls += slice->parts[i].calls;
        if (!cells_add(grid, slice->step, slice->parts[i]))
            return false;
    }
    if (calls) {
        struct cost_of_step *cost =
            keyed_table_put(&grid->costs, KEY_OF_ID((uint64_t)slice->step << 32 | slice->root));
        if (!cost)
            return false;
        cost->step = slice->step;
        cost->root = slice->root;
        cost_sums_add_events(&cost->sums, slice->costs, calls);
    }
    return cells_count(grid) <= (size_t)MAX_CELLS * 3 / 2 || cells_prune(grid, MAX_CELLS);
}

/* Returns for each node its number in the page, counted from 1, or 0 if no cell needs it. */
static uint32_t *number_nodes(struct page_data *data, const struct step_grid *grid)
{
    uint32_t count = grid->nodes.index.count;
    uint32_t *numbers = data_allocate(data, count, sizeof *numbers);
    if (!numbers)
        return NULL;
    for (size_t i = 0; i < cells_count(grid); i++)
        numbers[cells_of(grid)[i].node] = true;
    for (uint32_t node = count - 1; node > PATH_EMPTY; node--)
        numbers[slice_node_at(&grid->nodes, node)->parent] |= numbers[node];
    numbers[PATH_EMPTY] = 0;
    for (uint32_t node = 1, next = 1; node < count; node++)
        numbers[node] = numbers[node] ? next++ : 0;
    return numbers;
}

static void put_nodes(struct page_data *data, const struct step_grid *grid, const uint32_t *numbers)
{
    data_open(data, "nodes", "[");
    for (uint32_t i = 1; i < grid->nodes.index.count; i++) {
        const struct slice_node *node = slice_node_at(&grid->nodes, i);
        if (!numbers[i])
            continue;
        data_integer(data, NULL, node->parent ? numbers[i] - numbers[node->parent] : 0);
        if (node->is_shown)
            data_function(data, NULL, PATH_AT(grid->report->profile, node->path)->function);
        else
            data_signed(data, NULL, node->is_stand_in ? PRUNED : NO_FUNCTION);
        data_integer(data, NULL, node->is_timed);
    }
    data_close(data, "]");
}

static void put_clocks(struct page_data *data, const struct step_grid *grid,
                       const uint32_t *numbers)
{
    data_open(data, "clocks", "[");
    for (uint32_t i = 1; i < grid->nodes.index.count; i++) {
        const struct slice_node *node = slice_node_at(&grid->nodes, i);
        if (!numbers[i] || node->parent)
            continue;
        const struct timing *timing = &grid->timings[node->process];
        data_open(data, NULL, "{");
        data_integer(data, "root", numbers[i] - 1);
        data_integer(data, "ticks", timing->span_ticks);
        data_integer(data, "ns", timing->span_ns);
        data_integer(data, "hits", timing->sampled.hits);
        data_real(data, "sampledCost", (double)timing->sampled.units / COST_UNITS_PER_TICK);
        data_close(data, "}");
    }
    data_close(data, "]");
}

static void put_costs(struct page_data *data, const struct step_grid *grid, const uint32_t *numbers)
{
    data_open(data, "costs", "[");
    for (size_t i = 0; i < grid->costs.count; i++) {
        const struct cost_of_step *cost = keyed_table_item(&grid->costs, i);
        if (!numbers[cost->root] || cost->sums.events <= 0)
            continue;
        struct timing mean = timing_with_costs((struct timing){0}, &cost->sums);
        data_integer(data, NULL, cost->step);
        data_integer(data, NULL, numbers[cost->root] - 1);
        data_real(data, NULL, cost->sums.events);
        data_real(data, NULL, mean.inner_ticks);
        data_real(data, NULL, mean.outer_ticks);
        data_real(data, NULL, mean.untimed_ticks);
        data_real(data, NULL, mean.uncertainty_ticks);
    }
    data_close(data, "]");
}

static void put_counts(struct page_data *data, const struct cell_of_step *cell)
{
    data_integer(data, NULL, cell->stands);
    data_integer(data, NULL, cell->calls);
    data_integer(data, NULL, cell->ticks);
}

static void put_details(struct page_data *data, const struct cell_details *part)
{
    data_integer(data, NULL, part->stall_ticks);
    data_integer(data, NULL, part->wait_ticks);
    data_integer(data, NULL, part->wait_parts.blocked);
    data_integer(data, NULL, part->wait_parts.preempted);
    data_signed(data, NULL, (int64_t)part->spared_shares);
    data_integer(data, NULL, (part->value_units + COST_UNITS_PER_TICK / 2) / COST_UNITS_PER_TICK);
}

static void put_cells(struct page_data *data, const struct step_grid *grid, const uint32_t *numbers,
                      bool are_details)
{
    const struct cell_of_step *cells = cells_of(grid);
    data_open(data, are_details ? "details" : "steps", "[");
    for (size_t step = 0, i = 0; step < grid->steps.count; step++) {
        data_open(data, NULL, "[");
        for (uint32_t previous = 1; i < cells_count(grid) && cells[i].step == step; i++) {
            if (are_details && !cells[i].details)
                continue;
            data_integer(data, NULL, numbers[cells[i].node] - previous);
            if (are_details)
                put_details(data, cell_details(&grid->details, &cells[i]));
            else
                put_counts(data, &cells[i]);
            previous = numbers[cells[i].node];
        }
        data_close(data, "]");
    }
    data_close(data, "]");
}

static void put_lacks(struct page_data *data, const struct step_grid *grid)
{
    data_open(data, "lacks", "[");
    for (uint32_t i = 0; i < grid->report->profile->function_count; i++) {
        if (!grid->lacks[i].end)
            continue;
        data_integer(data, NULL, i);
        data_integer(data, NULL, grid->lacks[i].first);
        data_integer(data, NULL, grid->lacks[i].end);
    }
    data_close(data, "]");
}

void put_step_grid(struct page_data *data, struct step_grid *grid, size_t limit)
{
    data->json.failed |= !cells_prune(grid, limit);
    uint32_t *numbers = data->json.failed ? NULL : number_nodes(data, grid);
    if (!numbers)
        return;
    data_integer(data, "from", grid->steps.from_ns);
    data_integer(data, "step", grid->steps.width_ns);
    data_integer(data, "sharesPerCall", SHARES_PER_UNTIMED_CALL);
    put_nodes(data, grid, numbers);
    put_clocks(data, grid, numbers);
    put_costs(data, grid, numbers);
    put_cells(data, grid, numbers, false);
    put_cells(data, grid, numbers, true);
    put_lacks(data, grid);
    free(numbers);
}
