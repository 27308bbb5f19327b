/* Builds the tree of a comparison under --diff, and decides how a change is written and
 * coloured. */
import {noCost} from './cost.js';
import {addFrame} from './frames.js';
import {countText, shareText, signed} from './numbers.js';
import {NO_FUNCTION, boundsText, labelOf} from './report.js';
import {state} from './state.js';

/** @type {Frame | undefined} */
let changedTree;

/** @type {Map<Frame, {base: number, now: number}>} */
const changedWidths = new Map();

/** @param {ChangedRow} row */
export function changedLabel(row) {
    return row.label ?? labelOf(row.fn);
}

/** @param {DifferenceData} difference */
export function differenceTree(difference) {
    if (changedTree) return changedTree;
    changedTree = addFrame(null, NO_FUNCTION, noCost());
    changedTree.changed = {...difference, fn: NO_FUNCTION, depth: 0, match: 'both'};
    const frames = [changedTree],
        stack = [changedTree];
    for (const row of difference.paths.rows) {
        const frame = addFrame(stack[row.depth], row.fn, noCost(), changedLabel(row));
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

/** @param {Change} change */
export function deltaOf([base, now]) {
    return base === null || now === null ? 0 : now - base;
}

/**
 * Returns a number from -1 (gone) to 1 (at least doubled). It is 0 within the noise.
 * @param {Change} change
 */
export function strengthOf(change) {
    const [base, now, verdict] = change;
    return verdict === 'changed'
        ? Math.max(-1, Math.min(1, Math.log2((now ?? 0) / (base ?? 0)) || 0))
        : 0;
}

/** @param {Change} change */
export function relativeText(change) {
    const [base, now] = change;
    if (base === null || now === null) return 'unknown';
    return base || !now ? signed(deltaOf(change), size => shareText(size, base)) : 'new';
}

/**
 * Writes the time of the base or of the new side, or its range if that is wide.
 * @param {Change} change
 * @param {0 | 1} side
 */
export function sideText(change, side) {
    const time = change[side],
        [low, high] = side ? [change[5], change[6]] : [change[3], change[4]];
    return time === null ? '?' : boundsText({low: low ?? time, time, high: high ?? time});
}

/**
 * @param {Change} change
 * @param {(change: Change, side: 0 | 1) => string} write
 */
function changeText(change, write) {
    const base = write(change, 0),
        now = write(change, 1);
    const doubt = change[2] === 'noise' ? ', within noise' : '';
    return `${base} → ${now} (${relativeText(change)}${doubt})`;
}

/** @param {Changes} changes */
export function changeFacts({inclusive, exclusive, calls}) {
    return [
        ['inclusive', changeText(inclusive, sideText)],
        ['exclusive', changeText(exclusive, sideText)],
        [
            'calls',
            changeText(calls, (change, side) => {
                const count = change[side];
                return count === null ? '?' : countText(count);
            }),
        ],
    ];
}
