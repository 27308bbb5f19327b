#include "tools/analysis/output/html/pruned_tree.h"

#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/report/grouping.h"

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

/* A kept path, or the root, which stands for the whole profile. */
struct kept_path {
    uint32_t parent, path;
    uint32_t pruned_paths;
    struct row pruned; /* the sum of the paths that were pruned below it */
};

static void put_node(struct page_data *data, size_t back, const struct row *row,
                     uint32_t pruned_paths)
{
    data_integer(data, NULL, back);
    data_function(data, NULL, row->function);
    data_integer(data, NULL, pruned_paths);
    data_row_items(data, row);
}

static void put_nodes(struct page_data *data, const struct kept_path *nodes, size_t count)
{
    const struct profile *profile = data->report->profile;
    data_open(data, "tree", "[");
    for (size_t i = 1; i < count; i++) {
        const struct profile_path *path = PATH_AT(profile, nodes[i].path);
        struct row row = {.function = path->function, .sampled = profile->is_sampled};
        row_add_path(&row, profile, path, true);
        put_node(data, i - nodes[i].parent, &row, 0);
    }
    for (size_t i = 0, written = count; i < count; i++)
        if (nodes[i].pruned_paths)
            put_node(data, written++ - i, &nodes[i].pruned, nodes[i].pruned_paths);
    data_close(data, "]");
}

/* `node_of` gets for each path its own node, or that of its nearest kept caller. */
static size_t place_paths(const struct profile *profile, const bool *kept, struct kept_path *nodes,
                          uint32_t *node_of)
{
    struct row nothing = {.function = PROFILE_NONE, .sampled = profile->is_sampled};
    size_t count = 0;
    nodes[count++] = (struct kept_path){PROFILE_NONE, PROFILE_NONE, 0, nothing};
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        uint32_t parent = node_of[i] = path->parent == PROFILE_NONE ? 0 : node_of[path->parent];
        bool is_below_kept = nodes[parent].path == path->parent;
        if (kept[i] && is_below_kept) {
            node_of[i] = (uint32_t)count;
            nodes[count++] = (struct kept_path){parent, i, 0, nothing};
        } else {
            nodes[parent].pruned_paths++;
            row_add_path(&nodes[parent].pruned, profile, path, is_below_kept);
        }
    }
    return count;
}

void put_pruned_tree(struct page_data *data, size_t limit)
{
    const struct report *report = data->report;
    size_t most = limit < report->row_count ? limit : report->row_count;
    struct kept_path *nodes = data_allocate(data, most, sizeof *nodes);
    uint32_t *node_of = data_allocate(data, report->profile->path_count, sizeof *node_of);
    bool *kept = nodes && node_of ? keep_paths(report, limit) : NULL;
    data->json.failed |= !kept;
    if (kept)
        put_nodes(data, nodes, place_paths(report->profile, kept, nodes, node_of));
    free(kept);
    free(node_of);
    free(nodes);
}
