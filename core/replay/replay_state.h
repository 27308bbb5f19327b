/* The state of a replay, and its loop for the long stretches of common events. For replay.c, which
 * does the same one event at a time. */
#ifndef CORE_REPLAY_REPLAY_STATE_H
#define CORE_REPLAY_REPLAY_STATE_H

#include "core/base/cursor.h"
#include "core/replay/call_stack.h"
#include "core/replay/replay.h"

struct replay {
    struct path_tree *tree;
    const struct event_block *block;
    uint32_t next; /* event */
    struct cursor arguments;
    struct replay_run run;

    struct replay_selection selection;
    bool is_taken; /* the thread and its labels are selected */
    bool is_past;  /* the run has reached the window's end */

    struct call_timer *timer;
    struct timed_stack *own, *stack; /* the thread's own, and the one that it runs on */
    bool is_out_of_memory;
};

static inline uint64_t replay_take_ticks(struct replay *replay, uint8_t time)
{
    if (time == TIME_IN_ARGUMENTS)
        return cursor_varint(&replay->arguments);
    return time == TIME_UNTIMED ? 0 : time;
}

static inline uint64_t replay_smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Nearly every event: an entry on a known path, or an exit, inside a timed frame and the selection.
 * It stops before any other. */
void replay_common(struct replay *replay);

#endif
