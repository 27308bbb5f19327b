#include "tools/analysis/merge/load_state.h"

#include <stdlib.h>

#include "tools/analysis/merge/rank_times.h"

void load_state_destroy(struct load_state *state)
{
    rank_times_destroy(state->rank_times);
    size_t count;
    struct loaded_trace **traces = load_state_traces(state, &count);
    for (size_t i = 0; i < count; i++)
        loaded_trace_destroy(traces[i]);
    buffer_deinit(&state->notes);
    buffer_deinit(&state->shares);
    buffer_deinit(&state->traces);
    path_index_deinit(&state->rows);
    free(state->path_of_row);
    free(state->is_removed);
    free(state->is_focused);
    free(state);
}

void load_state_show_progress(const struct load_state *state, enum progress_stage stage,
                              const struct loaded_trace *trace, uint64_t read_bytes)
{
    read_bytes += trace ? trace->earlier_bytes : 0;
    /* A trace may grow while it is read. */
    if (state->total_bytes && read_bytes > state->total_bytes)
        read_bytes = state->total_bytes;
    if (state->progress.show)
        state->progress.show(state->progress.context, stage, read_bytes, state->total_bytes);
}
