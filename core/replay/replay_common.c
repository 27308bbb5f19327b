/* The fast loop of a replay, for the events that make up nearly all of a trace. */
#include "core/replay/replay_state.h"

#define SELDOM(condition) __builtin_expect(condition, 0)
#define INLINED static inline __attribute__((always_inline))

enum { OWN_CALLS = 256 };

static __attribute__((noinline)) void count_batch(struct replay *replay,
                                                  struct histogram_batch *batch, size_t count)
{
    const struct call_timer timer = *replay->timer;
    if (!timer.ns_per_tick)
        return;
    for (size_t i = 0; i < count; i++)
        batch->ns[i] = call_timer_ns(&timer, batch->ns[i]);
    if (!histogram_add_batch(timer.histograms, batch, count))
        replay->is_out_of_memory = true;
}

/* The fast loop ends only calls that are shorter than this. */
static uint64_t least_notable_ticks(const struct call_timer *timer)
{
    return replay_smaller(timer->on_span ? timer->min_ticks : UINT64_MAX, SLOW_UNTIMED_TICKS);
}

/* The fast loop keeps only the start times of the calls that it enters. This function moves those
 * calls to the timer's stack, before other code looks at that. `node` is the node of the innermost
 * one, and the last `unstamped` are untimed calls without a stamp inside them. */
static __attribute__((noinline)) void hand_over(struct replay *replay, const uint64_t *starts,
                                                size_t count, size_t unstamped,
                                                const struct path_node *node)
{
    struct timed_stack *stack = replay->stack;
    const struct path_node *nodes = replay->tree->nodes;
    for (size_t i = 0; i < count; i++) {
        if (!call_stack_push(stack, (struct open_call){.start_ticks = starts[i],
                                                       .labels = replay->run.labels,
                                                       .standing = CALL_COUNTED,
                                                       .has_stamp = i + unstamped < count})) {
            replay->is_out_of_memory = true;
            return;
        }
    }
    for (size_t i = 1; i <= count; i++, node = &nodes[node->parent]) {
        stack->calls[stack->depth - i].node = (uint32_t)(node - nodes);
        stack->calls[stack->depth - i].frame = node->frame;
    }
}

static __attribute__((noinline)) void end_call(struct replay *replay, uint64_t now_ticks)
{
    struct timed_stack *stack = replay->stack;
    if (replay->is_out_of_memory ||
        !call_stack_pop_to(replay->timer, stack, stack->depth - 1, now_ticks, CALL_EXITS))
        replay->is_out_of_memory = true;
}

/* Programs repeat themselves: more than nine calls in ten go to the function that was called at the
 * same point last time. Following the nodes' hints takes half as long as a search by hash. */
