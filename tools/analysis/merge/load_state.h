/* What a profile remembers of its loading, beyond what views need. The event cursor reads the
 * traces again through it, and the summary writer takes notes and shares from it. One thread at a
 * time may use a profile. */
#ifndef TOOLS_ANALYSIS_MERGE_LOAD_STATE_H
#define TOOLS_ANALYSIS_MERGE_LOAD_STATE_H

#include "tools/analysis/replay/loaded_trace.h"

struct profile_span;

struct load_state {
    struct buffer notes;  /* const char *: the warnings that a summary of it must repeat */
    struct buffer shares; /* struct label_share by process, with indexes of labels other than 0 */
    bool is_cut;          /* a selection or a reshaping has left something out */
    bool has_outside_apart;
    struct rank_times *rank_times; /* NULL unless the profile was loaded with `for_spreads` */

    /* As in the options, for later passes. */
    unsigned workers;
    struct profile_progress progress;
    uint64_t total_bytes; /* of all inputs, or 0 if that is unknown */

    /* The rest is kept only if the profile was loaded with `for_cursor`. The rows and their
     * paths are also kept for the times of ranks. */
    bool keeps_traces, has_labels_apart;
    /* An array of struct loaded_trace *, in the order of loading. A trace without single calls is
     * NULL. */
    struct buffer traces;
    struct path_index rows; /* the index of the path table at loading */
    uint32_t *path_of_row;  /* the path that has each row's time now, or PROFILE_NONE */
    bool *is_removed;       /* by function */
    bool *is_focused;       /* by function, or NULL without a focus */
    bool lacks_paths;       /* because of `only_for_steps` */
    /* If this is set, the cursor gives only the calls that have values and that it takes. */
    bool (*takes_call)(void *context, const struct profile_span *call);
    void *takes_context;
};

void load_state_destroy(struct load_state *state);

/* Shows how far a pass has come in one of the traces. `trace` is NULL for PROGRESS_PAUSED. */
void load_state_show_progress(const struct load_state *state, enum progress_stage stage,
                              const struct loaded_trace *trace, uint64_t read_bytes);

static inline struct loaded_trace **load_state_traces(const struct load_state *state, size_t *count)
{
    *count = state->traces.bytes / sizeof(void *);
    return (struct loaded_trace **)(void *)state->traces.data;
}

#endif
