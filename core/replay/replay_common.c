/* The fast loop of a replay, for the events that make up nearly all of a trace. */
#include "core/replay/call_stack.h"
#include "core/replay/replay_state.h"

#define SELDOM(condition) __builtin_expect(condition, 0)
#define INLINED static inline __attribute__((always_inline))

/* What the loop has to do beside adding up. It is compiled for each of the usual sets. */
enum { TIMES = 1, COUNTS_DURATIONS = 2, IS_BOUNDED = 4, IS_SLICED = 8, HAS_FENCE = 16 };

/* The variables of the loop, which the compiler keeps in registers. */
struct walk {
    struct replay *replay;
    struct path_node *nodes, *node;
    uint32_t *hint;
    const struct path_node *outermost;
    uint64_t now_ticks, limit_ticks;
    uint64_t untimed_calls;
    uint64_t *start; /* of the innermost own call */
    const uint64_t *first_start;
    const _Atomic uint32_t *least_ticks;
    uint32_t frame_mask;
    struct recent_durations recent;
};

static uint64_t limit_of(const struct replay *replay)
{
    uint64_t to_ticks = replay->selection.to_ticks;
    return replay->slicer ? replay_smaller(to_ticks, replay->slicer->end_ticks) : to_ticks;
}

/* Adds a node if the next event enters a new path before the limit, and tells whether it has. */
static bool add_callee(struct replay *replay)
{
    const struct event_block *block = replay->block;
    struct path_tree *tree = replay->tree;
    uint32_t node = replay->run.node, count = tree->count;
    if (replay->next == block->count || block->symbols[replay->next] <= EVENT_FIRST_FUNCTION ||
        tree->details[node].depth >= LIMIT_STACK_FRAMES)
        return false;
    uint32_t function = block->symbols[replay->next] - (uint32_t)EVENT_FIRST_FUNCTION;
    uint8_t time = block->times[replay->next];
    struct cursor rest = replay->arguments;
    if (replay_take_ticks(&rest, time) < limit_of(replay) - replay->run.end_ticks && !rest.failed)
        path_tree_child(tree, node, function * 2 + (time == TIME_UNTIMED));
    return tree->count > count;
}

INLINED uint64_t least_ticks_of(const struct walk *walk, uint32_t frame)
{
    return atomic_load_explicit(&walk->least_ticks[frame & walk->frame_mask], memory_order_relaxed);
}

/* Ends the innermost own call, unless the timer must hear of it. */
INLINED bool end_own_call(struct walk *walk, unsigned tasks, bool is_untimed, uint64_t now_ticks)
{
    if (SELDOM(walk->start == walk->first_start))
        return false;
    uint32_t frame = walk->node->frame;
    uint64_t ticks = now_ticks - *walk->start;
    if (__builtin_expect(frame & 1, is_untimed)) {
        if (SELDOM(*walk->start != UNSTAMPED) ? ticks >= least_ticks_of(walk, frame) : !is_untimed)
            return false;
    } else if (SELDOM(ticks >= least_ticks_of(walk, frame))) {
        return false;
    } else if (tasks & COUNTS_DURATIONS) {
        uint64_t key = recent_key((uint64_t)(walk->node - walk->nodes), ticks);
        uint64_t *cell = recent_cell(&walk->recent, key);
        if (SELDOM(*cell - key >= RECENT_MOST_CALLS))
            walk->replay->is_out_of_memory |= !call_timer_evict(walk->replay->timer, cell, key);
        ++*cell;
    }
    walk->start--;
    return true;
}

INLINED void begin_own_call(struct walk *walk, bool is_untimed, uint64_t now_ticks)
{
    if (!is_untimed && SELDOM(*walk->start == UNSTAMPED)) {
        walk->replay->own->count = (size_t)(walk->start - walk->first_start);
        replay_stamp(walk->replay, now_ticks);
    }
    *++walk->start = is_untimed ? UNSTAMPED : now_ticks;
}

