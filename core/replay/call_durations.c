/* The histograms of a call timer, and the cache in front of them. */
#include "core/base/memory.h"
#include "core/replay/call_stack.h"

/* The cache grows once each of its cells has been evicted a few times. */
enum { FIRST_RECENT_CELLS = 64, MOST_RECENT_CELLS = 1 << 16, GROWTH = 4, EVICTIONS_PER_CELL = 2 };

static bool cover(struct histogram **histograms, uint32_t *count, uint32_t wanted)
{
    if (wanted <= *count)
        return true;
    wanted += wanted / 2;
    struct histogram *grown =
        memory_resize(*histograms, *count * sizeof *grown, wanted * sizeof *grown);
    if (!grown)
        return false;
    *histograms = grown;
    *count = wanted;
    return true;
}

static struct histogram *histogram_of(struct call_timer *timer, uint32_t node)
{
    return cover(&timer->histograms, &timer->histogram_count, node + 1) ? &timer->histograms[node]
                                                                        : NULL;
}

static struct histogram *folded_histogram_of(struct call_timer *timer, uint32_t frame)
{
    return cover(&timer->folded, &timer->folded_count, frame / 2 + 1) ? &timer->folded[frame / 2]
                                                                      : NULL;
}

bool call_timer_count(struct call_timer *timer, const struct open_call *call, uint64_t ticks)
{
    struct histogram *histogram = call->node == NODE_FORGOTTEN
                                      ? folded_histogram_of(timer, call->frame)
                                      : histogram_of(timer, call->node);
    return histogram && histogram_add(histogram, call_timer_ns(timer, ticks));
}

bool call_timer_evict(struct call_timer *timer, uint64_t *cell, uint64_t key)
{
    uint64_t old = *cell, ticks = (old >> RECENT_COUNT_BITS) % RECENT_DURATIONS;
    *cell = key;
    if (!old)
        return true;
    timer->recent.evictions += key != 0;
    struct histogram *histogram =
        histogram_of(timer, (uint32_t)(old >> (RECENT_COUNT_BITS + RECENT_TICKS_BITS)));
    return histogram &&
           histogram_add_many(histogram, call_timer_ns(timer, ticks), old & RECENT_MOST_CALLS);
}

static size_t recent_count(const struct call_timer *timer)
{
    return timer->recent.cells ? (size_t)timer->recent.mask + 1 : 0;
}

bool call_timer_flush(struct call_timer *timer)
{
    for (size_t i = 0; i < recent_count(timer); i++)
        if (timer->recent.cells[i] && !call_timer_evict(timer, &timer->recent.cells[i], 0))
            return false;
    return true;
}

bool call_timer_prepare(struct call_timer *timer)
{
    size_t count = recent_count(timer);
    if (!timer->ns_per_tick || count == MOST_RECENT_CELLS ||
        timer->recent.evictions < count * EVICTIONS_PER_CELL)
        return true;
    size_t wanted = count ? count * GROWTH : FIRST_RECENT_CELLS;
    uint64_t *cells =
        call_timer_flush(timer)
            ? memory_resize(timer->recent.cells, count * sizeof *cells, wanted * sizeof *cells)
            : NULL;
    if (cells)
        timer->recent = (struct recent_durations){cells, (uint32_t)wanted - 1, 0};
    return cells != NULL;
}

bool call_timer_take_histograms(struct call_timer *timer, struct call_timer *from,
                                const uint32_t *moved_to)
{
    if (!call_timer_flush(from))
        return false;
    for (uint32_t node = 0; node < from->histogram_count; node++) {
        struct histogram *more = &from->histograms[node];
        if (!more->used)
            continue;
        struct histogram *sum = histogram_of(timer, moved_to[node]);
        if (!sum || (sum->used && !histogram_merge(sum, more)))
            return false;
        if (!sum->used) {
            *sum = *more;
            *more = (struct histogram){0};
        }
    }
    call_timer_drop_histograms(from);
    return true;
}

bool call_timer_forget_nodes(struct call_timer *timer, const struct path_tree *tree, uint32_t count)
{
    if (!call_timer_flush(timer))
        return false;
    for (uint32_t node = count; node < tree->count && node < timer->histogram_count; node++) {
        struct histogram *histogram = &timer->histograms[node];
        struct histogram *folded =
            histogram->used ? folded_histogram_of(timer, tree->nodes[node].frame) : NULL;
        if (histogram->used && (!folded || !histogram_merge(folded, histogram)))
            return false;
        histogram_deinit(histogram);
    }
    for (size_t i = 0; i < timer->stack_capacity; i++) {
        struct timed_stack *stack = timer->stacks[i];
        for (uint32_t depth = 0; stack && depth < stack->depth; depth++)
            if (stack->calls[depth].node >= count)
                stack->calls[depth].node = NODE_FORGOTTEN;
    }
    return true;
}

static void free_histograms(struct histogram *histograms, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        histogram_deinit(&histograms[i]);
    if (histograms)
        memory_resize(histograms, count * sizeof *histograms, 0);
}

void call_timer_drop_histograms(struct call_timer *timer)
{
    free_histograms(timer->histograms, timer->histogram_count);
    timer->histograms = NULL;
    timer->histogram_count = 0;
}

void call_timer_free_durations(struct call_timer *timer)
{
    call_timer_drop_histograms(timer);
    free_histograms(timer->folded, timer->folded_count);
    if (timer->recent.cells)
        memory_resize(timer->recent.cells, recent_count(timer) * sizeof(uint64_t), 0);
}
