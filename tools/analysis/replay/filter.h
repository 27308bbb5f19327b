/* Which events of one trace count, in that trace's own ticks and ids. Any number of threads may ask
 * it. */
#ifndef TOOLS_ANALYSIS_REPLAY_FILTER_H
#define TOOLS_ANALYSIS_REPLAY_FILTER_H

#include "core/replay/replay.h"
#include "tools/analysis/base/keyed_table.h"

struct filter {
    uint64_t from_ticks, to_ticks;
    bool is_from_selection; /* it comes from a selection, so threads with nothing in it are left out
                             */
    bool cuts_threads, cuts_labels;
    struct keyed_table threads, labels; /* the sets of ids that count, if it cuts by them */
    uint64_t thread_bits;               /* as in an index entry */
    bool is_one_stack;
    uint64_t stack_id;
};

/* One that takes all. */
void filter_init(struct filter *filter);
void filter_deinit(struct filter *filter);

/* From here on it takes only the threads that are added. */
void filter_cut_threads(struct filter *filter);

/* False without memory. */
bool filter_add_thread(struct filter *filter, uint32_t thread);

bool filter_takes_labels(const struct filter *filter, uint32_t labels);
bool filter_takes(const struct filter *filter, uint32_t thread, uint32_t labels);

/* It refers to the filter, and leaves out what lies before `first_ticks` too. */
struct replay_selection filter_for_replay(const struct filter *filter, uint64_t first_ticks);

#endif
