#include "core/replay/timer_event.h"

#include "core/replay/call_stack.h"

/* The timer keeps a stack's open calls while a run or a switch lists the stack's frames again. The
 * calls above `depth` were not listed, so their exits are lost and they are cut here. */
static bool lose_calls_above(struct call_timer *timer, uint32_t depth, uint64_t now_ticks)
{
    return timer->stack->depth <= depth ||
           call_stack_pop_to(timer, timer->stack, depth, now_ticks, CALL_IS_CUT);
}

static bool open_call(struct call_timer *timer, const struct path_tree *tree,
                      const struct timer_event *event)
{
    uint32_t frame = tree->nodes[event->node].frame, below = tree->details[event->node].depth - 1;
    struct timed_stack *stack = timer->stack;
    if (event->kind == TIMER_RESUME && below < stack->depth && stack->calls[below].frame == frame)
        return true;
    if (event->kind == TIMER_RETIME && below < stack->depth && timer->reports_steps) {
        stack->calls[below].frame = frame;
        return true;
    }
    struct open_call call = {.start_ticks = event->ticks,
                             .node = event->node,
                             .frame = frame,
                             .labels = timer->labels,
                             .standing = (enum call_standing)(event->detail & TIMER_DETAIL_MASK),
                             .has_stamp = event->detail & TIMER_HAS_STAMP};
    if (!lose_calls_above(timer, below, event->ticks) || !call_stack_push(stack, &call))
        return false;
    if (!timer->reports_steps)
        return true;
    struct timed_span entry = call_stack_top(stack, call.start_ticks);
    entry.kind = TIMED_ENTRY;
    return timer->on_span(timer, &entry);
}

static bool end_call(struct call_timer *timer, uint32_t depth, uint64_t now_ticks)
{
    return lose_calls_above(timer, depth, now_ticks) &&
           call_stack_pop_to(timer, timer->stack, depth - 1, now_ticks, CALL_EXITS);
}

/* Makes the timer follow a stack. The stack's open calls go on only if it is still on the same
 * thread and, at the start of a run, if no run is missing before it. Otherwise they are cut. */
static bool enter_stack(struct call_timer *timer, const struct timer_event *event)
{
    uint32_t thread = timer->own->thread;
    struct timed_stack *stack = timer->stack = call_stack_of(timer, thread, event->value);
    if (!stack)
        return false;
    timer->own->running_id = event->value;
    bool lacks_run = event->kind == TIMER_RUN && stack->left_ticks != event->ticks;
    if ((stack->thread != thread || lacks_run) && !lose_calls_above(timer, 0, stack->left_ticks))
        return false;
    stack->thread = thread;
    call_stack_come_back(stack, event->ticks);
    return true;
}

static void leave_stack(struct call_timer *timer, uint64_t now_ticks)
{
    timer->stack->left_ticks = now_ticks;
    call_stack_leave(timer, timer->stack);
    timer->stack = NULL;
}

/* Describes the time from `start_ticks` until the event. */
static struct timed_span span_until(const struct call_timer *timer, enum timed_kind kind,
                                    uint64_t start_ticks, const struct timer_event *event)
{
    return (struct timed_span){.kind = kind,
                               .frame = 0,
                               .stall_ticks = 0,
                               .wait_ticks = 0,
                               .skipped_ns = 0,
                               .wait_kind = WAIT_UNKNOWN,
                               .depth = 0,
                               .is_unselected = false,
                               .values = {0, 0, 0, NULL},
                               .thread = timer->own->thread,
                               .labels = timer->labels,
                               .node = event->node,
                               .stack_id = timer->stack->id,
                               .start_ticks = start_ticks,
                               .end_ticks = event->ticks,
                               .ticks = event->ticks - start_ticks,
                               .has_start = kind != TIMED_VALUES,
                               .has_end = kind != TIMED_VALUES};
}

static bool add_wait(struct call_timer *timer, const struct timer_event *event)
{
    timer->stack->wait_ticks += event->value;
    call_stack_stamp(timer->stack, event->ticks);
    struct timed_span wait = span_until(timer, TIMED_WAIT, event->ticks - event->value, event);
    wait.wait_kind = (enum wait_kind)(event->detail & TIMER_DETAIL_MASK);
    return !(event->detail & TIMER_IS_SELECTED) || !event->value || call_timer_report(timer, wait);
}

/* A call gets the arguments that came just before its entry. The other kinds are reported as they
 * come. */
static bool add_values(struct call_timer *timer, const struct timer_event *event)
{
    const struct value_event *values = event->values;
    if (values->kind == VALUES_ARGUMENTS)
        return call_stack_expect(timer->stack, values);
    if (values->kind == VALUES_RESULT && values->function != timer->stack->reported_function)
        return true;
    struct timed_span span = span_until(timer, TIMED_VALUES, event->ticks, event);
    span.depth = timer->stack->depth;
    span.is_unselected = !(event->detail & TIMER_IS_SELECTED);
    span.values = *values;
    return timer->on_span(timer, &span);
}

bool timer_event_apply(struct call_timer *timer, const struct path_tree *tree,
                       const struct timer_event *event)
{
    if (event->stall_ticks)
        timer->stack->stall_ticks += event->stall_ticks;
    switch (event->kind) {
    case TIMER_EXIT:
        return end_call(timer, tree->details[event->node].depth, event->ticks);
    case TIMER_STAMP:
        call_stack_stamp(timer->stack, event->ticks);
        return true;
    case TIMER_RUN:
        timer->own = call_stack_of(timer, event->detail, 0);
        return timer->own && enter_stack(timer, event);
    case TIMER_RUN_END:
        leave_stack(timer, event->ticks);
        return !event->detail || call_timer_end_thread(timer, timer->own->thread, 0);
    case TIMER_SWITCH:
        leave_stack(timer, event->ticks);
        return enter_stack(timer, event);
    case TIMER_LABELS:
        timer->labels = (uint32_t)event->value;
        return call_timer_relabel(timer, timer->own, event->detail ? timer->labels : 0,
                                  event->ticks);
    case TIMER_WAIT:
        return add_wait(timer, event);
    case TIMER_SUSPEND:
        timer->own->suspend_ticks = event->ticks;
        return lose_calls_above(timer, 0, event->ticks);
    case TIMER_GAP:
        return !timer->own->suspend_ticks || event->ticks <= timer->own->suspend_ticks ||
               call_timer_report(timer,
                                 span_until(timer, TIMED_GAP, timer->own->suspend_ticks, event));
    case TIMER_VALUES:
        return add_values(timer, event);
    case TIMER_SKIPPED:
        timer->stack->calls[timer->stack->depth - 1].skipped_ns += event->value;
        return true;
    default:
        return open_call(timer, tree, event);
    }
}
