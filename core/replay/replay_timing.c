/* The side of a replay that faces the call timer. It holds back the calls that the fast loop has
 * entered, until an event comes that the timer must hear of. */
#include "core/replay/replay_state.h"

/* `stall_ticks` is the sum of the stalls before the event. */
static void pass_on(struct replay *replay, struct timer_event *event, uint64_t stall_ticks)
{
    struct call_timer *timer = replay->timer;
    event->stall_ticks = stall_ticks - replay->own->told_stall_ticks;
    replay->own->told_stall_ticks = stall_ticks;
    replay->is_out_of_memory =
        replay->is_out_of_memory ||
        !(timer->relay ? timer->relay : timer_event_apply)(timer, replay->tree, event);
}

static void note_earlier_stalls(struct own_calls *own)
{
    for (size_t i = own->count; i && own->starts[i] >= own->stall_end_ticks; i--)
        own->earlier_stalls[i] = own->stall_ticks;
}

static void pass_on_skipped(struct replay *replay, struct own_step *step)
{
    struct own_calls *own = replay->own;
    if (step->skipped_ns)
        pass_on(replay,
                &(struct timer_event){TIMER_SKIPPED, .ticks = own->end_ticks,
                                      .value = step->skipped_ns},
                own->told_stall_ticks);
    step->skipped_ns = 0;
}

/* The step of an untimed call has the time of its entry, and not that of its first stamp. */
static void pass_on_step(struct replay *replay, uint32_t node, size_t index)
{
    struct own_calls *own = replay->own;
    struct own_step *step = &own->steps[index];
    pass_on(replay,
            &(struct timer_event){TIMER_ENTRY, node, CALL_COUNTED, .ticks = step->entry_ticks},
            own->earlier_stalls[index]);
    if (own->starts[index] != UNSTAMPED && !path_node_is_timed(&replay->tree->nodes[node]))
        pass_on(replay, &(struct timer_event){TIMER_STAMP, .ticks = own->starts[index]},
                own->earlier_stalls[index]);
    pass_on_skipped(replay, step);
}

static void pass_on_entry(struct replay *replay, uint32_t node, size_t index)
{
    struct own_calls *own = replay->own;
    bool has_stamp = own->starts[index] != UNSTAMPED;
    struct timer_event entry = {TIMER_ENTRY, node, CALL_COUNTED | (has_stamp ? TIMER_HAS_STAMP : 0),
                                .ticks = has_stamp ? own->starts[index] : own->end_ticks};
    pass_on(replay, &entry, own->earlier_stalls[index]);
}

static void hand_over(struct replay *replay)
{
    struct own_calls *own = replay->own;
    uint32_t nodes[MOST_OWN_CALLS + 1], node = own->node;
    for (size_t i = own->count; i; i--, node = replay->tree->nodes[node].parent)
        nodes[i] = node;
    note_earlier_stalls(own);
    for (size_t i = 1; i <= own->count; i++)
        if (own->steps)
            pass_on_step(replay, nodes[i], i);
        else
            pass_on_entry(replay, nodes[i], i);
    own->count = 0;
}

void replay_tell(struct replay *replay, struct timer_event *event)
{
    if (!replay->timer)
        return;
    struct own_calls *own = replay->own;
    if (own->steps)
        pass_on_skipped(replay, &own->steps[0]);
    if (own->count)
        hand_over(replay);
    pass_on(replay, event, own->stall_ticks);
    own->stall_end_ticks = 0;
    if (event->kind != TIMER_WAIT)
        replay->is_in_step = event->kind == TIMER_ENTRY || event->kind == TIMER_EXIT;
    bool is_timed = path_node_is_timed(&replay->tree->nodes[replay->run.node]);
    own->starts[0] = replay->is_in_step && is_timed ? 0 : UNSTAMPED;
}

void replay_pass_stamp(struct replay *replay, uint64_t ticks)
{
    pass_on(replay, &(struct timer_event){TIMER_STAMP, .ticks = ticks}, replay->own->stall_ticks);
}

void replay_stamp(struct replay *replay, uint64_t now_ticks)
{
    struct own_calls *own = replay->own;
    size_t i = own->count;
    for (; i && own->starts[i] == UNSTAMPED; i--)
        own->starts[i] = now_ticks;
    if (i == 0 && own->starts[0] == UNSTAMPED) {
        own->starts[0] = 0;
        replay_pass_stamp(replay, now_ticks);
    }
}

void replay_stall(struct replay *replay, uint64_t ticks)
{
    struct own_calls *own = replay->own;
    note_earlier_stalls(own);
    own->stall_ticks += ticks;
    own->stall_end_ticks = replay_now(replay);
}
