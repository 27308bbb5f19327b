#include "tools/analysis/base/packed_durations.h"

#include <string.h>

static void free_durations(void *item, void *offset)
{
    struct histogram durations;
    memcpy(&durations, (const char *)item + *(size_t *)offset, sizeof durations);
    histogram_deinit(&durations);
}

void packed_array_deinit_durations(struct packed_array *array, size_t offset)
{
    packed_array_visit_using(array, offset + offsetof(struct histogram, cells), sizeof(void *),
                             free_durations, &offset);
    packed_array_deinit(array);
}

/* Merging may move the cells, so the array must not be left with its earlier copy of the item. */
bool packed_array_put_merging(struct packed_array *array, size_t index, void *item,
                              struct histogram *own, const struct histogram *more)
{
    if ((!more || histogram_merge(own, more)) && packed_array_put(array, index, item))
        return true;
    histogram_deinit(own);
    packed_array_take(array, index, item);
    return false;
}
