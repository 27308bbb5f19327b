#include "core/replay/net_time.h"

#include <string.h>

#include "core/base/arithmetic.h"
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
    if (timing.sampled.hits)
        timing.untimed_ticks = (double)timing.sampled.units / COST_UNITS_PER_TICK;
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
                               timing_ns(timing, ticks.blocked + ticks.preempted) - blocked_ns,
                               timing_ns(timing, ticks.kernel)};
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

/* How many calls with hooks of their own would cost as much as these, some of which were fused.
 * Shares are added up modulo 2^64, and may be negative. */
static double in_full_calls(uint64_t untimed_calls, uint64_t spared_shares)
{
    double calls = (double)untimed_calls - (double)(int64_t)spared_shares / SHARES_PER_UNTIMED_CALL;
    return calls > 0 ? calls : 0;
}

static double value_ticks(const struct timing *timing, uint64_t value_units)
{
    return (1 - timing->unpaid_share) * (double)value_units / COST_UNITS_PER_TICK;
}

static double cost_ticks(const struct timing *timing, const struct charges *charges)
{
    return timing->inner_ticks * (double)charges->own_calls +
           timing->outer_ticks * (double)charges->timed_callees +
           timing->untimed_ticks * in_full_calls(charges->untimed_callees, charges->spared_shares) +
           value_ticks(timing, charges->value_units);
}

/* The least doubt about a cost that was subtracted, as a share of it. */
static const double LEAST_DOUBT = 0.15;

/* In place, hooks share caches and predictors with the program, and slow the work around them. This
 * is how much that may add to a timed and to an untimed call, as a share of its measured cost. */
static const double TIMED_DISTURBANCE = 0.1, UNTIMED_DISTURBANCE = 1;

/* The same for an untimed call whose cost was sampled in place, which leaves only the effect on the
 * work around it. */
static const double SAMPLED_DISTURBANCE = 0.35;

/* The doubt about such a cost has a fixed part, and one that falls with the root of the number of
 * samples. */
static double doubt_of_samples(uint64_t hits)
{
    uint64_t root = 1;
    while (root < UINT16_MAX && root * root < hits)
        root += root / 8 + 1;
    return 0.03 + 1 / (double)root;
}

/* What any call may take longer because its hooks kept the compiler from optimising. It is a share
 * of the cost of a timed call, which stands for the speed of the machine. */
static const double LOST_OPTIMISATION = 0.06;

/* What a call that was fused away, and so was inlined, takes longer at the least. */
static const double LEAST_LOST = 0.01;

/* The processor does some of a program's work, such as recovering from a wrong branch, while it
 * runs untimed hooks. So however little time they leave, the program may need this share of theirs.
 */
static const double HIDDEN_WORK = 0.15;

/* Few kinds of value event are measured, and those with a warm cache. These are the doubt about the
 * cost of any, and what it may take beyond that in place. */
static const double VALUE_DOUBT = 0.5, VALUE_DISTURBANCE = 1;

/* The model behind every range: the margins of a time from which the cost of these calls was
 * subtracted, which left `running_ns`. That cost may be off either way, but hooks only ever make a
 * program slower. */
static struct margins margins_of_calls(const struct timing *timing, uint64_t timed_calls,
                                       uint64_t untimed_calls, uint64_t spared_shares,
                                       uint64_t value_units, uint64_t running_ns)
{
    double call_ticks = timing->inner_ticks + timing->outer_ticks;
    double timed_ticks = call_ticks * (double)timed_calls;
    double untimed_ticks = timing->untimed_ticks * in_full_calls(untimed_calls, spared_shares);
    double measured_doubt = call_ticks > 0 ? timing->uncertainty_ticks / call_ticks : 0;
    double probe_doubt = measured_doubt > LEAST_DOUBT ? measured_doubt : LEAST_DOUBT;
    uint64_t hits = timing->sampled.hits;
    double doubt_ticks = probe_doubt * timed_ticks +
                         (hits ? doubt_of_samples(hits) : probe_doubt) * untimed_ticks +
                         VALUE_DOUBT * value_ticks(timing, value_units);
    double allowance_ticks = TIMED_DISTURBANCE * timed_ticks +
                             VALUE_DISTURBANCE * value_ticks(timing, value_units) +
                             (hits ? SAMPLED_DISTURBANCE : UNTIMED_DISTURBANCE) * untimed_ticks +
                             LOST_OPTIMISATION * call_ticks * (double)(timed_calls + untimed_calls);
    double lost_ticks = LEAST_LOST * call_ticks *
                        ((double)untimed_calls - in_full_calls(untimed_calls, spared_shares));
    double above_ticks =
        lost_ticks <= 0
            ? doubt_ticks
            : doubt_ticks - (lost_ticks < doubt_ticks / 2 ? lost_ticks : doubt_ticks / 2);
    uint64_t above_ns = rounded_ns(timing, above_ticks);
    uint64_t hidden_ns = rounded_ns(timing, HIDDEN_WORK * untimed_ticks);
    hidden_ns = less(hidden_ns, running_ns);
    return (struct margins){rounded_ns(timing, doubt_ticks + allowance_ticks),
                            above_ns > hidden_ns ? above_ns : hidden_ns};
}

