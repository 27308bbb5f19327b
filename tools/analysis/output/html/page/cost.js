/* A cost is a number of calls with their times. This adds costs up, and picks the time that the
 * switches ask for. */
import {meter} from './dom.js';
import {state} from './state.js';

export const COST_NUMBERS = 8;

/** These are explained in report/ranges.c, which has the same rules. */
const WIDE_PARTS = 3,
    RANK_PARTS = 4;

/** @returns {Cost} */
export function noCost() {
    return {
        calls: 0,
        raw: 0,
        net: 0,
        waiting: 0,
        preempted: 0,
        below: 0,
        above: 0,
        aboveWaiting: 0,
    };
}

/**
 * @param {number[]} list
 * @returns {Cost}
 */
export function costAt(list, at = 0) {
    const [calls, raw, net, waiting, preempted, below, above, aboveWaiting] = list.slice(
        at,
        at + COST_NUMBERS,
    );
    return {calls, raw, net, waiting, preempted, below, above, aboveWaiting};
}

/**
 * @param {Cost} sum
 * @param {Cost} cost
 */
export function addTimes(sum, cost, factor = 1) {
    sum.raw += factor * cost.raw;
    sum.net += factor * cost.net;
    sum.waiting += factor * cost.waiting;
    sum.preempted += factor * cost.preempted;
    sum.below += factor * cost.below;
    sum.above += factor * cost.above;
    sum.aboveWaiting += factor * cost.aboveWaiting;
}

/**
 * @param {Cost} sum
 * @param {Cost} cost
 */
export function addCost(sum, cost, factor = 1) {
    sum.calls += factor * cost.calls;
    addTimes(sum, cost, factor);
}

/** @param {Cost} cost */
export function runningOf(cost) {
    return Math.max(0, (state.raw ? cost.raw : cost.net) - cost.waiting);
}

/**
 * @param {Cost} cost
 * @returns {Cost}
 */
export function withoutWaiting(cost) {
    return {
        ...cost,
        raw: cost.raw - cost.waiting,
        net: cost.net - cost.waiting,
        waiting: 0,
        aboveWaiting: 0,
    };
}

/**
 * Returns the part of timeOf(cost) that is waiting.
 * @param {Cost} cost
 */
export function waitingOf(cost) {
    return state.running ? 0 : cost.waiting;
}

/** @param {Cost} cost */
export function timeOf(cost) {
    return runningOf(cost) + waitingOf(cost);
}

/**
 * Returns timeOf(cost) with its range. A raw time is exact.
 * @param {Cost} cost
 * @returns {Bounds}
 */
export function boundsOf(cost) {
    const time = timeOf(cost);
    if (state.raw) return {low: time, time, high: time};
    const below = Math.min(Math.max(cost.below, 0), runningOf(cost));
    const above = cost.above + (state.running ? 0 : cost.aboveWaiting);
    return {low: time - below, time, high: time + Math.max(above, 0)};
}

/** @param {Bounds} bounds */
export function isWide({low, high}) {
    return high - low > high / WIDE_PARTS;
}

/**
 * Returns the figure to rank by, which lies within the range.
 * @param {Bounds} bounds
 */
export function rankOf(bounds) {
    return isWide(bounds) ? bounds.low + (bounds.time - bounds.low) / RANK_PARTS : bounds.time;
}

/** @param {Cost} cost */
export function costRank(cost) {
    return rankOf(boundsOf(cost));
}

/**
 * Draws a time as a bar. A wide range is solid up to its low end, and faint up to its figure.
 * @param {Cost} cost
 * @param {number} whole
 */
export function costMeter(cost, whole) {
    const bounds = boundsOf(cost),
        doubtful = isWide(bounds) ? bounds.time - bounds.low : 0;
    return meter(
        ['running', (runningOf(cost) - doubtful) / whole],
        ['waiting', waitingOf(cost) / whole],
        ['doubtful', doubtful / whole],
    );
}
