/* Says which events of one trace count, in that trace's own ticks and ids. Once it is set up, any
 * number of threads may ask it. */
#ifndef TOOLS_ANALYSIS_REPLAY_FILTER_H
#define TOOLS_ANALYSIS_REPLAY_FILTER_H

#include "core/replay/replay.h"
#include "tools/analysis/base/keyed_table.h"

struct filter {
    uint64_t from_ticks, to_ticks;
    bool is_from_selection; /* the user asked for it, so threads with nothing in it are left out */
    bool cuts_threads, cuts_labels;
    struct keyed_table threads, labels; /* the ids that count, if the flags above are set */
    uint64_t thread_bits;               /* as in an index entry */
    bool is_one_stack;
    uint64_t stack_id;
};

/* Sets up a filter that takes all events. */
void filter_init(struct filter *filter);
void filter_deinit(struct filter *filter);

/* Makes the filter take only the threads that are added afterwards. */
void filter_cut_threads(struct filter *filter);

/* Returns false without memory. */
bool filter_add_thread(struct filter *filter, uint32_t thread);

bool filter_takes_labels(const struct filter *filter, uint32_t labels);
bool filter_takes(const struct filter *filter, uint32_t thread, uint32_t labels);

/* Returns the filter in the form that replay takes, also leaving out what lies before
 * `first_ticks`. The result points to the filter. */
struct replay_selection filter_for_replay(const struct filter *filter, uint64_t first_ticks);

#endif
