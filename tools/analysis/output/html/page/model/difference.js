/* Builds the tree of a comparison under --diff. The texts of a change are the cells of the command
 * line's table, which the page's data has ready. */
import {addFrame, rootFrame} from './frames.js';
import {typeset} from './numbers.js';
import {noRow} from './row.js';
import {state} from './state.js';

/** @type {Frame | undefined} */
let changedTree;

/** @type {Map<Frame, {base: number, now: number}>} */
const changedWidths = new Map();

/** @param {DifferenceData} difference */
export function differenceTree(difference) {
    if (changedTree) return changedTree;
    changedTree = rootFrame('difference', noRow());
    const frames = [changedTree],
        stack = [changedTree];
    for (const row of difference.paths.rows) {
        const frame = addFrame(stack[row.depth], row.fn, changedTree.row);
        frame.changed = row;
        frames.push((stack[row.depth + 1] = frame));
    }
    // A frame must be as wide as its children together. Its own time does not ensure that, because
    // the typical times of several runs need not add up.
    for (const frame of frames.reverse()) {
        const widths = {base: 0, now: 0},
            [base, now] = frame.changed?.inclusive ?? [];
        for (const child of frame.children) {
            widths.base += changedWidths.get(child)?.base ?? 0;
            widths.now += changedWidths.get(child)?.now ?? 0;
        }
        changedWidths.set(frame, {
            base: Math.max(widths.base, base ?? 0),
            now: Math.max(widths.now, now ?? 0),
        });
    }
    return changedTree;
}

/** @param {Frame} frame */
export function changedWidth(frame) {
    return changedWidths.get(frame)?.[state.widths] ?? 0;
}

/**
 * `delta` is null if the change is unknown.
 * @param {Change} change
 */
export function readChange([base, now, isReal, ...texts]) {
    const [baseText, nowText, changeText, percent, noise] = texts.map(typeset),
        delta = base === null || now === null ? null : now - base;
    const tone = !isReal || !delta ? 'steady' : delta > 0 ? 'worse' : 'better';
    return {base, now, delta, isReal, tone, baseText, nowText, changeText, percent, noise};
}

/**
 * Returns a number from -1 (gone) to 1 (at least doubled). It is 0 within the noise.
 * @param {Change} change
 */
export function strengthOf([base, now, isReal]) {
    return isReal ? Math.max(-1, Math.min(1, Math.log2((now ?? 0) / (base ?? 0)) || 0)) : 0;
}

/**
 * Writes a change as a percentage. A row that has none gets its status.
 * @param {ChangedRow} row
 * @param {Which} which
 */
export function relativeText(row, which) {
    const {delta, isReal, percent} = readChange(row[which]);
    if (row.status === 'appeared' || row.status === 'vanished') return row.status;
    return delta === null ? '?' : percent && (isReal ? '' : '~') + percent;
}

/** @param {Change} change */
function wholeChangeText(change) {
    const {baseText, nowText, changeText, percent, noise} = readChange(change);
    const remarks = [changeText, percent, noise && `noise ${noise}`].filter(Boolean).join(', ');
    return `${baseText} → ${nowText}${remarks && ` (${remarks})`}`;
}

/**
 * @param {ChangedRow} row
 * @returns {Facts}
 */
export function changeFacts({inclusive, exclusive, calls, status}) {
    return [
        ['status', status],
        ['inclusive', wholeChangeText(inclusive)],
        ['exclusive', wholeChangeText(exclusive)],
        ['calls', wholeChangeText(calls)],
    ];
}
