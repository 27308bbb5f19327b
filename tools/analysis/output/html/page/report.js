/* Loads the data that is embedded in the page, and writes its figures with the marks that show what
 * the trace could not tell. */
import {boundsOf, isWide} from './cost.js';
import {find} from './dom.js';
import {countText, durationRangeText, durationText, shareRangeText, shareText} from './numbers.js';

/** These ids take the place of a function's id where there is no single function. */
export const NO_FUNCTION = -1,
    PRUNED = -2;

const UNKNOWN = '–';
const SHARE_STEP = 0.001;

/** Empty until loadReport has finished. */
export const report = /** @type {PageData} */ ({});

/** @type {Map<number, FunctionData>} */
export const functionsById = new Map();

export async function loadReport() {
    const text = atob(find('#data').textContent ?? ''),
        bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
    Object.assign(report, await new Response(json).json());
    for (const entry of report.functions) functionsById.set(entry.id, entry);
}

/** @param {number} fn */
export function labelOf(fn) {
    return functionsById.get(fn)?.label ?? (fn === PRUNED ? '(pruned)' : 'all');
}

/** @param {number} ns */
export function timeText(ns) {
    return report.overview.hasClock ? durationText(ns) : UNKNOWN;
}

/**
 * @param {number} calls
 * @param {Marks} [marks]
 */
export function callsText(calls, marks) {
    if (report.overview.isSampled) return UNKNOWN;
    return countText(calls) + (marks?.untimed ? '*' : '') + (marks?.lowerBound ? '+' : '');
}

/**
 * Writes a time as one figure, or as its range if that is wide.
 * @param {Bounds} bounds
 */
export function boundsText(bounds) {
    return report.overview.hasClock && isWide(bounds)
        ? durationRangeText(bounds.low, bounds.high)
        : timeText(bounds.time);
}

/** @param {Cost} cost */
export function costText(cost) {
    return boundsText(boundsOf(cost));
}

/**
 * Whether most of what a row may have taken is in the shares of its callers.
 * @param {Cost} cost
 * @param {Marks} [marks]
 */
export function sharesWithCallers(cost, marks) {
    const {time, high} = boundsOf(cost);
    return !!marks && marks.untimed > cost.calls / 2 && high > 2 * time;
}

/**
 * Writes a share of the total. It is a range if either of the two is, as in table_cells.c.
 * @param {Cost} cost
 * @param {Cost} total
 * @param {Marks} [marks]
 */
export function costShareText(cost, total, marks) {
    if (sharesWithCallers(cost, marks)) return UNKNOWN;
    const own = boundsOf(cost),
        all = boundsOf(total),
        rest = all.time - own.time;
    const part = (/** @type {number} */ ns, /** @type {number} */ others) =>
        ns > 0 ? ns / (ns + Math.max(others, 0)) : 0;
    const low = part(own.low, Math.max(all.high - own.high, rest)),
        high = part(own.high, Math.min(all.low - own.low, rest));
    return (isWide(own) || isWide(all)) && high - low >= SHARE_STEP
        ? shareRangeText(low, high)
        : shareText(own.time, all.time);
}

/**
 * @param {FunctionRow | Frame} row
 * @param {'exclusive' | 'inclusive'} which
 */
export function markedTime(row, which) {
    const open = which === 'inclusive' && row.marks?.open;
    const holdsUntimed = which === 'exclusive' && row.marks?.holdsUntimed;
    return (open ? '>' : '') + costText(row[which]) + (holdsUntimed ? "'" : '');
}

/**
 * Returns the mean inclusive time of a timed call, or undefined if that is unknown.
 * @param {FunctionRow} row
 * @returns {Bounds | undefined}
 */
export function meanOf({fn, inclusive, marks}) {
    const calls = inclusive.calls - (marks?.untimed ?? 0);
    if (!calls || fn < 0 || report.overview.isSampled) return undefined;
    const {low, time, high} = boundsOf({
        ...inclusive,
        above: marks?.timedAbove ?? inclusive.above,
        aboveWaiting: 0,
    });
    return {low: low / calls, time: time / calls, high: high / calls};
}

/** @param {FunctionRow} row */
export function meanText(row) {
    const mean = meanOf(row);
    return mean ? boundsText(mean) : UNKNOWN;
}
