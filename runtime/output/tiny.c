#include "runtime/output/tiny.h"

#include "core/slot.h"
#include "runtime/output/naming.h"
#include "runtime/state/clock.h"
#include "runtime/state/map.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"

/* A function earns a point for each short call, and loses one for each multiple of the threshold
 * that a long call takes. So it proves tiny only if it is short on average, and has been so lately.
 * The floor lets it recover from a page fault or a slow first call. */
enum { PROOF_POINTS = 256, FLOOR_POINTS = -16384, TRACKED_DEPTH = 1024 };

struct open_call {
    uint64_t address;
    uint64_t net_start; /* 0 for an untimed call */
};

static struct map points; /* by address, less FLOOR_POINTS, plus 1 */

static void declare_tiny(uint64_t address)
{
    enum policy before = policy_of(address);
    if (before == POLICY_UNTIMED || before == POLICY_DROPPED)
        return;
    if (settings.tiny == TINY_SKIP)
        naming_mark_skipped(address);
    policy_set(address, settings.tiny == TINY_SKIP ? POLICY_DROPPED : POLICY_UNTIMED);
}

static void score(uint64_t address, int64_t cost, int64_t threshold)
{
    uint64_t *stored = map_at(&points, address);
    if (!stored)
        return;
    int64_t total = *stored ? (int64_t)*stored - 1 + FLOOR_POINTS : 0;
    total += cost < threshold ? 1 : -(cost / threshold);
    total = total < FLOOR_POINTS ? FLOOR_POINTS : total;
    if (total >= PROOF_POINTS) {
        declare_tiny(address);
        total = 0;
    }
    *stored = (uint64_t)(total - FLOOR_POINTS + 1);
}

/* Net times are in cost units, modulo 2^64. A call that began before `position` is not judged. */
void tiny_observe(const uint64_t *ring, uint32_t ring_slots, uint32_t position, uint32_t end,
                  uint64_t epoch, struct hook_costs costs)
{
    static struct open_call open[TRACKED_DEPTH];
    int64_t threshold = (int64_t)(clock_ticks_of_ns(settings.tiny_ns) * COST_UNITS_PER_TICK);
    uint64_t own_cost = 0;
    uint64_t net_now = 0;
    size_t depth = 0;
    for (; threshold > 0 && position != end; position++) {
        uint64_t slot = ring[position & (ring_slots - 1)];
        uint64_t value = slot >> SLOT_VALUE_SHIFT;
        uint64_t low = slot & SLOT_LOW_MASK;
        bool is_timed = !(slot & SLOT_UNTIMED_BIT);
        if (!is_timed && low != SLOT_CALL) {
            epoch = low == SLOT_EPOCH ? value : epoch;
            own_cost += low == SLOT_PAUSE ? value * COST_UNITS_PER_TICK : 0;
            depth = low == SLOT_SWITCH ? 0 : depth;
            continue;
        }
        if (is_timed && value == SLOT_MARK)
            continue;
        own_cost += (is_timed ? costs.inner + costs.outer : costs.untimed) / 2;
        if (is_timed)
            net_now = ((epoch << EPOCH_SHIFT | low) * COST_UNITS_PER_TICK - own_cost) | 1;
        if (value != SLOT_EXIT) {
            depth %= TRACKED_DEPTH;
            open[depth++] = (struct open_call){value, is_timed ? net_now : 0};
        } else if (depth && open[--depth].net_start && is_timed) {
            score(open[depth].address, (int64_t)(net_now - open[depth].net_start), threshold);
        }
    }
    while (depth--)
        if (open[depth].net_start && (int64_t)(net_now - open[depth].net_start) >= threshold)
            score(open[depth].address, (int64_t)(net_now - open[depth].net_start), threshold);
}

void tiny_forget(bool after_fork)
{
    if (!after_fork)
        map_deinit(&points);
    points = (struct map){0};
}
