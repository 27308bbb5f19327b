/* The fast loop of a replay, for the events that make up nearly all of a trace. */
#include "core/base/arithmetic.h"
#include "core/replay/call_stack.h"
#include "core/replay/replay_state.h"

#define SELDOM(condition) __builtin_expect(condition, 0)
#define INLINED static inline __attribute__((always_inline))

/* What the loop has to do beside adding up. It is compiled for each of the usual sets. */
enum {
    TIMES = 1,
    COUNTS_DURATIONS = 2,
    FOLDS = 4,
    IS_BOUNDED = 8,
    IS_SLICED = 16,
    HAS_FENCE = 32,
    SKIPS_STEPS = 64,
};

/* A loop that times calls stops after so many events, which leaves it room for all that it lists.
 */
enum { STRETCH_EVENTS = RECENT_KEYS - RECENT_BATCH - 1 };

/* The most that a stretch lasts without the events whose time is among the arguments. A loop that
 * starts further than this from its limit need test only those events. */
enum { STRETCH_TICKS = (STRETCH_EVENTS + 1) * TIME_UNTIMED };

/* The variables of the loop. It calls no function, so that most of them stay in registers. */
struct walk {
    struct replay *replay;
    const uint16_t *symbols;
    const uint8_t *times;
    size_t next; /* the index of the event at hand */
    struct path_node *nodes, *node;
    uint32_t *hint;
    const struct path_node *outermost;
    uint64_t now_ticks, limit_ticks;
    uint64_t untimed_calls;
    uint64_t *start; /* of the innermost own call */
    uint64_t *first_start, *last_start;
    const _Atomic uint32_t *least_ticks;
    uint32_t frame_mask;
    uint64_t stamp_ticks; /* of a stamp that the timer has to hear of, or UNSTAMPED */
    uint64_t *key;        /* where that of the next call goes */
    uint32_t *visited;
    struct leaf_durations leaves;
};

static uint64_t limit_of(const struct replay *replay)
{
    uint64_t to_ticks = replay->selection.to_ticks;
    return replay->slicer ? least(to_ticks, replay->slicer->end_ticks) : to_ticks;
}

