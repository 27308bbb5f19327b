#include "tools/analysis/replay/digest/call_limits.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"

enum { SLACK_NS = 3 };

static uint32_t id_at(const struct catalog *catalog, size_t index)
{
    const struct function_record *record = keyed_table_item(&catalog->functions, index);
    return (uint32_t)record->id;
}

bool call_limits_init_shared(struct call_limits *limits, size_t function_count)
{
    *limits = (struct call_limits){.slowest = calloc(function_count + 1, sizeof *limits->slowest)};
    return limits->slowest != NULL;
}

bool call_limits_init(struct call_limits *limits, const struct catalog *catalog)
{
    uint32_t count = 1;
    for (size_t i = 0; i < catalog->functions.count; i++)
        count = id_at(catalog, i) >= count ? id_at(catalog, i) + 1 : count;
    struct timing timing = catalog_timing(catalog);
    *limits = (struct call_limits){
        .least_ticks = calloc(SYMBOL_FRAMES, sizeof *limits->least_ticks),
        .id_count = count,
        .chosen = calloc(count, sizeof *limits->chosen),
        .slack_ticks = timing.span_ticks && timing.span_ns
                           ? SLACK_NS * (timing.span_ticks / timing.span_ns + 1)
                           : UINT64_MAX,
        .slowest = calloc(count, sizeof *limits->slowest),
    };
    for (size_t i = 0; limits->chosen && i < catalog->functions.count; i++)
        limits->chosen[id_at(catalog, i)] = true;
    return limits->least_ticks && limits->chosen && limits->slowest;
}

void call_limits_deinit(struct call_limits *limits)
{
    free((void *)limits->least_ticks);
    free(limits->chosen);
    free(limits->slowest);
    histogram_deinit(&limits->lengths);
    *limits = (struct call_limits){0};
}

void call_limits_give(const struct call_limits *limits, struct call_timer *timer, bool chooses)
{
    timer->least_ticks = limits->least_ticks;
    timer->reported_functions = chooses ? limits->chosen : NULL;
    timer->reported_function_count = limits->id_count;
}

/* No call ran for longer than it took, so a limit by running time also suits the ranking by
 * duration. */
bool call_limits_note(struct call_limits *limits, const struct timed_span *call)
{
    uint64_t *slowest = limits->slowest[call->frame / 2], ticks = timed_span_running_ticks(call);
    for (size_t i = SLOWEST_CALLS_OF_FUNCTION; i && slowest[i - 1] < ticks; i--) {
        if (i < SLOWEST_CALLS_OF_FUNCTION)
            slowest[i] = slowest[i - 1];
        slowest[i - 1] = ticks;
    }
    return call->ticks < limits->longest_ticks || histogram_add(&limits->lengths, call->ticks);
}

void call_limits_raise(struct call_limits *limits, uint32_t id, uint64_t slowest_ticks)
{
    for (size_t i = 0; i < SLOWEST_CALLS_OF_FUNCTION; i++)
        if (limits->slowest[id][i] < slowest_ticks)
            limits->slowest[id][i] = slowest_ticks;
}

static uint64_t least_ticks_of(const struct call_limits *limits, uint32_t id)
{
    uint64_t ticks = limits->slowest[id][SLOWEST_CALLS_OF_FUNCTION - 1];
    return less(ticks < limits->longest_ticks ? ticks : limits->longest_ticks, limits->slack_ticks);
}

bool call_limits_take(const struct call_limits *limits, const struct timed_span *call)
{
    return call->end_ticks - call->start_ticks >= least_ticks_of(limits, call->frame / 2);
}

bool call_limits_find_longest(struct call_limits *limits)
{
    struct buffer list = {0};
    histogram_list_bins(&limits->lengths, &list);
    const struct histogram_bin *bins = (const void *)list.data;
    uint64_t calls = 0;
    for (size_t i = list.failed ? 0 : list.bytes / sizeof *bins; calls <= LONGEST_CALLS && i--;) {
        calls += bins[i].count;
        if (calls > LONGEST_CALLS && limits->longest_ticks < bins[i].low_ns)
            limits->longest_ticks = bins[i].low_ns;
    }
    bool has_memory = !list.failed;
    buffer_deinit(&list);
    return has_memory;
}

/* A store takes the cache line from all workers, so only changes are stored. */
static void set_least_ticks(struct call_limits *limits, uint32_t frame, uint64_t ticks)
{
    uint32_t least = call_timer_least_ticks(frame, ticks);
    if (atomic_load_explicit(&limits->least_ticks[frame], memory_order_relaxed) != least)
        atomic_store_explicit(&limits->least_ticks[frame], least, memory_order_relaxed);
}

void call_limits_skip_below(struct call_limits *limits, uint64_t ticks)
{
    for (uint32_t frame = 0; frame / 2 < limits->id_count && frame < SYMBOL_FRAMES; frame++)
        set_least_ticks(limits, frame, limits->chosen[frame / 2] ? ticks : 0);
}

bool call_limits_update(struct call_limits *limits, const struct call_timer *timer)
{
    if (!call_limits_find_longest(limits))
        return false;
    bool chooses = timer->reported_functions != NULL;
    for (uint32_t id = 0; id < limits->id_count && id < SYMBOL_FRAMES / 2; id++) {
        uint64_t ticks = chooses && !limits->chosen[id] ? UINT64_MAX : least_ticks_of(limits, id);
        ticks = ticks > timer->min_ticks ? ticks : timer->min_ticks;
        set_least_ticks(limits, id * 2, ticks);
        /* A short untimed call is reported only if it is chosen and has taken some time. */
        set_least_ticks(limits, id * 2 + 1, chooses ? ticks + !ticks : UINT64_MAX);
    }
    return true;
}
