/* Makes the rows of a comparison: one for each function or path that occurs in any run. */
#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/compare/matching.h"
#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/compare/naming.h"

/* A row while the tree of rows is being built. A link is an index plus 1, so that 0 means none. */
struct node {
    uint32_t number, parent, first_child, next_sibling;
    uint32_t identity, path, row;
    struct figures *cells[]; /* one for each run of both sides */
};

struct builder {
    struct comparison *comparison;
    const struct runs *runs;
    size_t run_count;
    struct keyed_table nodes;
    uint32_t first_root;
};

static struct node *node_at(const struct builder *builder, uint32_t number)
{
    return keyed_table_item(&builder->nodes, number - 1);
}

static const struct run_rows *rows_of(const struct builder *builder, size_t run)
{
    const struct run *all = builder->runs->all;
    return builder->comparison->by_path ? &all[run].by_path : &all[run].by_function;
}

/* Whether two functions that get the same identity may run inside each other, so that their times
 * overlap. That is so for a part that the compiler split off, and for the variants of a
 * destructor. */
static bool may_nest(const struct run_function *function)
{
    const char *signature = function->signature;
    const char *suffix = signature ? signature + signature_bytes_without_suffix(function) : "";
    return strstr(suffix, ".part") || strstr(suffix, ".cold") || strstr(function->name, "::~");
}

static struct node *find_node(struct builder *builder, uint32_t parent, uint32_t identity)
{
    uint32_t key[] = {parent, identity};
    struct node *node = keyed_table_put(&builder->nodes, (struct span){key, sizeof key});
    if (!node || node->number)
        return node;
    uint32_t *first = parent ? &node_at(builder, parent)->first_child : &builder->first_root;
    node->number = (uint32_t)builder->nodes.count;
    node->parent = parent;
    node->identity = identity;
    node->path = PROFILE_NONE;
    node->next_sibling = *first;
    *first = node->number;
    return node;
}

/* `numbers` must have room for each row of the run, and `nests` for each identity. */
static bool add_rows(struct builder *builder, size_t run, uint32_t *numbers, bool *nests)
{
    size_t count, function_count;
    struct run_row *rows = run_rows(rows_of(builder, run), &count);
    const struct run_function *functions = run_functions(&builder->runs->all[run], &function_count);
    for (size_t i = 0; i < function_count && !builder->comparison->by_path; i++)
        nests[functions[i].identity] |= may_nest(&functions[i]);
    for (size_t i = 0; i < count; i++) {
        uint32_t parent = rows[i].parent == PROFILE_NONE ? 0 : numbers[rows[i].parent];
        struct node *node = find_node(builder, parent, functions[rows[i].function].identity);
        if (!node)
            return false;
        numbers[i] = node->number;
        if (run == builder->runs->linking && node->path == PROFILE_NONE)
            node->path = rows[i].in_profile;
        if (run < builder->run_count && node->cells[run])
            figures_add(node->cells[run], &rows[i].figures, nests[node->identity]);
        else if (run < builder->run_count)
            node->cells[run] = &rows[i].figures;
    }
    return true;
}

static bool add_run(struct builder *builder, size_t run)
{
    size_t count;
    run_rows(rows_of(builder, run), &count);
    uint32_t *numbers = calloc(count + 1, sizeof *numbers);
    bool *nests = calloc(builder->runs->identity_count + 1, sizeof *nests);
    bool added = numbers && nests && add_rows(builder, run, numbers, nests);
    free(numbers);
    free(nests);
    return added;
}

static enum row_match match_of(const struct builder *builder, const struct node *node)
{
    bool has[2] = {0}, is_cut[2] = {0};
    for (size_t run = 0; run < builder->run_count; run++) {
        enum side side = run < builder->runs->base_count ? SIDE_BASE : SIDE_NEW;
        has[side] |= node->cells[run] != NULL;
        is_cut[side] |= rows_of(builder, run)->is_cut;
    }
    if (has[SIDE_BASE] && has[SIDE_NEW])
        return ROW_IN_BOTH;
    if (is_cut[has[SIDE_BASE] ? SIDE_NEW : SIDE_BASE])
        return ROW_UNLISTED;
    return has[SIDE_BASE] ? ROW_VANISHED : ROW_APPEARED;
}

static void list_depth_first(struct builder *builder, const struct comparison_row *named)
{
    struct comparison *comparison = builder->comparison;
    for (uint32_t number = builder->first_root; number;) {
        struct node *node = node_at(builder, number);
        node->row = (uint32_t)comparison->row_count++;
        struct comparison_row *row = &comparison->rows[node->row];
        *row = named[node->identity];
        row->parent = node->parent ? node_at(builder, node->parent)->row : PROFILE_NONE;
        row->depth = node->parent ? comparison->rows[row->parent].depth + 1 : 0;
        row->path = node->path;
        row->match = match_of(builder, node);
        if (row->match == ROW_VANISHED)
            row->function = PROFILE_NONE;
        for (size_t run = 0; run < builder->run_count; run++)
            comparison->measurements->cells[node->row * builder->run_count + run] =
                node->cells[run];

        for (number = node->first_child; !number && node;) {
            number = node->next_sibling;
            node = node->parent ? node_at(builder, node->parent) : NULL;
        }
    }
}

static bool make_rows(struct builder *builder)
{
    struct comparison *comparison = builder->comparison;
    struct measurements *measurements = comparison->measurements;
    const struct runs *runs = builder->runs;
    for (size_t run = 0; run < builder->run_count || run == runs->linking; run++)
        if (!add_run(builder, run))
            return false;
    size_t count = builder->nodes.count + 1;
    comparison->rows = calloc(count, sizeof *comparison->rows);
    measurements->cells = calloc(count * builder->run_count + 1, sizeof(struct figures *));
    struct comparison_row *named =
        name_identities(runs, measurements->selection.full_names, measurements->arena);
    bool made = comparison->rows && measurements->cells && named;
    if (made)
        list_depth_first(builder, named);
    free(named);
    return made;
}

bool comparison_init(struct comparison *comparison, const struct runs *runs, bool by_path,
                     struct selection selection)
{
    size_t run_count = runs->base_count + runs->new_count;
    struct measurements *measurements = calloc(1, sizeof *measurements);
    *comparison = (struct comparison){
        .by_path = by_path, .has_noise = run_count > 2, .measurements = measurements};
    if (!measurements)
        return false;
    *measurements = (struct measurements){runs, selection, .arena = arena_create()};
    for (size_t run = 0; run < run_count; run++)
        *(run < runs->base_count ? &comparison->base_runs : &comparison->new_runs) +=
            runs->all[run].repetitions;

    struct builder builder = {
        comparison, runs, run_count,
        .nodes = {.item_bytes = sizeof(struct node) + run_count * sizeof(struct figures *)}};
    bool ok = measurements->arena && make_rows(&builder) && measurements_summarize(comparison);
    keyed_table_deinit(&builder.nodes);
    return ok;
}

void comparison_deinit(struct comparison *comparison)
{
    if (comparison->measurements) {
        free((void *)comparison->measurements->cells);
        arena_destroy(comparison->measurements->arena);
    }
    free(comparison->measurements);
    free(comparison->rows);
    *comparison = (struct comparison){0};
}
