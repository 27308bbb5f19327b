/* Trimming rewrites a run of events as a capture is to see it. Labels go, and so do the frames that
 * were open when the capture began. The time of stalls, fences and untimed hooks is taken off the
 * clock, so that the durations of single calls are free of it too. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_TRIM_H
#define RUNTIME_CAPTURE_CAPTURE_TRIM_H

#include "core/format/encoder/encoder.h"
#include "runtime/state/map.h"

#define CAPTURE_NO_FLOOR UINT32_MAX

/* A thread's own stack or a fiber. */
struct capture_stack {
    uint32_t
        floor; /* how many of its frames are from before the capture; CAPTURE_NO_FLOOR if all are */
    uint32_t thread; /* the thread that was on this stack at the end of its last run, or 0 */
    uint64_t true_ticks, trimmed_ticks; /* both clocks at the end of that run */
    uint32_t node;                      /* these two are for capture_profile.c */
    struct buffer callees;
};

/* All zero is ready for use. */
struct capture_trim {
    struct map stacks;
    size_t count_after_sweep;
};

/* Holds the latest trimmed run. All captures share one. All zero is ready for use. */
struct trim_buffers {
    struct buffer symbols, times, arguments;
};

void capture_trim_deinit(struct capture_trim *trim);

/* `trimmed` points into `buffers`. The stacks that it names can be looked up until the next call.
 * False without memory. */
bool capture_trim_run(struct capture_trim *trim, struct trim_buffers *buffers,
                      const struct event_block *run, struct event_block *trimmed);

/* NULL if the stack has not been seen lately, in which case it has no frame from inside the
 * capture. */
struct capture_stack *capture_trim_stack(const struct capture_trim *trim, uint32_t thread,
                                         uint64_t stack_id);

#endif