/* Adds a node if the next event enters a new path before the limit, and tells whether it has. */
static bool add_callee(struct replay *replay)
{
    const struct event_block *block = replay->block;
    struct path_tree *tree = replay->tree;
    uint32_t node = replay->run.node, count = tree->count;
    if (block->symbols[replay->next] <= EVENT_FIRST_FUNCTION ||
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

INLINED void list_duration(struct walk *walk, unsigned tasks, const struct path_node *node,
                           uint32_t frame, uint64_t ticks)
{
    if (tasks & COUNTS_DURATIONS)
        *walk->key++ =
            recent_key(tasks & FOLDS ? frame / 2 : (uint64_t)(node - walk->nodes), ticks);
}

INLINED struct own_step *innermost_step(const struct walk *walk)
{
    return &walk->replay->own->steps[walk->start - walk->first_start];
}

INLINED uint64_t skipped_ns_of(const struct walk *walk, uint64_t ticks)
{
    return call_timer_ns(walk->replay->timer->skipping_rate, ticks);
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
    } else {
        list_duration(walk, tasks, walk->node, frame, ticks);
    }
    if (tasks & SKIPS_STEPS) {
        struct own_step *step = innermost_step(walk);
        step[-1].skipped_ns += frame & 1 ? step->skipped_ns : skipped_ns_of(walk, ticks);
    }
    walk->start--;
    return true;
}

/* Does what replay_stamp does, but leaves telling the timer for later. */
INLINED void stamp(struct walk *walk, uint64_t now_ticks)
{
    uint64_t *start = walk->start;
    for (; start > walk->first_start && *start == UNSTAMPED; start--)
        *start = now_ticks;
    if (*start == UNSTAMPED) {
        *start = 0;
        walk->stamp_ticks = now_ticks;
    }
}

/* Programs repeat themselves: more than nine calls in ten go to the function that was called at the
 * same point last time. Following the nodes' hints takes half as long as a search by hash. */
INLINED struct path_node *find_callee(struct walk *walk, uint32_t frame)
{
    struct path_node *callee = (void *)((char *)walk->nodes + *walk->hint);
    if (!SELDOM(callee->frame != frame))
        return callee;
    if (frame >= SYMBOL_FRAMES)
        return NULL;
    uint32_t found =
        path_tree_find(walk->replay->tree, (uint32_t)(walk->node - walk->nodes), frame);
    *walk->hint = found * (uint32_t)sizeof *callee;
    return found == PATH_EMPTY ? NULL : &walk->nodes[found];
}

INLINED void spend(struct walk *walk, unsigned tasks, struct path_node *node, uint64_t ticks)
{
    if (tasks & HAS_FENCE) {
        struct replay *replay = walk->replay;
        uint64_t stall_ticks = least(ticks, replay->run.fence_ticks);
        replay->tree->details[node - walk->nodes].stall_ticks += stall_ticks;
        replay->run.totals.stall_ticks += stall_ticks;
    }
    node->ticks += ticks;
    walk->now_ticks += ticks;
}

/* Most calls make no calls themselves. Taking the exit of such a call along with its entry saves a
 * third of the loop's time. Returns false unless the next event is that exit. */
INLINED bool end_at_once(struct walk *walk, unsigned tasks, struct path_node *callee,
                         uint32_t frame, bool is_untimed)
{
    uint64_t ticks = walk->times[walk->next + 1];
    if (walk->symbols[walk->next + 1] != EVENT_EXIT ||
        SELDOM(is_untimed ? ticks != TIME_UNTIMED : ticks >= TIME_UNTIMED))
        return false;
    if (!is_untimed) {
        if ((tasks & IS_BOUNDED && SELDOM(ticks >= walk->limit_ticks - walk->now_ticks)) ||
            (tasks & TIMES && SELDOM(ticks >= least_ticks_of(walk, frame))))
            return false;
        if (tasks & FOLDS && !SELDOM(frame / 2 >= walk->leaves.id_count))
            walk->leaves.calls[frame / 2][ticks]++;
        else
            list_duration(walk, tasks, callee, frame, ticks);
        if (tasks & SKIPS_STEPS)
            innermost_step(walk)->skipped_ns += skipped_ns_of(walk, ticks);
        spend(walk, tasks, callee, ticks);
    }
    walk->hint = &callee->next_sibling;
    walk->next++;
    return true;
}

INLINED bool enter(struct walk *walk, unsigned tasks, bool is_untimed, uint64_t ticks)
{
    /* Other symbols wrap around to frames that no node has. */
    uint32_t frame = ((uint32_t)walk->symbols[walk->next] - EVENT_FIRST_FUNCTION) * 2 + is_untimed;
    struct path_node *callee = find_callee(walk, frame);
    if (SELDOM(!callee) || (tasks & TIMES && SELDOM(walk->start == walk->last_start)))
        return false;
    spend(walk, tasks, walk->node, ticks);
    if (tasks & TIMES && !is_untimed && SELDOM(*walk->start == UNSTAMPED))
        stamp(walk, walk->now_ticks);
    if (SELDOM(++callee->calls == 1) && tasks & IS_SLICED)
        *walk->visited++ = (uint32_t)(callee - walk->nodes);
    walk->untimed_calls += is_untimed;
    if (end_at_once(walk, tasks, callee, frame, is_untimed))
        return true;
    if (tasks & TIMES)
        *++walk->start = is_untimed ? UNSTAMPED : walk->now_ticks;
    if (tasks & SKIPS_STEPS)
        *innermost_step(walk) = (struct own_step){walk->now_ticks, 0};
    walk->node = callee;
    walk->hint = &callee->first_callee;
    return true;
}

INLINED bool leave(struct walk *walk, unsigned tasks, bool is_untimed, uint64_t ticks)
{
    struct path_node *node = walk->node;
    if (tasks & TIMES ? !end_own_call(walk, tasks, is_untimed, walk->now_ticks + ticks)
                      : SELDOM(node == walk->outermost))
        return false;
    walk->node = &walk->nodes[node->parent];
    walk->hint = &node->next_sibling;
    spend(walk, tasks, node, ticks);
    return true;
}

/* A trace with untimed calls has one of these for every few dozen calls. */
INLINED bool spare(struct walk *walk)
{
    struct replay *replay = walk->replay;
    struct cursor rest = replay->arguments;
    if (walk->symbols[walk->next] != EVENT_SPARED || cursor_varint(&rest) != 1)
        return false;
    uint64_t shares = (uint64_t)format_to_signed(cursor_varint(&rest));
    if (rest.failed)
        return false;
    replay->arguments = rest;
    replay->tree->details[walk->node - walk->nodes].spared_shares += shares;
    replay->run.totals.spared_shares += shares;
    replay->next++; /* or it would be counted among the entries and exits */
    return true;
}

/* Replays the event at hand, or returns false and leaves it alone. */
INLINED bool move(struct walk *walk, unsigned tasks, bool is_untimed, uint64_t ticks)
{
    if (tasks & IS_BOUNDED && !is_untimed && SELDOM(walk->now_ticks + ticks >= walk->limit_ticks))
        return false;
    return walk->symbols[walk->next] == EVENT_EXIT ? leave(walk, tasks, is_untimed, ticks)
                                                   : enter(walk, tasks, is_untimed, ticks);
}

/* It may also replay the event at `end`, which must exist. */
INLINED void move_on(struct walk *walk, unsigned tasks, size_t end)
{
    for (; walk->next < end; walk->next++) {
        uint8_t time = walk->times[walk->next];
        if (time < TIME_UNTIMED) {
            if (!move(walk, tasks, false, time) && (time || !spare(walk)))
                break;
        } else if (!SELDOM(time != TIME_UNTIMED)) {
            if (!move(walk, tasks, true, 0))
                break;
        } else {
            struct cursor rest = walk->replay->arguments;
            uint64_t ticks = cursor_varint(&rest);
            if (rest.failed || ticks > ~walk->now_ticks ||
                (tasks & TIMES && !(tasks & IS_BOUNDED) &&
                 walk->now_ticks + ticks >= walk->limit_ticks - STRETCH_TICKS) ||
                !move(walk, tasks, false, ticks))
                break;
            walk->replay->arguments = rest;
        }
    }
}

INLINED void follow(struct replay *replay, unsigned tasks, size_t end)
{
    struct replay_run *run = &replay->run;
    const struct path_tree *tree = replay->tree;
    struct walk walk = {.replay = replay,
                        .symbols = replay->block->symbols,
                        .times = replay->block->times,
                        .next = replay->next,
                        .nodes = tree->nodes,
                        .node = &tree->nodes[run->node],
                        .hint = &tree->nodes[run->node].first_callee,
                        .outermost = &tree->nodes[tree->details[run->node].outermost_timed],
                        .now_ticks = run->end_ticks,
                        .limit_ticks = limit_of(replay),
                        .stamp_ticks = UNSTAMPED};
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
        walk.last_start = replay->own->starts + MOST_OWN_CALLS;
        walk.start = replay->own->starts + replay->own->count;
    }
    struct recent_durations *recent = tasks & COUNTS_DURATIONS ? &replay->timer->recent : NULL;
    struct buffer *visited = tasks & IS_SLICED ? &replay->slicer->visited : NULL;
    if (tasks & FOLDS)
        walk.leaves = replay->timer->leaves;
    if (tasks & COUNTS_DURATIONS)
        walk.key = recent->keys + recent->key_count;
    if (tasks & IS_SLICED)
        walk.visited = (uint32_t *)(void *)(visited->data + visited->bytes);

    move_on(&walk, tasks, end);

    if (tasks & COUNTS_DURATIONS)
        recent->key_count = (uint32_t)(walk.key - recent->keys);
    if (tasks & IS_SLICED)
        visited->bytes = (size_t)((uint8_t *)walk.visited - visited->data);
    uint32_t node = (uint32_t)(walk.node - walk.nodes);
    if (tasks & TIMES) {
        replay->own->count = (size_t)(walk.start - walk.first_start);
        replay->own->node = node;
        replay->own->end_ticks = walk.now_ticks;
        if (walk.stamp_ticks != UNSTAMPED)
            replay_pass_stamp(replay, walk.stamp_ticks);
    }

    /* Entries and exits differ in number by the change in depth, so the loop need not count
     * entries. */
    uint64_t events = walk.next - replay->next;
    run->totals.calls += (events + tree->details[node].depth - tree->details[run->node].depth) / 2;
    run->totals.untimed_calls += walk.untimed_calls;
    run->totals.events += events;
    run->totals.ticks += walk.now_ticks - run->end_ticks;
    run->end_ticks = walk.now_ticks;
    run->node = node;
    replay->next = (uint32_t)walk.next;
}

