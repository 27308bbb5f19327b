/* A cost is a number of calls with their times. This adds costs up, and picks the time that the
 * switches ask for. */
import {meter} from './dom.js';
import {state} from './state.js';

/** @returns {Cost} */
export function noCost() {
    return {calls: 0, raw: 0, net: 0, waiting: 0};
}

/**
 * @param {ArrayLike<number>} list
 * @returns {Cost}
 */
export function costAt(list, at = 0) {
    return {calls: list[at], raw: list[at + 1], net: list[at + 2], waiting: list[at + 3]};
}

/**
 * @param {Cost} sum
 * @param {Cost} cost
 */
export function addTimes(sum, cost, factor = 1) {
    sum.raw += factor * cost.raw;
    sum.net += factor * cost.net;
    sum.waiting += factor * cost.waiting;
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
 * @param {Cost} cost
 * @param {number} whole
 */
export function costMeter(cost, whole) {
    return meter(['running', runningOf(cost) / whole], ['waiting', waitingOf(cost) / whole]);
}
