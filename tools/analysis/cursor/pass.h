/* Replays a trace again after it has been loaded into a profile, a chunk at a time. The event
 * cursor and profile_of_call are built on it. A trace can be in only one pass at a time. */
#ifndef TOOLS_ANALYSIS_CURSOR_PASS_H
#define TOOLS_ANALYSIS_CURSOR_PASS_H

#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/replay/workers.h"

/* All zero may be given to pass_deinit. */
struct pass {
    struct tally tally; /* what has been replayed so far */
    struct chunk_stream chunks;
    struct workers workers;
    bool is_running;
};

/* Returns the profile's index of a thread of the trace, or PROFILE_NONE. */
uint32_t pass_thread_index(const struct profile *profile, const struct loaded_trace *trace,
                           uint32_t id);

/* The functions that take an error fill it in when they return false. */

/* Fails unless the profile was loaded with `for_cursor`. */
bool pass_is_possible(const struct profile *profile, struct profile_error *error);

/* Only the events that the filter takes will count. With a timer, which may be NULL, the tally
 * keeps no sums by path. Call pass_deinit whether this succeeds or not. */
bool pass_init(struct pass *pass, struct loaded_trace *trace, const struct filter *filter,
               struct call_timer *timer, struct profile_error *error);

/* Call this before the first step of a pass without a timer. The slicer then sees all runs, in
 * order, and `on_run` hears of the end of each with the slicer as its context. */
void pass_use_slicer(struct pass *pass, struct replay_slicer *slicer, replay_listener *on_run);

/* Replays the next chunk. When it returns false, call pass_finish. */
bool pass_step(struct pass *pass);

/* Ends the calls that are still open. It also reports a step that failed, and a file that has
 * changed since it was loaded. */
bool pass_finish(struct pass *pass, struct profile_error *error);

/* The pass need not have finished. */
void pass_deinit(struct pass *pass);

#endif
