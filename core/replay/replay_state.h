/* The private state of a replay, which the files replay*.c share. The fast loop of replay_common.c
 * must count the same as replay.c does one event at a time. */
#ifndef CORE_REPLAY_REPLAY_STATE_H
#define CORE_REPLAY_REPLAY_STATE_H

#include "core/base/cursor.h"
#include "core/replay/replay.h"
#include "core/replay/timer_event.h"

enum { MOST_OWN_CALLS = 256 };

/* The start of an untimed call that has had no stamp inside it. */
#define UNSTAMPED UINT64_MAX

/* The innermost open calls, which the fast loop has entered and the timer has not heard of. Most of
 * them end without it ever doing so. The arrays start at 1. */
struct own_calls {
    size_t count;
    uint32_t node;      /* of the innermost one */
    uint64_t end_ticks; /* when the fast loop last stopped */
    /* The sum of the stalls, the part of it that the timer has heard of, and the last one's end. */
    uint64_t stall_ticks, told_stall_ticks, stall_end_ticks;
    /* The first start is UNSTAMPED if the timer's innermost call may be waiting for a stamp. */
    uint64_t starts[MOST_OWN_CALLS + 1];
    /* The sum of the stalls at each start. It is set only for starts before `stall_end_ticks`. */
    uint64_t earlier_stalls[MOST_OWN_CALLS + 1];
    /* NULL unless the timer skips steps. The first is of the timer's innermost call. */
    struct own_step {
        uint64_t entry_ticks, skipped_ns;
    } * steps;
};

struct replay {
    struct path_tree *tree;
    const struct event_block *block;
    uint32_t next; /* the index of the next event */
    struct cursor arguments;
    struct replay_run run;
    struct buffer frames; /* of a stack that is moving to another path */

    struct replay_selection selection;
    bool is_taken; /* the thread and its labels are selected */
    bool is_past;  /* the run has reached the window's end */

    struct {
        struct value_costs costs;
        struct value_event latest[COMMON_VALUE_KINDS]; /* without their words */
    } values;                                          /* of this run */

    struct replay_slicer *slicer;
    struct call_timer *timer;
    struct own_calls *own;
    /* The timer's calls and the own ones make up just the run's path, and the timer has no
     * arguments for the next call. */
    bool is_in_step;
    bool is_out_of_memory;
};

static inline uint64_t replay_take_ticks(struct cursor *arguments, uint8_t time)
{
    if (time == TIME_IN_ARGUMENTS)
        return cursor_varint(arguments);
    return time == TIME_UNTIMED ? 0 : time;
}

/* The run's present time, which is held at the start of the window until the window begins. */
static inline uint64_t replay_now(const struct replay *replay)
{
    uint64_t from_ticks = replay->selection.from_ticks;
    return replay->run.end_ticks > from_ticks ? replay->run.end_ticks : from_ticks;
}

/* Replays events for as long as they are of the common kind: an entry or an exit inside a timed
 * frame and inside the selection, which the timer need not hear of. It stops before any other. */
void replay_common(struct replay *replay);

/* The next four set `is_out_of_memory` if they fail. */

/* Tells the timer, if there is one, of the own calls and then of the event. The run must already
 * stand on the node that an entry or an exit leads to. */
void replay_tell(struct replay *replay, struct timer_event *event);

/* The clock was read. The untimed calls on top that had no stamp inside them start here. */
void replay_stamp(struct replay *replay, uint64_t now_ticks);

/* Tells the timer of a stamp for its own calls. No stall may have come since. */
void replay_pass_stamp(struct replay *replay, uint64_t ticks);

/* A stall has just ended. Its stamp comes afterwards. */
void replay_stall(struct replay *replay, uint64_t ticks);

static inline bool replay_is_at_values(const struct replay *replay)
{
    uint32_t symbol =
        replay->next < replay->block->count ? replay->block->symbols[replay->next] : 0;
    return symbol == EVENT_VALUES || symbol - EVENT_VALUES_AGAIN < COMMON_VALUE_KINDS;
}

/* Replays the value events that come next. */
enum decoder_status replay_values(struct replay *replay);

#endif
