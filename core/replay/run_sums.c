#include "core/replay/run_sums.h"

#include "core/base/array.h"
#include "core/replay/call_stack.h"
#include "core/replay/timer_event.h"

/* A value event and its words follow the timer event that has them. */
static bool keep_event(struct call_timer *timer, const struct path_tree *tree,
                       const struct timer_event *event)
{
    (void)tree;
    struct buffer *events = timer->context;
    struct timer_event *kept = buffer_reserve(events, sizeof *kept);
    if (!kept)
        return false;
    *kept = *event;
    events->bytes += sizeof *kept;
    if (event->kind == TIMER_VALUES) {
        buffer_put(events, event->values, sizeof *event->values);
        buffer_put(events, event->values->words, event->values->count * sizeof(uint64_t));
    }
    return !events->failed;
}

static bool keep_totals(void *totals, const struct replay_run *run)
{
    replay_totals_add(totals, &run->totals);
    return true;
}

/* Searching the large tree would be most of what run_sums_add takes, and only one thread can do
 * that. */
static bool guess_nodes(struct run_sums *sums)
{
    const struct path_node *nodes = sums->tree.nodes;
    uint32_t *moved_to = buffer_reserve(&sums->moved_to, sums->tree.count * sizeof *moved_to);
    uint32_t *hashes = buffer_reserve(&sums->hashes, sums->tree.count * sizeof *hashes);
    if (!moved_to || !hashes)
        return false;
    hashes[PATH_EMPTY] = 0;
    for (uint32_t i = 1; i < sums->tree.count; i++) {
        uint64_t key = (uint64_t)nodes[i].frame << 32 | hashes[nodes[i].parent];
        hashes[i] = (uint32_t)(key * 0x9e3779b97f4a7c15u >> 32);
        moved_to[i] = sums->guesses[hashes[i] % COUNT_OF(sums->guesses)];
    }
    return true;
}

static void remember_nodes(struct run_sums *sums)
{
    const uint32_t *moved_to = (const void *)sums->moved_to.data;
    const uint32_t *hashes = (const void *)sums->hashes.data;
    for (uint32_t i = 1; sums->is_added && i < sums->tree.count; i++)
        sums->guesses[hashes[i] % COUNT_OF(sums->guesses)] = moved_to[i];
    sums->is_added = false;
}

bool run_sums_make(struct run_sums *sums, const struct event_block *run, unsigned value_kinds)
{
    if (!sums->tree.count && !path_tree_init(&sums->tree))
        return false;
    remember_nodes(sums);
    path_tree_truncate(&sums->tree, 1);
    sums->durations.bytes = sums->timer_events.bytes = 0;
    sums->totals = (struct replay_totals){0};
    sums->values.kinds = value_kinds;
    struct call_timer *timer = &sums->timer;
    timer->ns_per_tick = 1; /* any rate will do, since cells hold ticks */
    timer->values = value_kinds ? &sums->values : NULL;
    timer->relay = keep_event;
    timer->context = &sums->timer_events;
    timer->recent.evicted = &sums->durations;
    struct replay_setup setup = {&sums->tree, keep_totals, &sums->totals, .timer = timer};
    return replay_block(&setup, run) == DECODER_OK && call_timer_flush(timer) && guess_nodes(sums);
}

static bool apply_events(const struct buffer *events, const uint32_t *moved_to,
                         const struct path_tree *tree, struct call_timer *timer)
{
    for (size_t at = 0; at < events->bytes;) {
        struct timer_event event = *(const struct timer_event *)(void *)(events->data + at);
        struct value_event values;
        at += sizeof event;
        event.node = moved_to[event.node];
        if (event.kind == TIMER_VALUES) {
            values = *(const struct value_event *)(void *)(events->data + at);
            values.words = (const uint64_t *)(void *)(events->data + at + sizeof values);
            at += sizeof values + values.count * sizeof(uint64_t);
            event.values = &values;
        }
        if (!timer_event_apply(timer, tree, &event))
            return false;
    }
    return true;
}

bool run_sums_add(struct run_sums *sums, struct path_tree *tree, struct call_timer *timer)
{
    uint32_t *moved_to = (void *)sums->moved_to.data;
    sums->is_added = true;
    return path_tree_merge(tree, &sums->tree, moved_to) &&
           call_timer_add_cells(timer, (const uint64_t *)(void *)sums->durations.data,
                                sums->durations.bytes / sizeof(uint64_t), moved_to) &&
           apply_events(&sums->timer_events, moved_to, tree, timer);
}

void run_sums_deinit(struct run_sums *sums)
{
    path_tree_deinit(&sums->tree);
    call_timer_deinit(&sums->timer);
    buffer_deinit(&sums->durations);
    buffer_deinit(&sums->timer_events);
    buffer_deinit(&sums->moved_to);
    buffer_deinit(&sums->hashes);
}
