#include "runtime/capture/capture_profile.h"

#include <string.h>

#include "core/replay/ledger.h"
#include "runtime/platform/cpu.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"

/* The item at an index of an array that grows with zeroes. NULL without memory. */
ALWAYS_INLINE void *item_at(struct buffer *array, size_t index, size_t item_bytes)
{
    size_t bytes = (index + 1) * item_bytes;
    if (UNLIKELY(bytes > array->bytes)) {
        void *added = buffer_reserve(array, bytes - array->bytes);
        if (!added)
            return NULL;
        memset(added, 0, bytes - array->bytes);
        array->bytes = bytes;
    }
    return array->data + index * item_bytes;
}

static uint32_t depth_of_timed_caller(const struct path_tree *tree, uint32_t node)
{
    do
        node = tree->nodes[node].parent;
    while (node != PATH_EMPTY && !path_node_is_timed(&tree->nodes[node]));
    return tree->details[node].depth;
}

static bool count_allocation(struct capture_profile *profile, const struct timed_span *span)
{
    struct usage_event event;
    uint64_t *sums = item_at(&profile->allocations, span->node, 2 * sizeof *sums);
    if (sums && usage_event_read(&span->values, &event)) {
        sums[0]++;
        sums[1] += event.bytes;
    }
    return sums != NULL;
}

/* Adds a call that has ended to its path's histogram, less the cost of its own hooks and those of
 * all timed calls below it. Callees end before their callers, so each stack counts, by depth, the
 * timed calls below each open call. */
static bool count_call(struct call_timer *timer, const struct timed_span *span)
{
    struct capture_profile *profile = timer->context;
    if (span->kind == TIMED_VALUES)
        return count_allocation(profile, span);
    struct capture_stack *stack =
        span->kind == TIMED_CALL && !(span->frame & 1)
            ? capture_trim_stack(&profile->trim, span->thread, span->stack_id)
            : NULL;
    if (!stack)
        return true;
    uint64_t *below =
        item_at(&stack->callees, profile->tree.details[span->node].depth, sizeof *below);
    struct histogram *histogram = item_at(&profile->histograms, span->node, sizeof *histogram);
    if (!below || !histogram)
        return false;
    uint64_t callees = *below;
    *below = 0;
    ((uint64_t *)stack->callees.data)[depth_of_timed_caller(&profile->tree, span->node)] +=
        callees + 1;
    struct hook_costs costs = profile->costs;
    uint64_t hook_ticks =
        (costs.inner + callees * (costs.inner + costs.outer)) / COST_UNITS_PER_TICK;
    return !span->has_start || !span->has_end ||
           histogram_add(histogram, span->ticks > hook_ticks ? span->ticks - hook_ticks : 0);
}

static bool note_run(void *context, const struct replay_run *run)
{
    struct capture_profile *profile = context;
    double calls = (double)(run->totals.calls - run->totals.untimed_calls);
    profile->timed_calls += calls;
    profile->inner_ticks += calls * profile->costs.inner / COST_UNITS_PER_TICK;
    profile->outer_ticks += calls * profile->costs.outer / COST_UNITS_PER_TICK;
    profile->has_timing = false;
    capture_trim_stack(&profile->trim, run->thread, run->stack_id)->node = run->node;
    return true;
}

static bool has_entry(const struct event_block *run)
{
    for (uint32_t i = 0; i < run->count; i++)
        if (run->symbols[i] >= EVENT_FIRST_FUNCTION || run->symbols[i] == EVENT_ENTER_WIDE ||
            run->symbols[i] == EVENT_VALUES)
            return true;
    return false;
}

static struct capture_profile *create(void)
{
    struct capture_profile *profile = heap_allocate(sizeof *profile);
    bool is_watching = settings.watch & RECORDS_ALLOCATIONS;
    if (profile && is_watching && (profile->values = heap_allocate(sizeof *profile->values)))
        profile->values->kinds = 1 << VALUES_ALLOCATION;
    if (!profile || (is_watching && !profile->values) || !path_tree_init(&profile->tree)) {
        capture_profile_destroy(profile);
        return NULL;
    }
    profile->timer =
        (struct call_timer){.on_span = count_call, .context = profile, .values = profile->values};
    return profile;
}

bool capture_profile_add(struct capture_profile **profile, struct trim_buffers *buffers,
                         const struct event_block *run)
{
    if (!*profile && !has_entry(run))
        return true;
    if (!*profile && !(*profile = create()))
        return false;
    struct capture_profile *own = *profile;
    own->costs = run->costs;
    struct replay_setup setup = {
        .tree = &own->tree, .on_run = note_run, .context = own, .timer = &own->timer};
    struct event_block trimmed;
    return capture_trim_run(&own->trim, buffers, run, &trimmed) &&
           replay_block(&setup, &trimmed) == DECODER_OK;
}

void capture_profile_destroy(struct capture_profile *profile)
{
    if (!profile)
        return;
    for (size_t at = 0; at < profile->histograms.bytes; at += sizeof(struct histogram))
        histogram_deinit((struct histogram *)(profile->histograms.data + at));
    buffer_deinit(&profile->histograms);
    buffer_deinit(&profile->allocations);
    heap_free(profile->values, sizeof *profile->values);
    call_timer_deinit(&profile->timer);
    capture_trim_deinit(&profile->trim);
    path_tree_deinit(&profile->tree);
    heap_free(profile, sizeof *profile);
}

void capture_profile_forget_thread(struct capture_profile *profile, uint32_t thread)
{
    const struct timed_stack *running = call_timer_running_stack(&profile->timer, thread);
    struct capture_stack *fiber =
        running ? capture_trim_stack(&profile->trim, thread, running->id) : NULL;
    struct capture_stack *own = capture_trim_stack(&profile->trim, thread, 0);
    if (fiber && fiber->thread == thread)
        fiber->floor = CAPTURE_NO_FLOOR;
    if (own)
        own->floor = CAPTURE_NO_FLOOR;
    call_timer_end_thread(&profile->timer, thread, 0);
}

void capture_profile_end(struct capture_profile *profile, uint64_t end_ticks)
{
    const struct map *stacks = &profile->trim.stacks;
    for (size_t i = 0; i < stacks->capacity; i++) {
        const struct capture_stack *stack = (const struct capture_stack *)stacks->entries[i].value;
        if (stack && stack->thread && stack->floor != CAPTURE_NO_FLOOR &&
            end_ticks > stack->true_ticks &&
            profile->tree.details[stack->node].outermost_timed != PATH_EMPTY)
            profile->tree.nodes[stack->node].ticks += end_ticks - stack->true_ticks;
    }
}

const struct timing *capture_profile_timing(struct capture_profile *profile)
{
    if (!profile->has_timing) {
        struct clock_record first = clock_first_point();
        struct clock_record now = clock_calibrate();
        double calls = profile->timed_calls > 0 ? profile->timed_calls : 1;
        profile->timing = (struct timing){.span_ticks = now.ticks - first.ticks,
                                          .span_ns = now.monotonic_ns - first.monotonic_ns,
                                          .inner_ticks = profile->inner_ticks / calls,
                                          .outer_ticks = profile->outer_ticks / calls};
        profile->has_timing = true;
    }
    return &profile->timing;
}

const struct histogram *capture_profile_histogram(const struct capture_profile *profile,
                                                  uint32_t node)
{
    if (node >= profile->histograms.bytes / sizeof(struct histogram))
        return NULL;
    const struct histogram *histogram = (const struct histogram *)profile->histograms.data + node;
    return histogram->used ? histogram : NULL;
}
