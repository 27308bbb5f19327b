#include "tools/analysis/merge/origin.h"

#include <stdlib.h>

void origin_destroy(struct profile_origin *origin)
{
    if (!origin)
        return;
    size_t count;
    struct source **sources = origin_sources(origin, &count);
    for (size_t i = 0; i < count; i++)
        source_destroy(sources[i]);
    buffer_deinit(&origin->notes);
    buffer_deinit(&origin->shares);
    buffer_deinit(&origin->sources);
    path_index_deinit(&origin->rows);
    free(origin->path_of_row);
    free(origin->is_removed);
    free(origin);
}