/* Programs repeat themselves: more than nine calls in ten go to the function that was called at the
 * same point last time. Following the nodes' hints takes half as long as a search by hash. */
INLINED struct path_node *find_callee(struct walk *walk, uint32_t symbol, bool is_untimed)
{
    /* Other symbols wrap around to frames that no node has. */
    uint32_t frame = (symbol - EVENT_FIRST_FUNCTION) * 2 + is_untimed;
    struct path_node *callee = &walk->nodes[*walk->hint];
    if (!SELDOM(callee->frame != frame))
        return callee;
    if (symbol < EVENT_FIRST_FUNCTION)
        return NULL;
    *walk->hint = path_tree_find(walk->replay->tree, (uint32_t)(walk->node - walk->nodes), frame);
    return *walk->hint == PATH_EMPTY ? NULL : &walk->nodes[*walk->hint];
}

/* Replays one event, or returns false and leaves it alone. */
INLINED bool move(struct walk *walk, unsigned tasks, uint32_t symbol, bool is_untimed,
                  uint64_t ticks)
{
    struct path_node *node = walk->node;
    uint64_t now_ticks = walk->now_ticks + ticks;
    if (tasks & IS_BOUNDED && !is_untimed && SELDOM(now_ticks >= walk->limit_ticks))
        return false;
    if (symbol == EVENT_EXIT) {
        if (tasks & TIMES ? !end_own_call(walk, tasks, is_untimed, now_ticks)
                          : SELDOM(node == walk->outermost))
            return false;
        walk->node = &walk->nodes[node->parent];
        walk->hint = &node->next_sibling;
    } else {
        struct path_node *callee = find_callee(walk, symbol, is_untimed);
        if (SELDOM(!callee) ||
            (tasks & TIMES && SELDOM(walk->start == walk->first_start + MOST_OWN_CALLS)))
            return false;
        if (tasks & TIMES)
            begin_own_call(walk, is_untimed, now_ticks);
        if (SELDOM(++callee->calls == 1) && tasks & IS_SLICED)
            replay_visit(walk->replay, (uint32_t)(callee - walk->nodes));
        walk->untimed_calls += is_untimed;
        walk->node = callee;
        walk->hint = &callee->first_callee;
    }
    if (tasks & HAS_FENCE) {
        struct replay *replay = walk->replay;
        uint64_t stall_ticks = replay_smaller(ticks, replay->run.fence_ticks);
        replay->tree->details[node - walk->nodes].stall_ticks += stall_ticks;
        replay->run.totals.stall_ticks += stall_ticks;
    }
    node->ticks += ticks;
    walk->now_ticks = now_ticks;
    return true;
}

/* Returns the index of the event at which it stops. */
INLINED size_t move_on(struct walk *walk, unsigned tasks)
{
    struct replay *replay = walk->replay;
    const uint16_t *symbols = replay->block->symbols;
    const uint8_t *times = replay->block->times;
    size_t i = replay->next;
    for (size_t count = replay->block->count; i < count; i++) {
        if (times[i] < TIME_UNTIMED) {
            if (!move(walk, tasks, symbols[i], false, times[i]))
                break;
        } else if (!SELDOM(times[i] != TIME_UNTIMED)) {
            if (!move(walk, tasks, symbols[i], true, 0))
                break;
        } else {
            struct cursor rest = replay->arguments;
            uint64_t ticks = cursor_varint(&rest);
            if (rest.failed || ticks > ~walk->now_ticks ||
                !move(walk, tasks, symbols[i], false, ticks))
                break;
            replay->arguments = rest;
        }
    }
    return i;
}