static uint64_t running_ns_of(const struct times *time)
{
    return time->net_ns - time->waiting_ns;
}

struct margins margins_of_uncertainty(uint64_t uncertainty_ns, bool has_untimed_calls)
{
    /* The cost is taken as that of one call, of the kind that gives the wider margins. */
    enum { UNTIMED_CALLS_PER_TIMED = 4 };
    double cost_ns = UNCERTAINTIES_PER_COST * (double)uncertainty_ns;
    struct timing timing = {.span_ticks = 1,
                            .span_ns = 1,
                            .inner_ticks = cost_ns,
                            .untimed_ticks = cost_ns / UNTIMED_CALLS_PER_TIMED};
    return has_untimed_calls
               ? margins_of_calls(&timing, 0, UNTIMED_CALLS_PER_TIMED, 0, 0, UINT64_MAX)
               : margins_of_calls(&timing, 1, 0, 0, 0, UINT64_MAX);
}

static struct margins least_margins(struct margins a, struct margins b)
{
    return (struct margins){least(a.below_ns, b.below_ns), least(a.above_ns, b.above_ns)};
}

/* Takes stalls and the hooks' cost out of the ticks. The cost comes only out of running time, never
 * out of waiting. `unpaid_ticks` gets the cost for which there was not enough running time. The
 * margins are the widest possible: down to the waiting, and up to all but the stalls. */
static struct times settle(const struct timing *timing, const struct charges *charges,
                           double *unpaid_ticks)
{
    uint64_t unstalled = less(charges->ticks, charges->stall_ticks);
    uint64_t waiting = least(charges->wait_ticks, unstalled);
    double running = (double)(unstalled - waiting);
    double cost = cost_ticks(timing, charges) + charges->carried_ticks;
    *unpaid_ticks = cost > running ? cost - running : 0;

    uint64_t unstalled_ns = timing_ns(timing, unstalled);
    uint64_t waiting_ns = timing_ns(timing, waiting);
    uint64_t running_ns = unstalled_ns - waiting_ns;
    uint64_t cost_ns = cost < running ? least(rounded_ns(timing, cost), running_ns) : running_ns;
    return (struct times){
        .raw_ns = timing_ns(timing, charges->ticks),
        .net_ns = unstalled_ns - cost_ns,
        .waiting_ns = waiting_ns,
        .margins = {running_ns - cost_ns, cost_ns},
        .waiting_parts = timing_parts_ns(timing, wait_parts_within(charges->wait_parts, waiting)),
    };
}

uint64_t timing_hook_ns(const struct timing *timing, const struct replay_totals *totals)
{
    uint64_t timed = totals->calls - totals->untimed_calls;
    struct charges charges = {.own_calls = timed,
                              .timed_callees = timed,
                              .untimed_callees = totals->untimed_calls,
                              .spared_shares = totals->spared_shares,
                              .value_units = totals->value_units};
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
        .spared_shares = totals->spared_shares - totals->outermost_spared_shares,
        .value_units = totals->value_units - totals->outermost_value_units,
    };
}

struct times net_time_of_thread(const struct timing *timing, const struct replay_totals *totals)
{
    struct charges charges = charges_of(totals);
    double unpaid_ticks;
    struct times time = settle(timing, &charges, &unpaid_ticks);
    time.margins =
        least_margins(time.margins, margins_of_calls(timing, charges.own_calls,
                                                     charges.untimed_callees, charges.spared_shares,
                                                     charges.value_units, running_ns_of(&time)));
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
        paid.unpaid_share = 1 - share;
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
    caller->spared_shares += untimed->spared_shares;
    caller->value_units += untimed->value_units;
    caller->carried_ticks += untimed->carried_ticks;
}

/* A net time that would be negative shows that some cost was charged to the wrong side of a time
 * stamp. The remainder goes to the caller, because dropping it would bias all callers' totals
 * upward. What a frame pays for its callees in this way adds to its upper margin. It is not known
 * on which side of a stamp an error falls, so both the callee and the caller get a call's whole
 * margins. */
static struct times settle_frame(const struct timing *timing, const struct charges *charges,
                                 struct charges *caller)
{
    double unpaid_ticks;
    struct times time = settle(timing, charges, &unpaid_ticks);
    double absorbed_ticks = charges->carried_ticks - unpaid_ticks;
    struct margins margins = margins_of_calls(timing, charges->own_calls + charges->timed_callees,
                                              charges->untimed_callees, charges->spared_shares,
                                              charges->value_units, running_ns_of(&time));
    margins.above_ns += absorbed_ticks > 0 ? rounded_ns(timing, absorbed_ticks) : 0;
    time.margins = least_margins(time.margins, margins);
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
    own->charges.spared_shares += details->spared_shares;
    own->charges.value_units += details->value_units;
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
    own->spared_shares += details->spared_shares;
    caller->spared_shares += own->spared_shares;
    own->value_units += details->value_units;
    caller->value_units += own->value_units;
    times_add(&time->inclusive, &time->exclusive);
    time->inclusive.margins = least_margins(
        time->inclusive.margins,
        margins_of_calls(timing, own->timed_calls, own->untimed_calls, own->spared_shares,
                         own->value_units, running_ns_of(&time->inclusive)));
    times_add(caller_inclusive, &time->inclusive);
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
