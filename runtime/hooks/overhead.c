#include "runtime/hooks/overhead.h"

#include <string.h>

#include "runtime/functions/taps.h"
#include "runtime/hooks/probes.h"
#include "runtime/record/fence.h"
#include "runtime/state/beat.h"
#include "runtime/state/clock.h"
#include "runtime/state/live_area.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

/* A batch of calls has to fit into an epoch, even with a slow OS clock. The interval between two
 * measurements doubles until it is the longest. */
enum {
    BATCH_CALLS = 32,
    BATCHES = 3,
    ATTEMPTS = 4 * BATCHES,
    BUFFER_SLOTS = 16 * BATCH_CALLS,
    WORK_STEPS = 32,
    FIRST_INTERVAL_TICKS = 1 << 19,
    LONGEST_INTERVAL_TICKS = 1 << 25,
    /* From then on, so many strides must also pass. In a program with few calls, measuring would
     * otherwise be most of the overhead, and would show in a server's slowest percent of
     * requests. */
    STRIDES_BETWEEN = 64,
};

/* In cost units per call. */
struct timing {
    int64_t total, between_stamps;
};

static struct overhead_schedule *const schedule = &this_process.overhead;

/* The hooks that are being timed record here. One thread measures at a time, and each batch starts
 * afresh, so a forked child has nothing to clear. */
static struct {
    uint64_t slots[BUFFER_SLOTS];
    struct live_frame frames[2];
    uint64_t state;
    bool is_spoilt;
    struct hook_call latest; /* the last that came here from a function's own hook */
} scratch;

bool overhead_is_due(uint64_t now_ticks)
{
    return now_ticks >= atomic_load_explicit(&schedule->due_ticks, memory_order_relaxed) &&
           schedule->strides_left-- <= 0;
}

void overhead_spoil_batch(void)
{
    scratch.is_spoilt = true;
}

static int64_t run_batch(probe *function, uint64_t steps, uint64_t calls)
{
    scratch.state = 0;
    this_thread.beat = beat_now();
    memset(scratch.slots, (uint8_t)VACANT_SLOT, sizeof scratch.slots);
    uint64_t start = clock_ticks();
    this_thread.epoch_ticks = start;
    probe_repeat(function, steps, calls, &scratch.frames[0].sp);
    return (int64_t)(clock_ticks() - start);
}