INLINED void follow(struct replay *replay, bool is_timed, bool is_bounded, bool is_sliced)
{
    struct replay_run *run = &replay->run;
    const struct path_tree *tree = replay->tree;
    struct path_node *nodes = tree->nodes;
    const struct path_node *outermost = &nodes[tree->details[run->node].outermost_timed];
    struct path_node *node = &nodes[run->node];
    uint32_t *hint = &node->first_callee;
    const uint16_t *symbols = replay->block->symbols;
    const uint8_t *times = replay->block->times;
    size_t count = replay->block->count;
    uint64_t fence_ticks = run->fence_ticks;
    uint64_t now_ticks = run->end_ticks;
    uint64_t limit_ticks = replay->selection.to_ticks;
    if (is_sliced)
        limit_ticks = replay_smaller(limit_ticks, replay->slicer->end_ticks);
    uint64_t starts[OWN_CALLS];
    size_t own_calls = 0, unstamped = 0;
    uint64_t notable_ticks = is_timed ? least_notable_ticks(replay->timer) : 0;
    struct histogram_batch batch; /* in ticks, until it is counted */
    size_t batched = 0;
    size_t i = replay->next;
    for (; i < count; i++) {
        uint32_t symbol = symbols[i];
        uint64_t ticks = times[i];
        if (is_bounded && SELDOM(ticks == TIME_IN_ARGUMENTS || now_ticks + ticks >= limit_ticks))
            break;
        struct path_node *next;
        if (symbol == EVENT_EXIT) {
            if (SELDOM(node == outermost))
                break;
            next = &nodes[node->parent];
            hint = &node->next_sibling;
        } else {
            /* Other symbols wrap around to frames that no node has. */
            uint32_t frame = (symbol - EVENT_FIRST_FUNCTION) * 2;
            if (SELDOM(ticks == TIME_UNTIMED))
                frame++;
            next = &nodes[*hint];
            if (SELDOM(next->frame != frame)) {
                if (symbol < EVENT_FIRST_FUNCTION)
                    break;
                *hint = path_tree_find(tree, (uint32_t)(node - nodes), frame);
                if (*hint == PATH_EMPTY)
                    break;
                next = &nodes[*hint];
            }
            if ((is_timed && SELDOM(own_calls == OWN_CALLS)) || (is_sliced && SELDOM(!next->calls)))
                break;
            next->calls++;
            hint = &next->first_callee;
        }
        if (SELDOM(ticks >= TIME_UNTIMED)) {
            run->totals.untimed_calls += ticks == TIME_UNTIMED && symbol != EVENT_EXIT;
            ticks = replay_take_ticks(replay, (uint8_t)ticks);
        }
        if (SELDOM(fence_ticks != 0)) {
            tree->details[node - nodes].stall_ticks += replay_smaller(ticks, fence_ticks);
            run->totals.stall_ticks += replay_smaller(ticks, fence_ticks);
        }
        node->ticks += ticks;
        now_ticks += ticks;
        if (is_timed && SELDOM(node->frame & 1) && times[i] != TIME_UNTIMED) {
            if (unstamped == own_calls)
                call_stack_stamp(replay->stack, now_ticks);
            for (; unstamped; unstamped--)
                starts[own_calls - unstamped] = now_ticks;
        }
        if (is_timed && symbol != EVENT_EXIT) {
            starts[own_calls++] = now_ticks;
            unstamped += next->frame & 1;
        } else if (is_timed &&
                   SELDOM(own_calls == 0 || now_ticks - starts[own_calls - 1] >= notable_ticks)) {
            hand_over(replay, starts, own_calls, unstamped, node);
            own_calls = unstamped = 0;
            end_call(replay, now_ticks);
            notable_ticks = least_notable_ticks(replay->timer);
        } else if (is_timed) {
            unstamped -= unstamped != 0;
            batch.indexes[batched] = (uint32_t)(node - nodes);
            batch.ns[batched] = now_ticks - starts[--own_calls];
            if (!SELDOM(node->frame & 1) && SELDOM(++batched == HISTOGRAM_BATCH)) {
                count_batch(replay, &batch, batched);
                batched = 0;
            }
        }
        node = next;
    }
    if (is_timed) {
        hand_over(replay, starts, own_calls, unstamped, node);
        count_batch(replay, &batch, batched);
    }

    /* Entries and exits differ in number by the change in depth, so the loop need not count
     * entries. */
    uint64_t events = i - replay->next;
    run->totals.calls +=
        (events + tree->details[node - nodes].depth - tree->details[run->node].depth) / 2;
    run->totals.events += events;
    run->totals.ticks += now_ticks - run->end_ticks;
    run->end_ticks = now_ticks;
    run->node = (uint32_t)(node - nodes);
    replay->next = (uint32_t)i;
}

static __attribute__((noinline)) void follow_all(struct replay *replay)
{
    follow(replay, false, false, false);
}

static __attribute__((noinline)) void follow_timing(struct replay *replay)
{
    follow(replay, true, false, false);
}

static __attribute__((noinline)) void follow_in_window(struct replay *replay)
{
    follow(replay, replay->timer != NULL, true, false);
}

static __attribute__((noinline)) void follow_in_slice(struct replay *replay)
{
    follow(replay, false, true, true);
}

void replay_common(struct replay *replay)
{
    const struct path_details *top = &replay->tree->details[replay->run.node];
    if (top->outermost_timed == PATH_EMPTY || !replay->is_taken || replay->is_past ||
        replay->run.end_ticks < replay->selection.from_ticks ||
        (replay->timer && (replay->stack->depth != top->depth || replay->timer->reports_steps ||
                           replay->stack->expected_function ||
                           !call_timer_cover(replay->timer, replay->tree->count))))
        return;
    if (replay->slicer)
        follow_in_slice(replay);
    else if (replay->selection.to_ticks != UINT64_MAX)
        follow_in_window(replay);
    else if (replay->timer)
        follow_timing(replay);
    else
        follow_all(replay);
}
