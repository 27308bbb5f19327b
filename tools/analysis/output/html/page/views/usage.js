/* Shows what was allocated, and which locks were waited for, as --allocations and --locks do. Both
 * are of the whole run. */
import {frameColor} from './colors.js';
import {facts, make} from '../model/dom.js';
import {addFrame, rootFrame} from '../model/frames.js';
import {countText, counted, durationText, shareText, sizeText} from '../model/numbers.js';
import {report} from '../model/report.js';
import {noRow} from '../model/row.js';

const SHOWN_LOCKS = 5;

/** @type {Graph | undefined} */
let bytesGraph;

/**
 * @param {AllocationData} row
 * @returns {Facts}
 */
function allocationFacts({bytes, count, live, peak}) {
    return [
        ['allocated', sizeText(bytes)],
        ['allocations', countText(count)],
        ['live at the end', sizeText(live)],
        ['peak', sizeText(peak)],
    ];
}

/**
 * Returns the flame graph by allocated bytes.
 * @param {UsageData<AllocationData>} tree
 * @returns {Graph}
 */
export function allocationGraph({rows, bytes, pruned}) {
    if (bytesGraph) return bytesGraph;
    const root = rootFrame('bytes', noRow()),
        stack = [root];
    for (const row of rows) {
        stack[row.depth + 1] = addFrame(stack[row.depth], row.fn, root.row, row.label);
        stack[row.depth + 1].allocated = row;
    }
    const widthOf = (/** @type {Frame} */ {allocated}) => allocated?.inclusive ?? bytes;
    const sumOf = (/** @type {Frame[]} */ frames) =>
        frames.reduce((sum, frame) => sum + widthOf(frame), 0);
    return (bytesGraph = {
        root: () => root,
        widthOf,
        colorOf: ({fn}) => frameColor(fn, false),
        figureOf: frames => sizeText(sumOf(frames)),
        shareOf: frames => shareText(sumOf(frames), bytes),
        factsOf: frames => [
            ['with callees', `${sizeText(sumOf(frames))} (${shareText(sumOf(frames), bytes)})`],
            ...(frames.length === 1 && frames[0].allocated?.count
                ? allocationFacts(frames[0].allocated)
                : []),
        ],
        note: () =>
            'Width is the bytes that a path and its callees allocated in the whole run.' +
            (pruned
                ? ` ${counted(pruned, 'light path')} are pruned, and count in their callers.`
                : ''),
        emptyText: 'No bytes were allocated.',
    });
}

/** @param {number} fn */
export function allocationList(fn) {
    const row = report.allocations?.rows.find(other => other.fn === fn);
    return row ? [facts('figures', allocationFacts(row))] : [];
}

/** @param {number} fn */
export function lockList(fn) {
    const rows = report.locks?.rows.filter(row => row.fn === fn) ?? [];
    const lines = rows
        .slice(0, SHOWN_LOCKS)
        .map(({lock, waiting, waits}) =>
            make(
                'p',
                '',
                make('strong', '', durationText(waiting)),
                ` in ${counted(waits, 'wait')} for ${lock}`,
            ),
        );
    if (rows.length > SHOWN_LOCKS)
        lines.push(make('p', 'hint', `--locks lists ${rows.length - SHOWN_LOCKS} more.`));
    return lines;
}