static void insert_sorted(int64_t *values, int count, int64_t value)
{
    for (; count && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

/* Takes the median of a few batches. False if all of them were spoilt. */
static bool time_probe(probe *function, uint64_t steps, struct timing *timing)
{
    int64_t totals[BATCHES];
    int64_t insides[BATCHES];
    int count = 0;
    run_batch(function, steps, BATCH_CALLS / 4);
    for (int attempt = 0; attempt < ATTEMPTS && count < BATCHES; attempt++) {
        scratch.is_spoilt = false;
        int64_t ticks = run_batch(function, steps, BATCH_CALLS);
        if (scratch.is_spoilt)
            continue;
        int64_t inside_ticks = 0;
        for (size_t i = 0; i < live_cursor(scratch.state); i++)
            if (!(scratch.slots[i] & SLOT_UNTIMED_BIT))
                inside_ticks += scratch.slots[i] >> SLOT_VALUE_SHIFT ? -(int16_t)scratch.slots[i]
                                                                     : (int16_t)scratch.slots[i];
        insert_sorted(totals, count, ticks * COST_UNITS_PER_TICK / BATCH_CALLS);
        insert_sorted(insides, count++, inside_ticks * COST_UNITS_PER_TICK / BATCH_CALLS);
    }
    if (count)
        *timing = (struct timing){totals[count / 2], insides[count / 2]};
    return count != 0;
}

static uint32_t cost_of(int64_t units)
{
    return units > 0 ? (uint32_t)units : 0;
}

/* In a trampoline, one hook serves a call and its values. */
static void store_tap_costs(bool is_patched, struct timing plain, struct timing timed)
{
    struct live_header *header = live_area_header();
    struct timing tapped;
    taps_by_number[0]->address = (uintptr_t)probe_patched_timed;
    if (settings.value_rules.bytes &&
        time_probe(is_patched ? probe_tapped_timed : probe_tapped, 0, &tapped))
        header->values_cost = cost_of(tapped.total - (is_patched ? timed : plain).total);
    if (settings.watch && time_probe(probe_diverted, 0, &tapped))
        header->watch_cost = cost_of(tapped.total - plain.total);
}

static void store_costs(probe *timed, probe *untimed)
{
    struct timing plain, empty, plain_work, timed_work, counted, fenced;
    if (!time_probe(probe_plain, 0, &plain) || !time_probe(timed, 0, &empty) ||
        !time_probe(probe_plain, WORK_STEPS, &plain_work) ||
        !time_probe(timed, WORK_STEPS, &timed_work))
        return;
    /* The processor hides part of a hook's cost behind work that is waiting for results. How much
     * it hides in the program is not known, so the difference between a probe with work and one
     * without gives the uncertainty. */
    int64_t alone = empty.total - plain.total;
    int64_t overlapped = timed_work.total - plain_work.total;
    int64_t inner = empty.between_stamps < alone ? empty.between_stamps : alone;
    struct live_header *header = live_area_header();
    header->inner_cost = cost_of(inner);
    header->outer_cost = cost_of(alone - inner);
    header->cost_uncertainty =
        cost_of(alone / 10 + (alone > overlapped ? alone - overlapped : overlapped - alone) / 2);
    if (taps_by_number)
        store_tap_costs(timed == probe_patched_timed, plain, empty);

    fence_set(1);
    if (settings.fence != FENCE_NEVER && time_probe(timed, 0, &fenced))
        header->fence_ticks =
            cost_of((fenced.total - empty.total + COST_UNITS_PER_TICK) / (2 * COST_UNITS_PER_TICK));

    /* This is measured even before counting begins, so that every chunk has the cost. */
    fence_set(0);
    this_thread.variant = VARIANT_SELECTIVE;
    if (settings_count_functions() && time_probe(untimed, 0, &counted))
        header->untimed_cost = cost_of(counted.total - plain.total);
}

void overhead_prepare(void)
{
    policy_pin((uintptr_t)probe_timed, POLICY_TIMED);
    policy_pin((uintptr_t)probe_bare_timed, POLICY_TIMED);
    policy_pin((uintptr_t)probe_patched_timed, POLICY_TIMED);
    policy_pin((uintptr_t)probe_patched_untimed, POLICY_UNTIMED);
    policy_pin((uintptr_t)probe_untimed, POLICY_UNTIMED);
    policy_pin((uintptr_t)probe_bare_untimed, POLICY_UNTIMED);
}

void overhead_measure(const struct hook_call *call)
{
    if (atomic_exchange(&schedule->due_ticks, UINT64_MAX) == UINT64_MAX)
        return;
    struct hook_state own = this_thread;
    this_thread = (struct hook_state){
        .variant = own.variant,
        .top_limit = FRAME_BYTES,
        .counted_limit = FRAME_BYTES,
        .buffer_mask = BUFFER_SLOTS - 1,
        .slot_limit = BUFFER_SLOTS,
        .buffer = scratch.slots,
        .frames = (char *)scratch.frames,
        .state = &scratch.state,
        .restart = host_restart_word(),
        .times_in_c = own.times_in_c,
        .is_counting = own.is_counting,
        .is_measuring = true,
    };
    fence_set(0);
    if (!call->is_of_values)
        scratch.latest = *call;
    call = &scratch.latest;
    if (call->is_patched || (!call->site && settings.hooks_program))
        store_costs(probe_patched_timed, probe_patched_untimed);
    else if (call->is_bare && !call->is_api)
        store_costs(probe_bare_timed, probe_bare_untimed);
    else
        store_costs(probe_timed, probe_untimed);
    this_thread = own;

    schedule->strides_left =
        schedule->interval_ticks < LONGEST_INTERVAL_TICKS ? 0 : STRIDES_BETWEEN;
    if (schedule->interval_ticks < LONGEST_INTERVAL_TICKS)
        schedule->interval_ticks =
            schedule->interval_ticks ? schedule->interval_ticks * 2 : FIRST_INTERVAL_TICKS;
    schedule->due_ticks = clock_ticks() + schedule->interval_ticks;
}
