/* Replays the events of a chunk: it follows each thread's stack, and adds calls and ticks to a path
 * tree. Chunks may come in any order, and may go to different trees that are merged later. It makes
 * no OS calls. One thread at a time may use each tree. */
#ifndef CORE_REPLAY_REPLAY_H
#define CORE_REPLAY_REPLAY_H

#include "core/format/decoder.h"
#include "core/replay/call_timer.h"
#include "core/replay/path_tree.h"

/* Sums over a thread's events. The ticks are only those that belong to some function. */
struct replay_totals {
    uint64_t events; /* entries and exits */
    uint64_t calls, untimed_calls;
    /* Calls without a timed caller. The cost that would fall on a caller is in nobody's time. */
    uint64_t outermost_timed_calls, outermost_untimed_calls;
    /* What fusing has spared of the untimed calls' cost, and the part that has no timed caller. */
    uint64_t spared_shares, outermost_spared_shares;
    /* The same for what value events cost, in cost units. */
    uint64_t value_units, outermost_value_units;
    uint64_t ticks, stall_ticks, wait_ticks;
    uint64_t gap_events, gaps;
    struct wait_parts wait_parts;
};

/* One run, and where its thread stood after it. */
struct replay_run {
    uint32_t thread;
    uint32_t node;
    uint32_t labels;
    uint64_t end_ticks;
    uint64_t stack_id;
    uint64_t epoch;
    uint64_t fence_ticks;
    uint32_t position;
    bool broken; /* it stopped at a malformed event, so position and epoch are unknown */
    struct replay_totals totals;
};

/* Hears of each run after it has been replayed. It returns false if it runs out of memory. */
typedef bool replay_listener(void *context, const struct replay_run *run);

/* Says which events count. The others only move the stack, which may add nodes that have no calls
 * and no time. A call counts if its entry does. `from_ticks` is inside the window, and `to_ticks`
 * is not.
 *
 * A run that goes past `to_ticks` is reported as it stood at that time, and a run that starts later
 * is not reported. The `events` in a reported run's totals are all that it has, selected or not. */
struct replay_selection {
    uint64_t from_ticks, to_ticks;
    /* This is asked when a run starts and when its labels change. NULL takes all threads and
     * labels. */
    bool (*takes)(void *context, uint32_t thread, uint32_t labels);
    void *context;
    bool is_one_stack; /* events count only while a thread runs on `stack_id` */
    uint64_t stack_id;
};

/* Cuts runs at given moments, so that its owner can take the figures out of the tree after each
 * slice of a run. */
struct replay_slicer {
    /* This is called when a run starts, and whenever the run reaches `end_ticks`. It must set
     * `end_ticks` to a later moment. It returns false if it runs out of memory. */
    bool (*cut)(struct replay_slicer *slicer, const struct replay_run *run, bool is_start);
    uint64_t end_ticks;
    struct hook_costs costs; /* of the block that is being replayed */
    /* Replay appends nodes to this, as uint32_t. Provided that the tree had no calls at the last
     * cut, all figures since then are on these nodes and their ancestors. */
    struct buffer visited;
};

struct replay_setup {
    struct path_tree *tree;
    replay_listener *on_run; /* or NULL */
    void *context;
    const struct replay_selection *selection; /* NULL for all events */
    struct call_timer *timer;                 /* or NULL. It needs blocks in order, or a relay */
    struct replay_slicer *slicer;             /* or NULL */
};

/* If the block is malformed, the events before the fault still count. */
enum decoder_status replay_block(const struct replay_setup *setup, const struct event_block *block);

void replay_totals_add(struct replay_totals *sum, const struct replay_totals *more);

#endif
