#include "core/replay/net_time.h"

#include <string.h>

#include "core/base/memory.h"

void cost_sums_add(struct cost_sums *sums, struct cost_sums more, double weight)
{
    sums->inner += more.inner * weight;
    sums->outer += more.outer * weight;
    sums->untimed += more.untimed * weight;
    sums->uncertainty += more.uncertainty * weight;
    sums->events += more.events * weight;
}

void cost_sums_add_events(struct cost_sums *sums, struct hook_costs costs, uint64_t events)
{
    if (costs.inner || costs.outer || costs.untimed)
        cost_sums_add(
            sums, (struct cost_sums){costs.inner, costs.outer, costs.untimed, costs.uncertainty, 1},
            (double)events);
}

struct timing timing_with_costs(struct timing timing, const struct cost_sums *costs)
{
    if (costs->events > 0) {
        double units = costs->events * COST_UNITS_PER_TICK;
        timing.inner_ticks = costs->inner / units;
        timing.outer_ticks = costs->outer / units;
        timing.untimed_ticks = costs->untimed / units;
        timing.uncertainty_ticks = costs->uncertainty / units;
    }
    return timing;
}

uint64_t timing_ns(const struct timing *timing, uint64_t ticks)
{
    if (timing->span_ticks == 0)
        return 0;
    __uint128_t ns =
        ((__uint128_t)ticks * timing->span_ns + timing->span_ticks / 2) / timing->span_ticks;
    return ns > UINT64_MAX ? UINT64_MAX : (uint64_t)ns;
}

struct wait_parts timing_parts_ns(const struct timing *timing, struct wait_parts ticks)
{
    uint64_t blocked_ns = timing_ns(timing, ticks.blocked);
    return (struct wait_parts){blocked_ns,
                               timing_ns(timing, ticks.blocked + ticks.preempted) - blocked_ns};
}

double timing_fractional_ns(const struct timing *timing, double ticks)
{
    return timing->span_ticks ? ticks * (double)timing->span_ns / (double)timing->span_ticks : 0;
}

static uint64_t rounded_ns(const struct timing *timing, double ticks)
{
    double ns = timing_fractional_ns(timing, ticks) + 0.5;
    return ns < 0x1p64 ? (uint64_t)ns : UINT64_MAX;
}

static double cost_ticks(const struct timing *timing, const struct charges *charges)
{
    return timing->inner_ticks * (double)charges->own_calls +
           timing->outer_ticks * (double)charges->timed_callees +
           timing->untimed_ticks * (double)charges->untimed_callees;
}

/* The cost of an untimed call is taken to be as uncertain, in proportion, as that of a timed one.
 */
static double uncertainty_ticks(const struct timing *timing, uint64_t timed, uint64_t untimed)
{
    double timed_ticks = timing->inner_ticks + timing->outer_ticks;
    double share = timed_ticks > 0 ? timing->untimed_ticks / timed_ticks : 1;
    return timing->uncertainty_ticks * ((double)timed + share * (double)untimed);
}

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

/* Takes stalls and the hooks' cost out of the ticks. The cost comes only out of running time, never
 * out of waiting. `unpaid_ticks` gets the cost for which there was not enough running time. */
static struct times settle(const struct timing *timing, const struct charges *charges,
                           double *unpaid_ticks)
{
    uint64_t unstalled = charges->ticks - at_most(charges->stall_ticks, charges->ticks);
    uint64_t waiting = at_most(charges->wait_ticks, unstalled);
    double running = (double)(unstalled - waiting);
    double cost = cost_ticks(timing, charges) + charges->carried_ticks;
    *unpaid_ticks = cost > running ? cost - running : 0;

    uint64_t unstalled_ns = timing_ns(timing, unstalled);
    uint64_t waiting_ns = timing_ns(timing, waiting);
    uint64_t running_ns = unstalled_ns - waiting_ns;
    uint64_t cost_ns = cost < running ? at_most(rounded_ns(timing, cost), running_ns) : running_ns;
    return (struct times){
        .raw_ns = timing_ns(timing, charges->ticks),
        .net_ns = unstalled_ns - cost_ns,
        .waiting_ns = waiting_ns,
        .waiting_parts = timing_parts_ns(timing, wait_parts_within(charges->wait_parts, waiting)),
    };
}

uint64_t timing_hook_ns(const struct timing *timing, const struct replay_totals *totals)
{
    uint64_t timed = totals->calls - totals->untimed_calls;
    struct charges charges = {
        .own_calls = timed, .timed_callees = timed, .untimed_callees = totals->untimed_calls};
    return rounded_ns(timing, cost_ticks(timing, &charges));
}

