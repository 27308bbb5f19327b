#include "runtime/hooks/overhead.h"

#include <string.h>

#include "runtime/hooks/recording.h"
#include "runtime/state/clock.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"

/* A batch has to fit into an epoch. */
enum {
    BATCH_CALLS = 32,
    BATCHES = 9,
    ATTEMPTS = 4 * BATCHES,
    RING_SLOTS = 2 * BATCH_CALLS,
    WORK_STEPS = 48,
};

typedef uint64_t probe(uint64_t value, uint64_t steps);

probe probe_plain, probe_hooked, probe_bare;
extern const char probe_bare_site[];

/* In cost units per call. */
struct timing {
    int64_t total, between_stamps;
};

static _Atomic bool has_bare_hooks;
static bool is_spoilt;

void overhead_note_bare_hooks(void)
{
    if (!atomic_load_explicit(&has_bare_hooks, memory_order_relaxed))
        has_bare_hooks = true;
}

void overhead_spoil_batch(void)
{
    is_spoilt = true;
}

static __attribute__((noinline)) uint64_t run_batch(probe *function, uint64_t steps, int calls)
{
    /* The probes' parent is the sentinel, which makes its calls from this stack pointer. */
    uint64_t sp;
    __asm__ volatile("mov %%rsp, %0" : "=r"(sp));
    ((struct live_frame *)local.frames)->sp = sp;
    *local.state = 0;
    memset(local.ring, (uint8_t)SLOT_VACANT, RING_SLOTS * sizeof *local.ring);
    uint64_t value = 3;
    uint64_t start = clock_ticks();
    local.epoch_ticks = start;
    for (int i = 0; i < calls; i++)
        value = function(value, steps);
    return clock_ticks() - start;
}

static void insert_sorted(int64_t *values, int count, int64_t value)
{
    for (; count && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

/* The mean of the middle third, since a clock with coarse steps makes single values coarse. */
static int64_t middle(const int64_t *sorted, int count)
{
    int64_t sum = 0;
    for (int i = count / 3; i < count - count / 3; i++)
        sum += sorted[i];
    return sum / (count - 2 * (count / 3));
}

/* False if every batch was disturbed. */
static bool time_probe(probe *function, uint64_t steps, struct timing *timing)
{
    int64_t totals[BATCHES];
    int64_t insides[BATCHES];
    int count = 0;
    run_batch(function, steps, BATCH_CALLS);
    for (int attempt = 0; attempt < ATTEMPTS && count < BATCHES; attempt++) {
        is_spoilt = false;
        uint64_t empty_ticks = run_batch(function, steps, 0);
        int64_t ticks = (int64_t)(run_batch(function, steps, BATCH_CALLS) - empty_ticks);
        if (is_spoilt)
            continue;
        int64_t inside_ticks = 0;
        for (size_t i = 0; i < RING_SLOTS; i += 2)
            inside_ticks += (int64_t)((local.ring[i + 1] - local.ring[i]) & SLOT_LOW_MASK);
        insert_sorted(totals, count, ticks * COST_UNITS_PER_TICK / BATCH_CALLS);
        insert_sorted(insides, count++, inside_ticks * COST_UNITS_PER_TICK / BATCH_CALLS);
    }
    if (count)
        *timing = (struct timing){middle(totals, count), middle(insides, count)};
    return count != 0;
}

static uint32_t cost_of(int64_t units)
{
    return units > 0 ? (uint32_t)units : 0;
}

struct hook_costs overhead_measure(void)
{
    static uint64_t ring[RING_SLOTS];
    static struct live_frame frames[2];
    static uint64_t state;
    static struct hook_costs costs;
    local = (struct local){
        .variant = recording_variant(),
        .top_limit = FRAME_BYTES,
        .ring_mask = RING_SLOTS - 1,
        .ring = ring,
        .frames = (char *)frames,
        .state = &state,
        .is_measuring = true,
    };
    probe *hooked = has_bare_hooks ? probe_bare : probe_hooked;
    uint64_t key =
        has_bare_hooks ? (uintptr_t)probe_bare_site - BARE_CALL_BYTES : (uintptr_t)hooked;

    struct timing plain, empty, plain_work, hooked_work, untimed;
    if (local.variant == VARIANT_SELECTIVE)
        policy_set(key, POLICY_TIMED);
    if (!time_probe(probe_plain, 0, &plain) || !time_probe(hooked, 0, &empty) ||
        !time_probe(probe_plain, WORK_STEPS, &plain_work) ||
        !time_probe(hooked, WORK_STEPS, &hooked_work))
        return costs;

    /* The processor hides part of a hook behind work that is waiting on results. How much it hides
     * in the program is not known, so the difference between the two probes is the uncertainty. */
    int64_t alone = empty.total - plain.total;
    int64_t overlapped = hooked_work.total - plain_work.total;
    costs.inner = cost_of(empty.between_stamps < alone ? empty.between_stamps : alone);
    costs.outer = cost_of(alone - costs.inner);
    costs.uncertainty =
        cost_of(alone / 10 + (alone > overlapped ? alone - overlapped : overlapped - alone) / 2);
    if (settings.tiny == TINY_COUNT && policy_set(key, POLICY_UNTIMED) &&
        time_probe(hooked, 0, &untimed))
        costs.untimed = cost_of(untimed.total - plain.total);
    return costs;
}