#define FOLLOW(name, tasks)                                                                        \
    static __attribute__((noinline)) void name(struct replay *replay, size_t end)                  \
    {                                                                                              \
        follow(replay, tasks, end);                                                                \
    }

static unsigned tasks_of(const struct replay *replay)
{
    const struct call_timer *timer = replay->timer;
    unsigned tasks = !timer ? 0 : timer->skipping_rate ? TIMES | SKIPS_STEPS : TIMES;
    if (timer && timer->ns_per_tick)
        tasks |= timer->folds_all ? COUNTS_DURATIONS | FOLDS : COUNTS_DURATIONS;
    bool is_bounded = timer ? less(limit_of(replay), replay->run.end_ticks) <= STRETCH_TICKS
                            : limit_of(replay) != UINT64_MAX;
    return tasks | (is_bounded ? IS_BOUNDED : 0) | (replay->slicer ? IS_SLICED : 0) |
           (replay->run.fence_ticks ? HAS_FENCE : 0);
}

enum {
    FOR_PATH_DURATIONS = TIMES | COUNTS_DURATIONS,
    FOR_FENCED_PATH_DURATIONS = FOR_PATH_DURATIONS | HAS_FENCE,
    FOR_FUNCTION_DURATIONS = FOR_PATH_DURATIONS | FOLDS,
    FOR_CALLS = TIMES,
    FOR_STEPS = TIMES | SKIPS_STEPS,
    FOR_TIMELINE = FOR_CALLS | IS_SLICED,
    FOR_PAGE = FOR_FUNCTION_DURATIONS | FOR_TIMELINE,
};

