/* Rewrites runs as a capture is to see them: without the frames that were open at its beginning,
 * without labels, and on a clock that stands still for the tracer's stalls, fences and untimed
 * hooks, so that single calls are free of them too. For the writer. */
#ifndef RUNTIME_CAPTURE_CAPTURE_TRIM_H
#define RUNTIME_CAPTURE_CAPTURE_TRIM_H

#include "core/format/encoder.h"
#include "runtime/state/map.h"

#define CAPTURE_NO_FLOOR UINT32_MAX

/* A thread's own stack or a fiber. */
struct capture_stack {
    uint32_t floor;  /* the depth below its outermost frame from inside the capture */
    uint32_t thread; /* that was on it at the end of its last run, or 0 */
    uint64_t true_ticks, trimmed_ticks; /* of that moment */
    uint32_t node;                      /* these two are for capture_profile.c */
    struct buffer callees;
};

/* All zero is ready for use. */
struct capture_trim {
    struct map stacks;
    size_t count_after_sweep;
};

void capture_trim_deinit(struct capture_trim *trim);

/* `trimmed`, and the stacks that it names, last until the next call. False without memory. */
bool capture_trim_run(struct capture_trim *trim, const struct event_block *run,
                      struct event_block *trimmed);

/* NULL if it has not been seen lately, and so has no frame from inside the capture. */
struct capture_stack *capture_trim_stack(const struct capture_trim *trim, uint32_t thread,
                                         uint64_t stack_id);

#endif
