/* Turns the user's selection into a filter for each trace, and tells what in it matches nothing.
 * One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_SELECTION_H
#define TOOLS_ANALYSIS_REPLAY_SELECTION_H

#include "tools/analysis/replay/source.h"

struct selection {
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

bool selection_init(struct selection *selection, const struct profile_selection *asked,
                    struct profile_error *error);
void selection_deinit(struct selection *selection);

bool selection_has_window(const struct selection *selection);
bool selection_cuts(const struct selection *selection);

/* For a window: shows it each surveyed trace, and then places it among them. */
bool selection_measure(struct selection *selection, const struct source *source,
                       struct profile_error *error);
bool selection_place_window(struct selection *selection, struct profile_error *error);

/* Sets the filter of a surveyed trace. */
bool selection_apply(struct selection *selection, struct source *source,
                     struct profile_error *error);

/* After all traces. */
bool selection_check_matches(const struct selection *selection, struct profile_error *error);

#endif
