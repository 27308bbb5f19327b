#include "tools/analysis/model/path_order.h"

#include <stdlib.h>

#include "tools/analysis/model/profile.h"

/* The place of a row's frame in the order of siblings, counted from 1. */
static size_t rank_of(const struct path_index *index, uint32_t row, size_t last_frame)
{
    uint32_t frame = path_index_key(index, row).frame;
    return path_frame_labels(frame) ? last_frame + path_frame_labels(frame) : frame;
}

/* Returns all rows but PATH_EMPTY, sorted by rank with a counting sort. */
static uint32_t *rows_by_rank(const struct path_index *index)
{
    size_t last_frame = 0, last_labels = 0;
    for (uint32_t row = 1; row < index->count; row++) {
        uint32_t frame = path_index_key(index, row).frame, labels = path_frame_labels(frame);
        last_frame = !labels && frame > last_frame ? frame : last_frame;
        last_labels = labels > last_labels ? labels : last_labels;
    }
    uint32_t *starts = calloc(last_frame + last_labels + 1, sizeof *starts);
    uint32_t *sorted = starts ? calloc(index->count, sizeof *sorted) : NULL;
    if (sorted) {
        for (uint32_t row = 1; row < index->count; row++)
            starts[rank_of(index, row, last_frame)]++;
        for (size_t i = 1; i <= last_frame + last_labels; i++)
            starts[i] += starts[i - 1];
        for (uint32_t row = 1; row < index->count; row++)
            sorted[starts[rank_of(index, row, last_frame) - 1]++] = row;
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

bool path_order_find(struct path_order *order, const struct path_index *index)
{
    uint32_t *rows = rows_by_rank(index);
    uint32_t *places = rows ? places_among_siblings(index, rows) : NULL;
    if (!places) {
        free(rows);
        return false;
    }
    *order = (struct path_order){rows, places, places[PATH_EMPTY]};
    places[PATH_EMPTY] = 0;
    for (uint32_t row = 1; row < index->count; row++) {
        struct path_key key = path_index_key(index, row);
        if (!path_key_is_call(key))
            continue;
        places[row] += places[key.parent] + path_key_is_call(path_index_key(index, key.parent));
        rows[places[row]] = row;
    }
    for (uint32_t row = 0; row < index->count; row++)
        if (!path_key_is_call(path_index_key(index, row)))
            places[row] = PROFILE_NONE;
    return true;
}
