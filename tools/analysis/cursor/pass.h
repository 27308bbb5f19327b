/* Replays a trace again after it has been loaded into a profile, a chunk at a time. The event
 * cursor and profile_of_call are built on it. A trace can be in only one pass at a time. */
#ifndef TOOLS_ANALYSIS_CURSOR_PASS_H
#define TOOLS_ANALYSIS_CURSOR_PASS_H

#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/replay/workers.h"

/* The caller fills in the members before `tally`, and leaves the rest zero. */
struct pass {
    const struct load_state *state;
    struct chunk_stream chunks;
    /* If the chunks have `steps`, this gets the slices, as in a digest_reader. Each thread's come
     * in order. */
    bool (*on_slice)(void *context, struct trace_slice *slice);
    void *context;
    const struct kept_digests *digests; /* if not NULL, they are read in the place of the chunks */

    struct tally tally; /* what has been replayed so far */
    struct workers workers;
    size_t next_digest;
    _Atomic uint64_t read_bytes; /* of the trace, or of the kept digests */
    bool is_running;
};

/* Returns the profile's index of a thread of the trace, or PROFILE_NONE. */
uint32_t pass_thread_index(const struct profile *profile, const struct loaded_trace *trace,
                           uint32_t id);

/* The functions that take an error fill it in when they return false. */

/* Fails unless the profile was loaded with `for_cursor`. */
bool pass_is_possible(const struct profile *profile, struct profile_error *error);

/* With a timer, the tally keeps no sums by path. Call pass_deinit whether this succeeds or not. */
bool pass_start(struct pass *pass, struct profile_error *error);

/* Replays the next chunk. When it returns false, call pass_finish. */
bool pass_step(struct pass *pass);

/* For the thread that uses the profile, even while another takes the steps. */
void pass_show_progress(const struct pass *pass);

/* Ends the calls that are still open. It also reports a step that failed, and a file that has
 * changed since it was loaded. */
bool pass_finish(struct pass *pass, struct profile_error *error);

/* The pass need not have started or finished. */
void pass_deinit(struct pass *pass);

#endif
