#include "tools/analysis/model/path_table.h"

#include <stdlib.h>

#include "tools/analysis/base/packed_durations.h"

void path_table_init(struct path_table *table)
{
    *table = (struct path_table){.rows = PACKED_ARRAY_OF(struct profile_path)};
    path_index_init(&table->index);
}

void path_free_durations(const struct profile_path *path)
{
    histogram_deinit((struct histogram *)&path->durations);
}

void path_rows_deinit(struct packed_array *rows)
{
    packed_array_deinit_durations(rows, offsetof(struct profile_path, durations));
}

void path_table_deinit(struct path_table *table)
{
    path_rows_deinit(&table->rows);
    path_index_deinit(&table->index);
}

static void add_sums(struct profile_path *sum, const struct profile_path *more)
{
    sum->open |= more->open;
    sum->calls += more->calls;
    sum->untimed_calls += more->untimed_calls;
    times_add(&sum->inclusive, &more->inclusive);
    times_add(&sum->exclusive, &more->exclusive);
}

bool path_add_figures(struct profile_path *sum, const struct profile_path *more)
{
    add_sums(sum, more);
    return histogram_merge(&sum->durations, &more->durations);
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

uint32_t path_table_add(struct path_table *table, uint32_t parent, const struct profile_path *path)
{
    if (parent == PATH_EMPTY && path->labels) {
        table->last_labels = larger(table->last_labels, path->labels);
        parent = path_index_child(&table->index, PATH_EMPTY, path_frame_of_labels(path->labels));
        if (parent == PATH_EMPTY)
            return PATH_EMPTY;
    }
    table->last_function = larger(table->last_function, path->function);
    uint32_t row = path_index_child(&table->index, parent, path->function + 1);
    if (row == PATH_EMPTY)
        return PATH_EMPTY;
    struct profile_path sum;
    add_sums(packed_array_get(&table->rows, row, &sum), path);
    return packed_array_put_merging(&table->rows, row, &sum, &sum.durations, &path->durations)
               ? row
               : PATH_EMPTY;
}

bool path_table_absorb(struct path_table *table, uint32_t row, const struct profile_path *callee)
{
    struct profile_path caller;
    packed_array_get(&table->rows, row, &caller);
    times_add(&caller.exclusive, &callee->exclusive);
    return packed_array_put(&table->rows, row, &caller);
}

bool path_table_mark_open(struct path_table *table, uint32_t row)
{
    for (; row != PATH_EMPTY; row = path_index_key(&table->index, row).parent) {
        struct profile_path path;
        packed_array_get(&table->rows, row, &path);
        if (path.open)
            break;
        path.open = true;
        if (!packed_array_put(&table->rows, row, &path))
            return false;
    }
    return true;
}

/* The place of a row's frame in the order of siblings, counted from 1. Labels come after all
 * functions. */
static size_t rank_of(const struct path_table *table, uint32_t row)
{
    uint32_t frame = path_index_key(&table->index, row).frame;
    return path_frame_labels(frame) ? table->last_function + 1 + path_frame_labels(frame) : frame;
}

/* Returns all rows but PATH_EMPTY, sorted by rank with a counting sort. */
static uint32_t *rows_by_function(const struct path_table *table)
{
    const struct path_index *index = &table->index;
    size_t last_rank = (size_t)table->last_function + 1 + table->last_labels;
    uint32_t *starts = calloc(last_rank + 1, sizeof *starts);
    uint32_t *sorted = starts ? calloc(index->count, sizeof *sorted) : NULL;
    if (sorted) {
        for (uint32_t row = 1; row < index->count; row++)
            starts[rank_of(table, row)]++;
        for (size_t i = 1; i <= last_rank; i++)
            starts[i] += starts[i - 1];
        for (uint32_t row = 1; row < index->count; row++)
            sorted[starts[rank_of(table, row) - 1]++] = row;
    }
    free(starts);
    return sorted;
}

/* Returns for each row the number of paths in the subtrees of its earlier siblings. */
static uint32_t *places_among_siblings(const struct path_index *index, const uint32_t *sorted)
{
    uint32_t *placed = calloc(index->count, sizeof *placed);
    uint32_t *places = placed ? calloc(index->count, sizeof *places) : NULL;
    /* At first each item is the size of the row's own subtree. */
    for (uint32_t row = index->count - 1; places && row > PATH_EMPTY; row--) {
        struct path_key key = path_index_key(index, row);
        places[row] += path_key_is_call(key);
        places[key.parent] += places[row];
    }
    for (uint32_t i = 0; places && i + 1 < index->count; i++) {
        uint32_t row = sorted[i], size = places[row];
        uint32_t *earlier = &placed[path_index_key(index, row).parent];
        places[row] = *earlier;
        *earlier += size;
    }
    free(placed);
    return places;
}

/* Fills in a row's parent, function, depth and labels, and gives it its place. Its parent must have
 * been placed already. */
static bool place_row(struct path_table *table, uint32_t row, uint32_t *places, uint32_t *order)
{
    struct path_key key = path_index_key(&table->index, row);
    if (!path_key_is_call(key))
        return true;
    struct path_key above = path_index_key(&table->index, key.parent);
    bool is_root = !path_key_is_call(above);
    struct profile_path path, parent;
    packed_array_get(&table->rows, row, &path);
    packed_array_get(&table->rows, key.parent, &parent);
    path.function = key.frame - 1;
    path.depth = is_root ? 0 : parent.depth + 1;
    path.parent = is_root ? PROFILE_NONE : places[key.parent];
    path.labels = is_root ? path_frame_labels(above.frame) : parent.labels;
    places[row] += places[key.parent] + !is_root;
    order[places[row]] = row;
    return packed_array_put(&table->rows, row, &path);
}

uint32_t *path_table_install(struct path_table *table, struct profile *profile)
{
    struct path_index *index = &table->index;
    if (!table->keeps_index)
        path_index_drop_slots(index);
    uint32_t *order = rows_by_function(table);
    uint32_t *places = order ? places_among_siblings(index, order) : NULL;
    bool ok = places != NULL;
    uint32_t count = ok ? places[PATH_EMPTY] : 0;
    if (ok)
        places[PATH_EMPTY] = 0;
    for (uint32_t row = 1; ok && row < index->count; row++)
        ok = place_row(table, row, places, order);
    if (!ok) {
        free(order);
        free(places);
        return NULL;
    }
    for (uint32_t row = 0; row < index->count; row++)
        if (!path_key_is_call(path_index_key(index, row)))
            places[row] = PROFILE_NONE;
    profile->path_rows = table->rows;
    profile->row_of_path = order;
    profile->path_count = count;
    table->rows = PACKED_ARRAY_OF(struct profile_path);
    return places;
}
