/* The sums of one run, which are made without any earlier run and then added to a tree and a timer.
 * Making them is nearly all the work of a replay, so threads can do that side by side. It makes no
 * OS calls, and one thread at a time may use the sums. Both functions return false without memory.
 */
#ifndef CORE_REPLAY_RUN_SUMS_H
#define CORE_REPLAY_RUN_SUMS_H

#include "core/replay/replay.h"

/* All zero is ready for use. */
struct run_sums {
    struct path_tree tree; /* only the paths of the run, so that merging it is quick */
    struct call_timer timer;
    struct value_reader values;
    struct buffer durations; /* cells, as in recent_durations.h */
    struct buffer timer_events;
    struct buffer moved_to, hashes; /* of uint32_t: what each node becomes, and its path's hash */
    bool is_added;
    uint32_t guesses[1 << 15]; /* what each path became last time, by its hash */
    struct replay_totals totals;
};

/* Replaces the sums by those of a run. `value_kinds` is as in the value_reader of the timer that
 * will get them. */
bool run_sums_make(struct run_sums *sums, const struct event_block *run, unsigned value_kinds);

/* Has the effect of replaying the run with this tree and timer. The timer must keep durations by
 * node, and report nothing but values. */
bool run_sums_add(struct run_sums *sums, struct path_tree *tree, struct call_timer *timer);

void run_sums_deinit(struct run_sums *sums);

#endif
