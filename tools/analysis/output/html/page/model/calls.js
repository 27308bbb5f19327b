/* Reads the single calls of the page's data, and says what is known about one. Their times are raw,
 * as in --slowest. */
import {durationText} from './numbers.js';
import {report} from './report.js';

const CALL_NUMBERS = 9;

/** As in --slowest, the tracer is named if it took a tenth of a call. */
const NOTABLE_TRACER_PARTS = 10;

/**
 * @param {CallsData} data
 * @returns {Call[]}
 */
export function readCalls({numbers, notes}) {
    /** @type {Call[]} */
    const calls = [];
    for (let at = 0, start = 0; at < numbers.length; at += CALL_NUMBERS) {
        const [thread, fn, depth, later, duration, away, waiting, stall, isCut] = numbers.slice(
            at,
            at + CALL_NUMBERS,
        );
        start += later;
        calls.push({
            thread,
            fn,
            depth,
            start,
            end: start + duration + away,
            duration,
            running: Math.max(duration - waiting - stall, 0),
            waiting,
            stall,
            isCut: isCut > 0 && !report.overview.isSampled,
            notes: [],
        });
    }
    for (const [call, term, text] of notes) calls[call].notes.push([term, text]);
    return calls;
}

/**
 * @param {Call} a
 * @param {Call} b
 */
export function isSameCall(a, b) {
    return a.thread === b.thread && a.start === b.start && a.depth === b.depth && a.fn === b.fn;
}

/**
 * A call that the trace or the window cuts lasted longer than it is seen.
 * @param {Call} call
 */
export function callTimeText(call, ns = call.duration) {
    return (call.isCut ? '>' : '') + durationText(ns);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function isNotablyTracer(part, whole) {
    return part > 0 && part >= whole / NOTABLE_TRACER_PARTS;
}

/**
 * @param {Call} call
 * @returns {Facts}
 */
export function callFacts(call) {
    /** @type {Facts} */
    const pairs = [[report.overview.isSampled ? 'in samples for' : 'raw time', callTimeText(call)]];
    if (call.waiting) pairs.push(['waiting', durationText(call.waiting)]);
    if (call.stall) pairs.push(['tracer’s stalls', durationText(call.stall)]);
    return [...pairs, ['from', durationText(call.start)], ...call.notes];
}
