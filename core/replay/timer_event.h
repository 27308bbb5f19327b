/* What replay tells a call timer. Replay deals with most calls by itself, so these events are few.
 * They are all that the timer needs in order, and so threads may replay chunks side by side and
 * pass their timer events on to one timer. It makes no OS calls. */
#ifndef CORE_REPLAY_TIMER_EVENT_H
#define CORE_REPLAY_TIMER_EVENT_H

#include "core/replay/call_timer.h"

enum timer_event_kind {
    TIMER_ENTRY,   /* into `node`. `detail` has the call's standing, and TIMER_HAS_STAMP */
    TIMER_EXIT,    /* from `node` */
    TIMER_STAMP,   /* the clock was read */
    TIMER_RESUME,  /* like an entry, for a frame that a run or a switch lists */
    TIMER_RETIME,  /* like an entry, for a frame that is timed from here on, or lies above one */
    TIMER_RUN,     /* of thread `detail`, on stack `value` */
    TIMER_RUN_END, /* `detail` says that the thread's next runs may be left out */
    TIMER_SWITCH,  /* to stack `value` */
    TIMER_LABELS,  /* `value` has them, and `detail` says whether they are selected */
    TIMER_WAIT,    /* of `value` ticks. `detail` has its wait_kind, and TIMER_IS_SELECTED */
    TIMER_SUSPEND,
    TIMER_GAP,
    TIMER_VALUES,  /* `detail` may have TIMER_IS_SELECTED */
    TIMER_SKIPPED, /* callees of the innermost call had no steps, and took `value` nanoseconds */
    TIMER_EVENT_KINDS,
};

/* Bits of `detail`, and the mask for the rest of it. */
enum { TIMER_HAS_STAMP = 4, TIMER_IS_SELECTED = 4, TIMER_DETAIL_MASK = 3 };

struct timer_event {
    enum timer_event_kind kind;
    uint32_t node, detail;
    uint64_t ticks;       /* when it happened */
    uint64_t stall_ticks; /* since the event before it */
    uint64_t value;
    const struct value_event *values; /* of TIMER_VALUES */
};

/* The event's node is one of `tree`. Returns false without memory. */
bool timer_event_apply(struct call_timer *timer, const struct path_tree *tree,
                       const struct timer_event *event);

#endif
