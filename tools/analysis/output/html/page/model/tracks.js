/* Decides which rows the timeline has. A track is the row of one thread, or of a group of threads
 * that the user can open. Every thread can be reached that way. */
import {readCalls} from './calls.js';
import {counted} from './numbers.js';
import {rowAt, sumOfRows} from './row.js';

/** A group shows this many of its threads at once, and the others as one more group. */
const SHOWN_THREADS = 48;

/**
 * A thread counts as waiting if it runs for less than a 10th of its own time, and for less than a
 * 20th of the running time of the busiest thread.
 */
const WAITING_OWN_PART = 10,
    WAITING_BUSIEST_PART = 20;

/** A few threads that took four times as long as most of their group show even while it is shut. */
const STANDOUT_FACTOR = 4,
    MOST_STANDOUTS = 3;

const STRETCH_NUMBERS = 5;

/** For each step, a track has percentages: running, waiting, the tracer's, and not recorded. */
export const ACTIVITY_NUMBERS = 4;

/**
 * @param {Track[]} threads
 * @param {string} noun
 * @returns {Track}
 */
function groupOf(threads, noun) {
    const byTime = [...threads].sort((a, b) => b.row.inclusive.raw - a.row.inclusive.raw),
        usual = byTime[byTime.length >> 1].row.inclusive.raw;
    for (const thread of byTime.slice(0, MOST_STANDOUTS))
        thread.standsOut ||= thread.row.inclusive.raw > STANDOUT_FACTOR * usual;
    return {
        name: counted(threads.length, noun),
        row: sumOfRows(threads.map(({row}) => row)),
        lanes: threads.flatMap(({lanes}) => lanes),
        calls: [],
        threads,
    };
}

/** @param {Track[]} threads */
function firstAndRest(threads) {
    if (threads.length <= SHOWN_THREADS + 1) return threads;
    return [
        ...threads.slice(0, SHOWN_THREADS),
        groupOf(threads.slice(SHOWN_THREADS), 'more thread'),
    ];
}

/**
 * Returns the tracks of all threads by their index, and the tracks at the top level.
 * @param {TimelineData} timeline
 */
export function makeTracks({lanes, calls}) {
    /** @type {Map<number, Track>} */
    const byThread = new Map(
        lanes.map(lane => [
            lane.thread,
            {name: lane.name, row: rowAt(lane.row), lanes: [lane], calls: []},
        ]),
    );
    for (const call of readCalls(calls)) byThread.get(call.thread)?.calls.push(call);
    const running = (/** @type {Track} */ {row}) => row.inclusive.raw - row.inclusive.waiting;
    const threads = [...byThread.values()].sort(
        (a, b) => running(b) - running(a) || a.lanes[0].thread - b.lanes[0].thread,
    );
    const isWaiting = (/** @type {Track} */ track) =>
        running(track) < track.row.inclusive.raw / WAITING_OWN_PART &&
        running(track) < running(threads[0]) / WAITING_BUSIEST_PART;
    // Ranks stand in their own order, so that a wait can be followed from one to the next.
    const rankOf = (/** @type {Track} */ track) => track.lanes[0].rank ?? Number.MAX_SAFE_INTEGER;
    const working = threads.filter(track => !isWaiting(track));
    const waiting = threads
            .filter(isWaiting)
            .sort((a, b) => b.row.inclusive.raw - a.row.inclusive.raw),
        top = firstAndRest(working.sort((a, b) => rankOf(a) - rankOf(b)));
    return {byThread, top: waiting.length ? [...top, groupOf(waiting, 'waiting thread')] : top};
}

/**
 * Lists the tracks in sight, with those inside the groups that are open.
 * @param {Track[]} top
 */
export function visibleTracks(top) {
    const visible = [],
        pending = top.map(track => ({track, isInner: false})).reverse();
    for (let next; (next = pending.pop()); ) {
        const {track} = next;
        visible.push(next);
        if (!track.threads) continue;
        const inner = track.isOpen
            ? (track.inner ??= firstAndRest(track.threads))
            : track.threads.filter(thread => thread.standsOut || thread.isOpen);
        pending.push(...inner.map(thread => ({track: thread, isInner: true})).reverse());
    }
    return visible;
}

/**
 * Returns the percentages of a track for each step. Those of a group are sums over its threads.
 * @param {Track} track
 * @param {number} steps
 */
export function activityOf(track, steps) {
    if (track.activity) return track.activity;
    const sums = (track.activity = new Float32Array(steps * ACTIVITY_NUMBERS));
    for (const {activity, gaps} of track.lanes) {
        for (const list of [activity, gaps]) {
            for (let at = 0; at < list.length; at += STRETCH_NUMBERS) {
                const percents = [
                    ...list.slice(at + 2, at + STRETCH_NUMBERS),
                    list === gaps ? 100 : 0,
                ];
                for (
                    let i = list[at] * ACTIVITY_NUMBERS;
                    i < (list[at] + list[at + 1]) * ACTIVITY_NUMBERS;
                    i++
                )
                    sums[i] += percents[i % ACTIVITY_NUMBERS];
            }
        }
    }
    return sums;
}
