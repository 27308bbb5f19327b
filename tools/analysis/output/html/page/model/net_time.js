/* Takes the tracer's cost out of what replay counted in a range, and gives the times their margins.
 * It follows core/replay/net_time.c step by step, which explains the model and its constants. */
import {addTimes, noTimes} from './row.js';

const LEAST_DOUBT = 0.15,
    TIMED_DISTURBANCE = 0.1,
    UNTIMED_DISTURBANCE = 1,
    SAMPLED_DISTURBANCE = 0.35,
    LOST_OPTIMISATION = 0.06,
    LEAST_LOST = 0.01,
    HIDDEN_WORK = 0.15,
    VALUE_DOUBT = 0.5,
    VALUE_DISTURBANCE = 1;

/** @returns {Counts} */
export function noCounts() {
    return {
        ticks: 0,
        stall: 0,
        wait: 0,
        blocked: 0,
        preempted: 0,
        spared: 0,
        values: 0,
        calls: 0,
        timedCallees: 0,
        untimedCallees: 0,
        carried: 0,
        allTimed: 0,
        allUntimed: 0,
        allSpared: 0,
        allValues: 0,
        exclusive: noTimes(),
        inclusive: noTimes(),
    };
}

/**
 * @param {Timing} timing
 * @param {number} ticks
 */
function nsOf(timing, ticks) {
    return Math.round((ticks * timing.ns) / timing.ticks);
}

/** @param {number} hits */
function doubtOfSamples(hits) {
    let root = 1;
    while (root < 0xffff && root * root < hits) root += Math.floor(root / 8) + 1;
    return 0.03 + 1 / root;
}

/**
 * Narrows a time's margins to those of the calls whose cost was taken out of it.
 * @param {Times} times
 * @param {Timing} timing
 * @param {[timed: number, untimed: number, spared: number, values: number]} calls
 * @param {number} absorbed the ticks that it paid for its callees
 */
function narrowMargins(times, timing, [timed, untimed, spared, values], absorbed) {
    const call = timing.inner + timing.outer,
        fullCalls = Math.max(untimed - spared, 0),
        timedTicks = call * timed,
        untimedTicks = timing.untimed * fullCalls;
    const probeDoubt = Math.max(call > 0 ? timing.uncertainty / call : 0, LEAST_DOUBT);
    const doubt =
        probeDoubt * timedTicks +
        VALUE_DOUBT * values +
        (timing.hits ? doubtOfSamples(timing.hits) : probeDoubt) * untimedTicks;
    const allowance =
        TIMED_DISTURBANCE * timedTicks +
        VALUE_DISTURBANCE * values +
        (timing.hits ? SAMPLED_DISTURBANCE : UNTIMED_DISTURBANCE) * untimedTicks +
        LOST_OPTIMISATION * call * (timed + untimed);
    const lost = Math.max(LEAST_LOST * call * (untimed - fullCalls), 0);
    const above = Math.max(
        nsOf(timing, doubt - Math.min(lost, doubt / 2)),
        nsOf(timing, HIDDEN_WORK * untimedTicks) - (times.net - times.waiting),
    );
    times.below = Math.min(times.below, nsOf(timing, doubt + allowance));
    times.above = Math.min(times.above, above + nsOf(timing, Math.max(absorbed, 0)));
}

/**
 * @param {Timing} timing
 * @param {Counts} own
 * @param {Counts} caller
 */
function settleFrame(timing, own, caller) {
    const unstalled = Math.max(own.ticks - own.stall, 0),
        waiting = Math.min(own.wait, unstalled),
        running = unstalled - waiting,
        blocked = Math.min(own.blocked, waiting);
    const cost =
        timing.inner * own.calls +
        timing.outer * own.timedCallees +
        timing.untimed * Math.max(own.untimedCallees - own.spared, 0) +
        own.values +
        own.carried;
    const unpaid = Math.max(cost - running, 0),
        times = own.exclusive;
    times.raw = nsOf(timing, own.ticks);
    times.waiting = nsOf(timing, waiting);
    times.blocked = nsOf(timing, blocked);
    times.preempted = nsOf(timing, Math.min(blocked + own.preempted, waiting)) - times.blocked;
    const runningNs = nsOf(timing, unstalled) - times.waiting;
    times.above = cost < running ? Math.min(nsOf(timing, cost), runningNs) : runningNs;
    times.below = runningNs - times.above;
    times.net = times.waiting + times.below;
    narrowMargins(
        times,
        timing,
        [own.calls + own.timedCallees, own.untimedCallees, own.spared, own.values],
        own.carried - unpaid,
    );
    caller.timedCallees += own.calls;
    caller.carried += unpaid;
}

/**
 * @param {Counts} own
 * @param {Counts} caller
 */
function hoist(own, caller) {
    caller.ticks += own.ticks;
    caller.stall += own.stall;
    caller.wait += own.wait;
    caller.blocked += own.blocked;
    caller.preempted += own.preempted;
    caller.timedCallees += own.timedCallees;
    caller.untimedCallees += own.untimedCallees + own.calls;
    caller.spared += own.spared;
    caller.values += own.values;
    caller.carried += own.carried;
}

/**
 * Works out the times of a node, once all of its callees have theirs.
 * @param {Timing} timing
 * @param {boolean} isTimed
 * @param {Counts} own
 * @param {Counts} caller
 */
export function settleNode(timing, isTimed, own, caller) {
    if (isTimed) {
        own.allTimed += own.calls;
        settleFrame(timing, own, caller);
    } else {
        hoist(own, caller);
        caller.allUntimed += own.calls;
    }
    caller.allTimed += own.allTimed;
    caller.allUntimed += own.allUntimed;
    caller.allSpared += own.allSpared;
    caller.allValues += own.allValues;
    addTimes(own.inclusive, own.exclusive);
    narrowMargins(
        own.inclusive,
        timing,
        [own.allTimed, own.allUntimed, own.allSpared, own.allValues],
        0,
    );
    addTimes(caller.inclusive, own.inclusive);
}
