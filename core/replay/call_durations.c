/* The histograms of a call timer, and the cache in front of them. */
#include "core/base/memory.h"
#include "core/replay/call_stack.h"

/* The cache grows once each of its cells has been evicted a few times. */
enum { FIRST_RECENT_CELLS = 64, MOST_RECENT_CELLS = 1 << 16, GROWTH = 4, EVICTIONS_PER_CELL = 2 };

/* A cache that lists its evicted cells is flushed after each run, so it stays smaller. */
enum { MOST_LISTING_CELLS = 1 << 14 };

/* Each key may displace a cell, and a batch of those may be waiting already. */
enum { LISTS_BYTES = (2 * RECENT_KEYS + RECENT_BATCH) * sizeof(uint64_t) };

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
    struct histogram *histogram = call->node == NODE_FORGOTTEN || timer->folds_all
                                      ? folded_histogram_of(timer, call->frame)
                                      : histogram_of(timer, call->node);
    return histogram && histogram_add(histogram, call_timer_ns(timer, ticks));
}

static uint32_t owner_of_cell(uint64_t cell)
{
    return (uint32_t)(cell >> (RECENT_COUNT_BITS + RECENT_TICKS_BITS));
}

static uint64_t ns_of_cell(const struct call_timer *timer, uint64_t cell)
{
    return call_timer_ns(timer, (cell >> RECENT_COUNT_BITS) % RECENT_DURATIONS);
}

/* Moves the calls of cells to their histograms, which are seldom in the processor's cache. */
static bool evict(struct call_timer *timer, const uint64_t *cells, size_t count)
{
    if (timer->recent.evicted) {
        buffer_put(timer->recent.evicted, cells, count * sizeof *cells);
        return !timer->recent.evicted->failed;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t owner = owner_of_cell(cells[i]);
        const struct histogram *histogram =
            timer->folds_all ? folded_histogram_of(timer, owner * 2) : histogram_of(timer, owner);
        if (!histogram)
            return false;
        __builtin_prefetch(histogram);
    }
    struct histogram *histograms = timer->folds_all ? timer->folded : timer->histograms;
    for (size_t i = 0; i < count; i++)
        histogram_prefetch(&histograms[owner_of_cell(cells[i])], ns_of_cell(timer, cells[i]));
    for (size_t i = 0; i < count; i++)
        if (!histogram_add_many(&histograms[owner_of_cell(cells[i])], ns_of_cell(timer, cells[i]),
                                cells[i] & RECENT_MOST_CALLS))
            return false;
    return true;
}

static uint64_t *cell_of(const struct recent_durations *recent, uint64_t key)
{
    return &recent->cells[key * 0x9e3779b97f4bu >> 48 & recent->mask];
}

/* Counts a call. If its cell was another's, that is stored in `evicted`, which then moves on. */
static inline uint64_t *count_key(uint64_t *cell, uint64_t key, uint64_t *evicted)
{
    uint64_t old = *cell;
    if (__builtin_expect(old - key >= RECENT_MOST_CALLS, 0)) {
        *evicted = old;
        evicted += old != 0;
        old = key;
    }
    *cell = old + 1;
    return evicted;
}

static bool evict_displaced(struct call_timer *timer)
{
    size_t count = timer->recent.displaced_count;
    timer->recent.displaced_count = 0;
    return evict(timer, timer->recent.keys + RECENT_KEYS, count);
}

static uint64_t *end_of_displaced(const struct recent_durations *recent)
{
    return recent->keys + RECENT_KEYS + recent->displaced_count;
}

/* Displaced cells wait until they are many, so that their histograms can be loaded all at once. */
static bool extend_displaced(struct call_timer *timer, const uint64_t *end)
{
    uint32_t more = (uint32_t)(end - end_of_displaced(&timer->recent));
    timer->recent.evictions += more;
    timer->recent.displaced_count += more;
    return timer->recent.displaced_count < RECENT_BATCH || evict_displaced(timer);
}

/* Many virtual machines let no load pass a store whose address is not known yet, so the cells of a
 * group of keys are found before any store. */
bool call_timer_count_keys(struct call_timer *timer)
{
    const struct recent_durations recent = timer->recent;
    enum { GROUP = 8 };
    for (size_t i = 0; i < recent.key_count; i++)
        __builtin_prefetch(cell_of(&recent, recent.keys[i]));
    uint64_t *displaced = end_of_displaced(&recent);
    size_t i = 0;
    for (; i + GROUP <= recent.key_count; i += GROUP) {
        uint64_t keys[GROUP];
#pragma GCC unroll 8
        for (size_t k = 0; k < GROUP; k++)
            keys[k] = recent.keys[i + k];
#pragma GCC unroll 8
        for (size_t k = 0; k < GROUP; k++)
            displaced = count_key(cell_of(&recent, keys[k]), keys[k], displaced);
    }
    for (; i < recent.key_count; i++)
        displaced = count_key(cell_of(&recent, recent.keys[i]), recent.keys[i], displaced);
    timer->recent.key_count = 0;
    return extend_displaced(timer, displaced);
}

