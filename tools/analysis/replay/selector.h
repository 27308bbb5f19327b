/* Turns the user's selection of times, threads and labels into a filter for each trace, and reports
 * the parts of it that match nothing. Any thread may call selector_apply, and only the loading
 * thread the rest. */
#ifndef TOOLS_ANALYSIS_REPLAY_SELECTOR_H
#define TOOLS_ANALYSIS_REPLAY_SELECTOR_H

#include <stdatomic.h>

#include "tools/analysis/replay/loaded_trace.h"

struct selector {
    const struct profile_selection *asked;
    atomic_bool *was_matched; /* for each thread that was asked for, and then each label */
    /* In nanoseconds since 1970: the time that all traces together cover, and then the window. */
    uint64_t start_ns, first_event_ns, end_ns;
    uint64_t from_ns, to_ns;
    /* The name of the trace that was the first to go from events to a summary, or NULL, and the
     * time when it did. */
    const char *summarized;
    uint64_t summarized_ns;
};

/* The functions that take an error fill it in when they return false. */

bool selector_init(struct selector *selector, const struct profile_selection *asked,
                   struct profile_error *error);
void selector_deinit(struct selector *selector);

bool selector_has_window(const struct selector *selector);
bool selector_cuts(const struct selector *selector);

/* A window is given relative to all traces together. Call selector_measure for each indexed trace,
 * and then selector_place_window once. */
bool selector_measure(struct selector *selector, const struct loaded_trace *trace,
                      struct profile_error *error);
bool selector_place_window(struct selector *selector, struct profile_error *error);

/* Sets the filter of a trace, which must have an index if the selection cuts anything. */
bool selector_apply(struct selector *selector, struct loaded_trace *trace,
                    struct profile_error *error);

/* Call this after all traces. It fails if a thread or a label matched nothing. */
bool selector_check_matches(const struct selector *selector, struct profile_error *error);

/* Whether a trace ends before its clock and its first function, so that there is nothing to cut. */
bool selector_finds_nothing_in(const struct loaded_trace *trace);

#endif