static struct charges charges_of(const struct replay_totals *totals)
{
    uint64_t timed = totals->calls - totals->untimed_calls;
    return (struct charges){
        .ticks = totals->ticks,
        .stall_ticks = totals->stall_ticks,
        .wait_ticks = totals->wait_ticks,
        .wait_parts = totals->wait_parts,
        .own_calls = timed,
        .timed_callees = timed - totals->outermost_timed_calls,
        .untimed_callees = totals->untimed_calls - totals->outermost_untimed_calls,
    };
}

struct times net_time_of_thread(const struct timing *timing, const struct replay_totals *totals)
{
    struct charges charges = charges_of(totals);
    double unpaid_ticks;
    struct times time = settle(timing, &charges, &unpaid_ticks);
    time.uncertainty_ns =
        rounded_ns(timing, uncertainty_ticks(timing, charges.own_calls, charges.untimed_callees));
    return time;
}

struct timing timing_as_paid(const struct timing *timing, const struct replay_totals *totals,
                             double unpaid_ticks)
{
    struct charges charges = charges_of(totals);
    double charged_ticks = cost_ticks(timing, &charges);
    struct timing paid = *timing;
    if (unpaid_ticks > 0) {
        double share = unpaid_ticks < charged_ticks ? 1 - unpaid_ticks / charged_ticks : 0;
        paid.inner_ticks *= share;
        paid.outer_ticks *= share;
        paid.untimed_ticks *= share;
    }
    return paid;
}

/* An untimed frame has no time of its own, so all that it has collected goes to its caller. */
static void hoist(struct charges *caller, const struct charges *untimed, uint64_t calls)
{
    caller->ticks += untimed->ticks;
    caller->stall_ticks += untimed->stall_ticks;
    caller->wait_ticks += untimed->wait_ticks;
    wait_parts_add(&caller->wait_parts, untimed->wait_parts);
    caller->timed_callees += untimed->timed_callees;
    caller->untimed_callees += untimed->untimed_callees + calls;
    caller->carried_ticks += untimed->carried_ticks;
}

/* A net time that would be negative shows that some cost was charged to the wrong side of a time
 * stamp. The remainder goes to the caller, because dropping it would bias all callers' totals
 * upward. What a frame pays for its callees in this way adds to its uncertainty. */
static struct times settle_frame(const struct timing *timing, const struct charges *charges,
                                 struct charges *caller)
{
    double unpaid_ticks;
    struct times time = settle(timing, charges, &unpaid_ticks);
    double absorbed_ticks = charges->carried_ticks - unpaid_ticks;
    double doubt_ticks = uncertainty_ticks(timing, charges->own_calls + charges->timed_callees,
                                           charges->untimed_callees);
    time.uncertainty_ns =
        rounded_ns(timing, doubt_ticks + (absorbed_ticks > 0 ? absorbed_ticks : 0));
    caller->timed_callees += charges->own_calls;
    caller->carried_ticks += unpaid_ticks;
    return time;
}

void net_time_of_node(const struct timing *timing, const struct path_node *node,
                      const struct path_details *details, struct subtree *own,
                      struct path_time *time, struct subtree *caller,
                      struct times *caller_inclusive)
{
    own->charges.ticks += node->ticks;
    own->charges.stall_ticks += details->stall_ticks;
    own->charges.wait_ticks += details->wait_ticks;
    wait_parts_add(&own->charges.wait_parts, details->wait_parts);
    if (path_node_is_timed(node)) {
        own->charges.own_calls = node->calls;
        own->timed_calls += node->calls;
        time->exclusive = settle_frame(timing, &own->charges, &caller->charges);
    } else {
        hoist(&caller->charges, &own->charges, node->calls);
        caller->untimed_calls += node->calls;
    }
    caller->timed_calls += own->timed_calls;
    caller->untimed_calls += own->untimed_calls;
    time->inclusive.uncertainty_ns =
        rounded_ns(timing, uncertainty_ticks(timing, own->timed_calls, own->untimed_calls));
    times_add_without_uncertainty(&time->inclusive, &time->exclusive);
    times_add_without_uncertainty(caller_inclusive, &time->inclusive);
}

bool net_time_of_paths(const struct timing *timing, const struct path_tree *tree,
                       struct path_time *times, double *unpaid_ticks)
{
    struct subtree *subtrees = memory_resize(NULL, 0, tree->count * sizeof *subtrees);
    if (!subtrees)
        return false;
    memset(times, 0, tree->count * sizeof *times);
    for (uint32_t i = tree->count - 1; i > PATH_EMPTY; i--) {
        const struct path_node *node = &tree->nodes[i];
        net_time_of_node(timing, node, &tree->details[i], &subtrees[i], &times[i],
                         &subtrees[node->parent], &times[node->parent].inclusive);
    }
    *unpaid_ticks = subtrees[PATH_EMPTY].charges.carried_ticks;
    memory_resize(subtrees, tree->count * sizeof *subtrees, 0);
    return true;
}
