/* Turns the user's selection into a filter for each trace, and tells what in it matches nothing.
 * One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_SELECTOR_H
#define TOOLS_ANALYSIS_REPLAY_SELECTOR_H

#include "tools/analysis/replay/loaded_trace.h"

struct selector {
    const struct profile_selection *asked;
    bool *was_matched; /* for the threads, then the labels */
    /* Since 1970: what all traces together cover, and the window. */
    uint64_t start_ns, first_event_ns, end_ns;
    uint64_t from_ns, to_ns;
    /* The trace whose events were the first to go on as a summary, or NULL, and when they did. */
    const char *summarized;
    uint64_t summarized_ns;
};

/* All that return false fill in the error. */

bool selector_init(struct selector *selector, const struct profile_selection *asked,
                   struct profile_error *error);
void selector_deinit(struct selector *selector);

bool selector_has_window(const struct selector *selector);
bool selector_cuts(const struct selector *selector);

/* For a window: shows it each surveyed trace, and then places it among them. */
bool selector_measure(struct selector *selector, const struct loaded_trace *trace,
                      struct profile_error *error);
bool selector_place_window(struct selector *selector, struct profile_error *error);

/* Sets the filter of a surveyed trace. */
bool selector_apply(struct selector *selector, struct loaded_trace *trace,
                    struct profile_error *error);

/* After all traces. */
bool selector_check_matches(const struct selector *selector, struct profile_error *error);

#endif
