/* A scope holds the rows that the views show. For the whole run they come straight from the page's
 * data, and for a selected range from range.js. */
import {timeOf} from './figure.js';
import {addFrame, bottomUp, rootFrame} from './frames.js';
import {counted, shareText} from './numbers.js';
import {scopeOfRange} from './range.js';
import {PRUNED, report} from './report.js';
import {ROW_NUMBERS, noTimes, rowAt, sumOfRows} from './row.js';
import {state} from './state.js';

/** @type {Scope | undefined} */
let wholeRun;
/** @type {{range: State['range'], scope: Scope} | undefined} */
let lastRange;

/** @returns {Scope} */
function readWholeRun() {
    const {tree, functions, prunedFunctions, overview} = report,
        total = rowAt(report.total),
        frames = [rootFrame('down', total)],
        prunedRows = [];
    for (let at = 0; at < tree.length; at += 3 + ROW_NUMBERS) {
        const parent = frames[frames.length - tree[at]],
            prunedPaths = tree[at + 2],
            row = rowAt(tree, at + 3);
        if (prunedPaths) prunedRows.push(row);
        frames.push(
            prunedPaths
                ? addFrame(parent, PRUNED, row, `(${counted(prunedPaths, 'pruned path')})`)
                : addFrame(parent, tree[at + 1], row),
        );
    }
    const rows = functions.flatMap(({id, label, row}) =>
        row ? {fn: id, label, row: rowAt(row)} : [],
    );
    if (prunedFunctions.count) {
        const label = `(${counted(prunedFunctions.count, 'pruned function')})`;
        rows.push({fn: PRUNED, label, row: rowAt(prunedFunctions.row)});
    }
    return {
        topDown: frames[0],
        total,
        rows,
        pruned: prunedRows.length ? sumOfRows(prunedRows) : null,
        lacking: new Set(),
        recorded: {...noTimes(), ...overview.allProcesses},
        untimed: overview.untimed[0],
        untimedRunning: overview.untimed[1],
    };
}

export function wholeRunScope() {
    return (wholeRun ??= readWholeRun());
}

export function currentScope() {
    const {range} = state;
    if (!range || !report.timeline) return wholeRunScope();
    if (lastRange?.range !== range)
        lastRange = {range, scope: scopeOfRange(report.timeline, range)};
    return lastRange.scope;
}

/** Returns the root of the call tree, top-down or bottom-up as the user chose. */
export function currentTree() {
    const scope = currentScope();
    return state.direction === 'up' ? (scope.bottomUp ??= bottomUp(scope)) : scope.topDown;
}

/** Says in a few words what the rows of the current scope cover. */
export function scopeText() {
    const {narrowing, hasWindow} = report.overview;
    if (state.range) return 'in the range';
    return narrowing.length || hasWindow ? 'in the selection' : 'over all paths';
}

/**
 * Returns which of its times a frame of the current tree is as wide as.
 * @returns {Which}
 */
export function leadingTime() {
    return state.direction === 'up' ? 'exclusive' : 'inclusive';
}

/** Returns the part of the current scope's time that is on pruned paths. */
export function prunedShareText() {
    const {pruned, total} = currentScope();
    return shareText(pruned ? timeOf(pruned.exclusive) : 0, timeOf(total.exclusive));
}
