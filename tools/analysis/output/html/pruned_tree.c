#include "tools/analysis/output/html/pruned_tree.h"

#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/ranges.h"

static bool *keep_paths(const struct report *report, size_t limit)
{
    size_t count = report->profile->path_count;
    double *weights = calloc(count + 1, sizeof *weights);
    if (!weights)
        return NULL;
    for (size_t i = 0; i < count; i++)
        weights[i] = NEVER_KEPT;
    for (size_t i = 0; i < report->row_count; i++)
        weights[ROW_AT(report, i)->subject] = weight_of(report, &ROW_AT(report, i)->inclusive);
    bool *kept = keep_heaviest(weights, count, limit);
    free(weights);
    return kept;
}

static uint32_t place_path(struct pruned_tree *tree, const struct profile_path *path, bool kept)
{
    uint32_t above = path->parent == PROFILE_NONE ? 0 : tree->slots[path->parent];
    uint32_t parent = above / SHARES;
    if (!kept || above % SHARES == SHARE_PRUNED) {
        tree->nodes[parent].pruned_paths++;
        return parent * SHARES + SHARE_PRUNED;
    }
    tree->nodes[tree->count] = (struct kept_path){.parent = parent, .function = path->function};
    return (uint32_t)tree->count++ * SHARES + SHARE_OWN;
}

bool pruned_tree_init(struct pruned_tree *tree, const struct report *report, size_t limit)
{
    const struct profile *profile = report->profile;
    *tree = (struct pruned_tree){
        .nodes = calloc((limit < report->row_count ? limit : report->row_count) + 1,
                        sizeof *tree->nodes),
        .slots = calloc(profile->path_count + 1, sizeof *tree->slots),
    };
    bool *kept = tree->nodes && tree->slots ? keep_paths(report, limit) : NULL;
    if (!kept)
        return false;
    tree->nodes[tree->count++] =
        (struct kept_path){PROFILE_NONE, .function = PROFILE_NONE, .path = PROFILE_NONE};
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        uint32_t slot = tree->slots[i] = place_path(tree, path, kept[i]);
        struct kept_path *node = &tree->nodes[slot / SHARES];
        if (slot % SHARES == SHARE_OWN)
            node->path = (uint32_t)i;
        node->calls[slot % SHARES] += path->calls;
        struct times exclusive = path->exclusive;
        times_add(&node->exclusive[slot % SHARES], &exclusive);
    }
    free(kept);
    return true;
}

void pruned_tree_deinit(struct pruned_tree *tree)
{
    free(tree->nodes);
    free(tree->slots);
    *tree = (struct pruned_tree){0};
}

void put_pruned_tree(struct page_data *data, size_t limit)
{
    const struct profile *profile = data->report->profile;
    struct pruned_tree tree;
    data->json.failed |= !pruned_tree_init(&tree, data->report, limit);
    data_open(data, "tree", "[");
    for (size_t i = 0; i < tree.count; i++) {
        const struct kept_path *node = &tree.nodes[i];
        data_integer(data, NULL, i ? i - node->parent : 0);
        data_function(data, NULL, node->function);
        data_integer(data, NULL, node->pruned_paths);
        struct row row = {.inclusive = data->report->total.inclusive};
        if (node->path != PROFILE_NONE) {
            row = (struct row){0};
            row_add_path(&row, profile, PATH_AT(profile, node->path), true);
        }
        data_cost(data, node->calls[SHARE_OWN], &node->exclusive[SHARE_OWN],
                  row.untimed[TIME_EXCLUSIVE]);
        data_cost(data, node->calls[SHARE_PRUNED], &node->exclusive[SHARE_PRUNED],
                  (struct untimed_bound){0});
        data_margins(data, &row.inclusive, row.untimed[TIME_INCLUSIVE]);
        data_integer(data, NULL, row.untimed_calls);
        data_integer(data, NULL, row_holds_untimed_callees(&row));
    }
    data_close(data, "]");
    pruned_tree_deinit(&tree);
}
