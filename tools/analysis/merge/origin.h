/* What a loaded profile remembers of its traces, for walks and summaries. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_ORIGIN_H
#define TOOLS_ANALYSIS_MERGE_ORIGIN_H

#include "tools/analysis/replay/source.h"

struct profile_origin {
    struct buffer notes;  /* const char *: the warnings that a summary of it must repeat */
    struct buffer shares; /* struct label_share by process, with indexes of labels other than 0 */
    bool is_cut;          /* by a selection, or by taking functions away */

    /* The rest is for walks. */
    bool is_walkable, has_labels_apart;
    struct buffer sources;  /* struct source *, in order; NULL for one with nothing to walk */
    struct path_index rows; /* the index of the path table at loading */
    uint32_t *path_of_row;  /* which path has that row's time now, or PROFILE_NONE */
    bool *is_removed;       /* by function */
};

void origin_destroy(struct profile_origin *origin);

static inline struct source **origin_sources(const struct profile_origin *origin, size_t *count)
{
    *count = origin->sources.bytes / sizeof(void *);
    return (struct source **)(void *)origin->sources.data;
}

#endif
