/* Loads the recent end of a growing trace, at a cost that does not grow with the trace. It keeps
 * track of the few earlier chunks that later ones depend on, and tells the loader to skip all the
 * others. For intervals.c, one thread at a time. */
#ifndef TOOLS_CTL_MEASURE_EXCERPT_H
#define TOOLS_CTL_MEASURE_EXCERPT_H

#include "tools/ctl/process/target.h"

struct excerpt {
    struct target *target;
    uint64_t recent_offset;      /* every chunk from this offset on is read */
    struct buffer names;         /* a file_extent for each earlier chunk that names things */
    struct keyed_table threads;  /* the latest chunks of each thread that has not ended */
    struct file_extent clock;    /* the latest chunk of clock records */
    uint64_t start_monotonic_ns; /* when the trace began, or 0 while that is unknown */
    struct decoder decoder;
    struct buffer scratch;
};

void excerpt_init(struct excerpt *excerpt, struct target *target);
void excerpt_deinit(struct excerpt *excerpt);

uint64_t excerpt_trace_bytes(const struct excerpt *excerpt);

/* Makes later loads skip the events in the first `trace_bytes` of the trace, except for the latest
 * chunk of each thread. On failure, this call and the next set the target's `problem`. */
bool excerpt_skip(struct excerpt *excerpt, uint64_t trace_bytes);

/* Returns NULL on failure. The profile has no warnings, because the loader takes the skipped chunks
 * for damage. */
struct profile *excerpt_load(struct excerpt *excerpt, const struct profile_selection *selection);

#endif