static size_t recent_count(const struct call_timer *timer)
{
    return timer->recent.cells ? (size_t)timer->recent.mask + 1 : 0;
}

bool call_timer_flush(struct call_timer *timer)
{
    struct recent_durations *recent = &timer->recent;
    bool has_memory = !recent->cells || (call_timer_count_keys(timer) && evict_displaced(timer));
    for (size_t i = 0; has_memory && i < recent_count(timer);) {
        size_t count = 0;
        for (; i < recent_count(timer) && count < RECENT_BATCH; i++) {
            recent->keys[count] = recent->cells[i];
            count += recent->cells[i] != 0;
            recent->cells[i] = 0;
        }
        has_memory = evict(timer, recent->keys, count);
    }
    return has_memory && leaf_durations_flush(timer);
}

bool call_timer_prepare(struct call_timer *timer)
{
    size_t count = recent_count(timer);
    if (!timer->ns_per_tick ||
        count == (timer->recent.evicted ? MOST_LISTING_CELLS : MOST_RECENT_CELLS) ||
        timer->recent.evictions < count * EVICTIONS_PER_CELL)
        return true;
    struct recent_durations *recent = &timer->recent;
    if (!recent->keys)
        recent->keys = memory_resize(NULL, 0, LISTS_BYTES);
    if (!recent->keys || !call_timer_flush(timer))
        return false;
    size_t wanted = count ? count * GROWTH : FIRST_RECENT_CELLS;
    uint64_t *cells = memory_resize(recent->cells, count * sizeof *cells, wanted * sizeof *cells);
    if (cells)
        *recent = (struct recent_durations){
            recent->keys, .cells = cells, .mask = (uint32_t)wanted - 1, .evicted = recent->evicted};
    return cells != NULL;
}

/* Like call_timer_count_keys, for cells that have any number of calls. */
static bool add_batch(struct call_timer *timer, const uint64_t *cells, size_t count,
                      const uint32_t *moved_to)
{
    const struct recent_durations recent = timer->recent;
    uint64_t *end = recent.keys, *evicted = end_of_displaced(&recent);
    for (size_t i = 0; i < count; i++) {
        uint32_t node = moved_to[owner_of_cell(cells[i])];
        uint64_t calls = cells[i] & RECENT_MOST_CALLS;
        if (node < RECENT_NODES) {
            *end = recent_key(node, 0) + cells[i] % recent_key(1, 0);
            __builtin_prefetch(cell_of(&recent, *end++ - calls));
        } else if (!histogram_of(timer, node) ||
                   !histogram_add_many(&timer->histograms[node], ns_of_cell(timer, cells[i]),
                                       calls)) {
            return false;
        }
    }
    for (const uint64_t *at = recent.keys; at < end; at++) {
        uint64_t more = *at, calls = more & RECENT_MOST_CALLS, key = more - calls;
        uint64_t *cell = cell_of(&recent, key), old = *cell;
        bool fits = old - key <= RECENT_MOST_CALLS - calls;
        *evicted = old;
        evicted += !fits && old;
        *cell = (fits ? old : key) + calls;
    }
    return extend_displaced(timer, evicted);
}

bool call_timer_add_cells(struct call_timer *timer, const uint64_t *cells, size_t count,
                          const uint32_t *moved_to)
{
    bool ok = call_timer_prepare(timer) && call_timer_count_keys(timer);
    for (size_t i = 0; ok && i < count; i += RECENT_BATCH)
        ok = add_batch(timer, cells + i, count - i < RECENT_BATCH ? count - i : RECENT_BATCH,
                       moved_to);
    return ok;
}

bool call_timer_take_histograms(struct call_timer *timer, struct call_timer *from,
                                const uint32_t *moved_to)
{
    bool ok = call_timer_flush(from);
    for (uint32_t node = 0; ok && node < from->histogram_count; node++) {
        if (!from->histograms[node].used)
            continue;
        struct histogram *sum = histogram_of(timer, moved_to[node]);
        ok = sum && histogram_take(sum, &from->histograms[node]);
    }
    ok = ok && cover(&timer->folded, &timer->folded_count, from->folded_count);
    for (uint32_t id = 0; ok && id < from->folded_count; id++)
        ok = histogram_take(&timer->folded[id], &from->folded[id]);
    return ok;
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
    leaf_durations_deinit(&timer->leaves);
    if (timer->recent.keys)
        memory_resize(timer->recent.keys, LISTS_BYTES, 0);
    if (timer->recent.cells)
        memory_resize(timer->recent.cells, recent_count(timer) * sizeof(uint64_t), 0);
}
