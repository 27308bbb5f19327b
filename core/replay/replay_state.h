/* The private state of a replay, and its fast loop for long stretches of common events. Only
 * replay.c and replay_common.c include this. The loop must count the same as replay.c does one
 * event at a time. */
#ifndef CORE_REPLAY_REPLAY_STATE_H
#define CORE_REPLAY_REPLAY_STATE_H

#include "core/base/cursor.h"
#include "core/replay/call_stack.h"
#include "core/replay/replay.h"

struct replay {
    struct path_tree *tree;
    const struct event_block *block;
    uint32_t next; /* the index of the next event */
    struct cursor arguments;
    struct replay_run run;

    struct replay_selection selection;
    bool is_taken; /* the thread and its labels are selected */
    bool is_past;  /* the run has reached the window's end */

    struct {
        struct value_costs costs;
        uint32_t latest_functions[COMMON_VALUE_KINDS];
    } values; /* of this run */

    struct replay_slicer *slicer;
    struct call_timer *timer;
    struct timed_stack *own, *stack; /* the thread's own, and the one that it runs on */
    bool is_out_of_memory;
    bool is_retiming; /* the frames that are pushed are no new calls */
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

/* Replays events for as long as they are of the common kind: an entry on a known path or an exit,
 * inside a timed frame and inside the selection. It stops before any other event. */
void replay_common(struct replay *replay);

static inline bool replay_is_at_values(const struct replay *replay)
{
    uint32_t symbol =
        replay->next < replay->block->count ? replay->block->symbols[replay->next] : 0;
    return symbol == EVENT_VALUES || symbol - EVENT_VALUES_AGAIN < COMMON_VALUE_KINDS;
}

/* Replays the value events that come next. */
enum decoder_status replay_values(struct replay *replay);

#endif
