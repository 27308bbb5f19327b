#include "runtime/state/cost_samples.h"

#include "core/format/format.h"
#include "runtime/state/clock.h"
#include "runtime/state/this_process.h"

enum {
    /* With fewer hits, the cost is known no better than by timing a probe. */
    LEAST_HITS = 16,
    /* After so many, few beats are enough to follow a change. */
    AMPLE_HITS = 4096,
    BEATS_BETWEEN = 16,
    /* A sample cannot see the call of a hook, its first instructions and its return. */
    SEEN_PERCENT = 90,
};

static struct cost_samples *const samples = &this_process.cost_samples;

void cost_samples_want(void)
{
    if (!atomic_load_explicit(&samples->is_wanted, memory_order_relaxed))
        samples->is_wanted = true;
}

void cost_samples_add(bool was_in_hook, uint64_t density)
{
    samples->density += density;
    samples->hits += was_in_hook;
}

uint64_t cost_samples_asked_ticks(void)
{
    return samples->asked_ticks;
}

bool cost_samples_ask(void)
{
    if (samples->is_refused || !atomic_exchange(&samples->is_wanted, false) ||
        (samples->hits >= AMPLE_HITS && ++samples->chances % BEATS_BETWEEN))
        return false;
    samples->asked_ticks = clock_ticks();
    samples->is_refused = !os_restart_threads();
    if (samples->is_refused)
        samples->asked_ticks = 0;
    return !samples->is_refused && samples->hits < AMPLE_HITS / 4;
}

void cost_samples_follow(uint64_t counted_slots, uint64_t untimed_shares)
{
    samples->counted_slots = counted_slots;
    samples->untimed_shares = untimed_shares;
}

struct sampled_cost cost_samples_result(void)
{
    uint64_t hits = samples->hits, density = samples->density;
    if (hits < LEAST_HITS || !density || !samples->untimed_shares)
        return (struct sampled_cost){0};
    uint64_t slot_units = hits * DENSITY_TICKS * COST_UNITS_PER_TICK / density * 100 / SEEN_PERCENT;
    /* The runtime has no 128-bit division. */
    uint64_t slots = samples->counted_slots, shares = samples->untimed_shares;
    for (; slots >> 32; slots /= 2)
        shares = shares / 2 + 1;
    return (struct sampled_cost){slot_units * SHARES_PER_UNTIMED_CALL * slots / shares, hits};
}