INLINED void follow(struct replay *replay, unsigned tasks)
{
    struct replay_run *run = &replay->run;
    const struct path_tree *tree = replay->tree;
    struct walk walk = {.replay = replay,
                        .nodes = tree->nodes,
                        .node = &tree->nodes[run->node],
                        .hint = &tree->nodes[run->node].first_callee,
                        .outermost = &tree->nodes[tree->details[run->node].outermost_timed],
                        .now_ticks = run->end_ticks,
                        .limit_ticks = limit_of(replay)};
    _Atomic uint32_t least_ticks[2];
    if (tasks & TIMES) {
        const struct call_timer *timer = replay->timer;
        for (uint32_t frame = 0; frame < 2; frame++)
            atomic_init(
                &least_ticks[frame],
                call_timer_least_ticks(frame, timer->on_span ? timer->min_ticks : UINT64_MAX));
        walk.least_ticks = timer->least_ticks ? timer->least_ticks : least_ticks;
        walk.frame_mask = timer->least_ticks ? UINT32_MAX : 1;
        walk.first_start = replay->own->starts;
        walk.start = replay->own->starts + replay->own->count;
        walk.recent = timer->recent;
    }
    size_t next = move_on(&walk, tasks);
    uint32_t node = (uint32_t)(walk.node - walk.nodes);
    if (tasks & TIMES) {
        replay->own->count = (size_t)(walk.start - walk.first_start);
        replay->own->node = node;
        replay->own->end_ticks = walk.now_ticks;
    }

    /* Entries and exits differ in number by the change in depth, so the loop need not count
     * entries. */
    uint64_t events = next - replay->next;
    run->totals.calls += (events + tree->details[node].depth - tree->details[run->node].depth) / 2;
    run->totals.untimed_calls += walk.untimed_calls;
    run->totals.events += events;
    run->totals.ticks += walk.now_ticks - run->end_ticks;
    run->end_ticks = walk.now_ticks;
    run->node = node;
    replay->next = (uint32_t)next;
}

static __attribute__((noinline)) void follow_sums(struct replay *replay)
{
    follow(replay, 0);
}

static __attribute__((noinline)) void follow_durations(struct replay *replay)
{
    follow(replay, TIMES | COUNTS_DURATIONS);
}

static __attribute__((noinline)) void follow_durations_in_slice(struct replay *replay)
{
    follow(replay, TIMES | COUNTS_DURATIONS | IS_BOUNDED | IS_SLICED);
}

static __attribute__((noinline)) void follow_calls(struct replay *replay)
{
    follow(replay, TIMES | IS_BOUNDED);
}

static __attribute__((noinline)) void follow_any(struct replay *replay, unsigned tasks)
{
    follow(replay, tasks);
}

static void follow_as_needed(struct replay *replay)
{
    const struct call_timer *timer = replay->timer;
    unsigned tasks = (timer ? TIMES : 0) | (timer && timer->ns_per_tick ? COUNTS_DURATIONS : 0) |
                     (limit_of(replay) != UINT64_MAX ? IS_BOUNDED : 0) |
                     (replay->slicer ? IS_BOUNDED | IS_SLICED : 0) |
                     (replay->run.fence_ticks ? HAS_FENCE : 0);
    if (tasks == 0)
        follow_sums(replay);
    else if (tasks == (TIMES | COUNTS_DURATIONS))
        follow_durations(replay);
    else if (tasks == (TIMES | COUNTS_DURATIONS | IS_BOUNDED | IS_SLICED))
        follow_durations_in_slice(replay);
    else if ((tasks | IS_BOUNDED) == (TIMES | IS_BOUNDED))
        follow_calls(replay);
    else
        follow_any(replay, tasks);
}

static bool can_follow(const struct replay *replay)
{
    const struct call_timer *timer = replay->timer;
    return replay->tree->details[replay->run.node].outermost_timed != PATH_EMPTY &&
           replay->is_taken && !replay->is_past &&
           replay->run.end_ticks >= replay->selection.from_ticks &&
           (!timer ||
            (replay->is_in_step && !timer->reports_steps && replay->tree->count < RECENT_NODES));
}

void replay_common(struct replay *replay)
{
    while (can_follow(replay)) {
        follow_as_needed(replay);
        if (!add_callee(replay))
            return;
    }
}
