#include "tools/analysis/model/path_table.h"

#include <stdlib.h>

#include "tools/analysis/base/packed_durations.h"
#include "tools/analysis/model/path_order.h"

/* Reports read each row several times, and most profiles have no more rows than this. */
enum { PLAIN_ROWS = 1 << 15 };

void path_table_init(struct path_table *table)
{
    *table = (struct path_table){.rows = PACKED_ARRAY_OF(struct profile_path)};
    table->rows.plain_items = PLAIN_ROWS;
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

uint32_t path_table_add(struct path_table *table, uint32_t parent, const struct profile_path *path)
{
    if (parent == PATH_EMPTY && path->labels) {
        parent = path_index_child(&table->index, PATH_EMPTY, path_frame_of_labels(path->labels));
        if (parent == PATH_EMPTY)
            return PATH_EMPTY;
    }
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

/* Fills in a row's parent, function, depth and labels. Its parent must have them already. */
static bool place_row(struct path_table *table, uint32_t row, const uint32_t *places)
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
    return packed_array_put(&table->rows, row, &path);
}

uint32_t *path_table_install(struct path_table *table, struct profile *profile)
{
    struct path_index *index = &table->index;
    if (!table->keeps_index)
        path_index_drop_slots(index);
    struct path_order order = {0};
    bool ok = path_order_find(&order, index);
    for (uint32_t row = 1; ok && row < index->count; row++)
        ok = place_row(table, row, order.places);
    if (!ok) {
        free(order.rows);
        free(order.places);
        return NULL;
    }
    profile->path_rows = table->rows;
    profile->row_of_path = order.rows;
    profile->path_count = order.count;
    table->rows = PACKED_ARRAY_OF(struct profile_path);
    return order.places;
}
