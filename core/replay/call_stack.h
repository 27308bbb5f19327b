/* The side of a call timer that replay drives: it opens and ends calls on the timer's stacks. Only
 * core/replay/ includes this. The functions that return bool return false without memory. */
#ifndef CORE_REPLAY_CALL_STACK_H
#define CORE_REPLAY_CALL_STACK_H

#include "core/replay/call_timer.h"

/* The node of an open call after call_timer_forget_nodes has taken its real node away. */
enum { NODE_FORGOTTEN = PATH_EMPTY };

/* Finds or adds the stack of a fiber, or the thread's own stack if `stack_id` is 0. Returns NULL
 * without memory. */
struct timed_stack *call_stack_of(struct call_timer *timer, uint32_t thread, uint64_t stack_id);

/* A thread stops running on the stack. A fiber's stack is freed if it has no open calls. */
void call_stack_leave(struct call_timer *timer, struct timed_stack *stack);

/* A thread runs on the stack again. The time since `left_ticks` does not count toward the durations
 * of its open calls. */
void call_stack_come_back(struct timed_stack *stack, uint64_t now_ticks);

/* Keeps the arguments of the call that comes next. Any other entry or exit discards them. */
bool call_stack_expect(struct timed_stack *stack, const struct value_event *arguments);

/* Describes the call on top of the stack, as if it ended at `now_ticks`. */
struct timed_span call_stack_top(const struct timed_stack *stack, uint64_t now_ticks);

bool call_stack_push(struct timed_stack *stack, const struct open_call *call);

/* The clock was read. The untimed calls on top that had no stamp inside them now start here. */
void call_stack_stamp(struct timed_stack *stack, uint64_t now_ticks);

/* How call_stack_pop_to ends the calls above `depth`. */
enum call_ending {
    CALL_EXITS,
    CALL_IS_CUT, /* its exit is not among the events, so it has no duration */
};
bool call_stack_pop_to(struct call_timer *timer, struct timed_stack *stack, uint32_t depth,
                       uint64_t now_ticks, enum call_ending ending);

/* Passes a span to the timer's listener, unless the timer's limits rule it out. */
bool call_timer_report(struct call_timer *timer, struct timed_span span);

/* Changes a thread's labels. If it had any, the stretch under them is reported as a span. */
bool call_timer_relabel(struct call_timer *timer, struct timed_stack *own, uint32_t labels,
                        uint64_t now_ticks);

/* Adds the duration of a call that has ended to its histogram. */
bool call_timer_count(struct call_timer *timer, const struct open_call *call, uint64_t ticks);

void call_timer_free_durations(struct call_timer *timer);

/* Makes the cache of durations as large as it should be. Call it before each block. */
bool call_timer_prepare(struct call_timer *timer);

/* Counts the calls whose keys the fast loop has listed. */
bool call_timer_count_keys(struct call_timer *timer);

/* Counts the calls in cells of another timer, whose nodes have become those in `moved_to`. */
bool call_timer_add_cells(struct call_timer *timer, const uint64_t *cells, size_t count,
                          const uint32_t *moved_to);

#endif
