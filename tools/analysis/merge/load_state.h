/* What a loaded profile remembers of its traces, for walks and summaries. One thread at a time. */
#ifndef TOOLS_ANALYSIS_MERGE_LOAD_STATE_H
#define TOOLS_ANALYSIS_MERGE_LOAD_STATE_H

#include "tools/analysis/replay/loaded_trace.h"

struct load_state {
    struct buffer notes;  /* const char *: the warnings that a summary of it must repeat */
    struct buffer shares; /* struct label_share by process, with indexes of labels other than 0 */
    bool is_cut;          /* by a selection, or by taking functions away */

    /* The rest is for walks. */
    bool keeps_traces, has_labels_apart;
    struct buffer traces;   /* struct source *, in order; NULL for one with nothing to walk */
    struct path_index rows; /* the index of the path table at loading */
    uint32_t *path_of_row;  /* which path has that row's time now, or PROFILE_NONE */
    bool *is_removed;       /* by function */
};

void load_state_destroy(struct load_state *state);

static inline struct loaded_trace **load_state_traces(const struct load_state *state, size_t *count)
{
    *count = state->traces.bytes / sizeof(void *);
    return (struct loaded_trace **)(void *)state->traces.data;
}

#endif
