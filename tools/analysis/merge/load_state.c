#include "tools/analysis/merge/load_state.h"

#include <stdlib.h>

void load_state_destroy(struct load_state *state)
{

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