FOLLOW(follow_for_sums, 0)
FOLLOW(follow_for_path_durations, FOR_PATH_DURATIONS)
FOLLOW(follow_for_fenced_path_durations, FOR_FENCED_PATH_DURATIONS)
FOLLOW(follow_for_function_durations, FOR_FUNCTION_DURATIONS)
FOLLOW(follow_for_calls, FOR_CALLS)
FOLLOW(follow_for_steps, FOR_STEPS)
FOLLOW(follow_for_timeline, FOR_TIMELINE)
FOLLOW(follow_for_page, FOR_PAGE)
FOLLOW(follow_for_any, tasks_of(replay))

static void follow_as_needed(struct replay *replay, size_t end)
{
    switch (tasks_of(replay)) {
    case 0:
        follow_for_sums(replay, end);
        break;
    case FOR_PATH_DURATIONS:
        follow_for_path_durations(replay, end);
        break;
    case FOR_FENCED_PATH_DURATIONS:
        follow_for_fenced_path_durations(replay, end);
        break;
    case FOR_FUNCTION_DURATIONS:
        follow_for_function_durations(replay, end);
        break;
    case FOR_CALLS:
        follow_for_calls(replay, end);
        break;
    case FOR_STEPS:
        follow_for_steps(replay, end);
        break;
    case FOR_TIMELINE:
        follow_for_timeline(replay, end);
        break;
    case FOR_PAGE:
        follow_for_page(replay, end);
        break;
    default:
        follow_for_any(replay, end);
    }
}

/* In a server's trace, other events come in groups. Starting the loop for each would cost more than
 * they do. */
static bool is_common(uint32_t symbol)
{
    return symbol == EVENT_EXIT || symbol >= EVENT_FIRST_FUNCTION || symbol == EVENT_SPARED;
}

/* The loop never leaves a frame that the timer has heard of, so its calls are deep enough if this
 * one is. */
static bool lets_skip_steps(const struct call_timer *timer, const struct path_details *top)
{
    return !timer->reports_steps || (timer->skipping_rate && top->depth >= timer->skipping_depth);
}

static bool can_follow(const struct replay *replay)
{
    const struct call_timer *timer = replay->timer;
    const struct path_details *top = &replay->tree->details[replay->run.node];
    return is_common(replay->block->symbols[replay->next]) && top->outermost_timed != PATH_EMPTY &&
           replay->is_taken && !replay->is_past &&
           replay->run.end_ticks >= replay->selection.from_ticks &&
           (!timer || (replay->is_in_step && lets_skip_steps(timer, top) &&
                       replay->tree->count < RECENT_NODES));
}

void replay_common(struct replay *replay)
{
    struct call_timer *timer = replay->timer;
    size_t last = replay->block->count - 1;
    while (replay->next < last && can_follow(replay) && !replay->is_out_of_memory) {
        size_t end = timer ? least(last, replay->next + STRETCH_EVENTS) : last;
        if (replay->slicer &&
            !buffer_reserve(&replay->slicer->visited, (end - replay->next) * sizeof(uint32_t))) {
            replay->is_out_of_memory = true;
            return;
        }
        follow_as_needed(replay, end);
        if (timer && timer->recent.key_count >= RECENT_BATCH && !call_timer_count_keys(timer))
            replay->is_out_of_memory = true;
        if (replay->next < end && !add_callee(replay))
            return;
    }
}
