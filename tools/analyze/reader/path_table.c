#include "tools/analyze/reader/path_table.h"

#include <stdlib.h>

bool path_table_init(struct path_table *table)
{
    *table = (struct path_table){0};
    buffer_put(&table->rows, &(struct profile_path){0}, sizeof(struct profile_path));
    return path_tree_init(&table->index) && !table->rows.failed;
}

void path_table_deinit(struct path_table *table)
{
    path_tree_deinit(&table->index);
    buffer_deinit(&table->rows);
}

struct profile_path *path_table_row(const struct path_table *table, uint32_t row)
{
    return (struct profile_path *)(void *)table->rows.data + row;
}

uint32_t path_table_add(struct path_table *table, uint32_t parent, const struct profile_path *path)
{
    uint32_t row = path_tree_child(&table->index, parent, path->function + 1);
    if (row == table->rows.bytes / sizeof *path) {
        buffer_put(&table->rows, path, sizeof *path);
        return table->rows.failed ? PATH_EMPTY : row;
    }
    struct profile_path *sum = path_table_row(table, row);
    sum->open |= path->open;
    sum->calls += path->calls;
    sum->untimed_calls += path->untimed_calls;
    sum->inclusive_ns += path->inclusive_ns;
    sum->exclusive_ns += path->exclusive_ns;
    sum->inclusive_net_ns += path->inclusive_net_ns;
    sum->exclusive_net_ns += path->exclusive_net_ns;
    sum->inclusive_waiting_ns += path->inclusive_waiting_ns;
    sum->waiting_ns += path->waiting_ns;
    sum->inclusive_uncertainty_ns += path->inclusive_uncertainty_ns;
    sum->exclusive_uncertainty_ns += path->exclusive_uncertainty_ns;
    return row;
}

/* A counting sort of all rows but the empty one. */
static uint32_t *rows_by_function(const struct path_tree *index, size_t function_count)
{
    uint32_t *starts = calloc(function_count + 1, sizeof *starts);
    uint32_t *sorted = starts ? calloc(index->count, sizeof *sorted) : NULL;
    if (sorted) {
        for (uint32_t row = 1; row < index->count; row++)
            starts[index->nodes[row].frame]++;
        for (size_t i = 1; i <= function_count; i++)
            starts[i] += starts[i - 1];
        for (uint32_t row = 1; row < index->count; row++)
            sorted[starts[index->nodes[row].frame - 1]++] = row;
    }
    free(starts);
    return sorted;
}

/* A row comes after its parent and the subtrees of its earlier siblings. */
static uint32_t *depth_first_places(const struct path_tree *index, size_t function_count)
{
    uint32_t *sorted = rows_by_function(index, function_count);
    uint32_t *descendants = calloc(index->count, sizeof *descendants);
    uint32_t *placed = calloc(index->count, sizeof *placed);
    uint32_t *places =
        sorted && descendants && placed ? calloc(index->count, sizeof *places) : NULL;
    if (places) {
        for (uint32_t row = index->count - 1; row > PATH_EMPTY; row--)
            descendants[index->nodes[row].parent] += descendants[row] + 1;
        for (uint32_t i = 0; i + 1 < index->count; i++) {
            uint32_t row = sorted[i];
            places[row] = placed[index->nodes[row].parent];
            placed[index->nodes[row].parent] += descendants[row] + 1;
        }
        places[PATH_EMPTY] = PROFILE_NONE;
        for (uint32_t row = 1; row < index->count; row++) {
            uint32_t parent = index->nodes[row].parent;
            places[row] += parent == PATH_EMPTY ? 0 : places[parent] + 1;
        }
    }
    free(sorted);
    free(descendants);
    free(placed);
    return places;
}

uint32_t *path_table_install(const struct path_table *table, struct profile *profile)
{
    const struct path_tree *index = &table->index;
    uint32_t *places = depth_first_places(index, profile->function_count);
    struct profile_path *paths = places ? calloc(index->count, sizeof *paths) : NULL;
    if (!paths) {
        free(places);
        return NULL;
    }
    for (uint32_t row = 1; row < index->count; row++) {
        struct profile_path *path = &paths[places[row]];
        *path = *path_table_row(table, row);
        path->parent = places[index->nodes[row].parent];
        path->depth = index->details[row].depth - 1;
    }
    free(profile->paths);
    profile->paths = paths;
    profile->path_count = index->count - 1;
    return places;
}
