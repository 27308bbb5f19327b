/* Loads the data that is embedded in the page, and writes its figures with the marks that show what
 * the trace could not tell. */
import {timeOf} from './cost.js';
import {find} from './dom.js';
import {countText, durationText} from './numbers.js';
import {state} from './state.js';

/** These ids take the place of a function's id where there is no single function. */
export const NO_FUNCTION = -1,
    PRUNED = -2;

const UNKNOWN = '–';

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
 * @param {FunctionRow} row
 * @param {'exclusive' | 'inclusive'} which
 */
export function markedTime(row, which) {
    const uncertain = !state.raw && row.marks?.[`${which}Uncertain`];
    const open = which === 'inclusive' && row.marks?.open;
    return (open ? '>' : uncertain ? '~' : '') + timeText(timeOf(row[which]));
}

/**
 * Returns the mean inclusive time of a timed call, or -1 if that is unknown.
 * @param {FunctionRow} row
 */
export function meanOf(row) {
    const calls = row.inclusive.calls - (row.marks?.untimed ?? 0);
    return calls && row.fn >= 0 && !report.overview.isSampled ? timeOf(row.inclusive) / calls : -1;
}

/** @param {FunctionRow} row */
export function meanText(row) {
    return meanOf(row) < 0 ? UNKNOWN : timeText(meanOf(row));
}
