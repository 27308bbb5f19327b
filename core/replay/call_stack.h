/* What replay tells a call timer. For replay.c. All return false without memory. */
#ifndef CORE_REPLAY_CALL_STACK_H
#define CORE_REPLAY_CALL_STACK_H

#include "core/replay/call_timer.h"

/* The node of an open call that call_timer_forget_nodes took away. */
enum { NODE_FORGOTTEN = PATH_EMPTY };

/* A thread's own stack for an id of 0, added if need be. NULL without memory. */
struct timed_stack *call_stack_of(struct call_timer *timer, uint32_t thread, uint64_t stack_id);

/* Frees a fiber's stack that has no calls. */
void call_stack_leave(struct call_timer *timer, struct timed_stack *stack);

/* The stack has stood still since `left_ticks`. */
void call_stack_come_back(struct timed_stack *stack, uint64_t now_ticks);

bool call_stack_push(struct timed_stack *stack, struct open_call call);

/* Ends the calls above `depth`. */
enum call_ending {
    CALL_EXITS,
    CALL_IS_CUT, /* its exit is not among the events, so it has no duration */
};
bool call_stack_pop_to(struct call_timer *timer, struct timed_stack *stack, uint32_t depth,
                       uint64_t now_ticks, enum call_ending ending);

bool call_timer_report(struct call_timer *timer, struct timed_span span);

/* Reports the thread's stretch under its labels, if it has any, and begins the next. */
bool call_timer_relabel(struct call_timer *timer, struct timed_stack *own, uint32_t labels,
                        uint64_t now_ticks);

/* Gives the timer a histogram for each node. */
bool call_timer_cover(struct call_timer *timer, uint32_t node_count);

#endif
