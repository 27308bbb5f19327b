/* What the flame graph shows in each of its directions: which tree, how wide and of what colour its
 * frames are, and what is said about them. */
import {changeColor, frameColor} from './colors.js';
import {
    changeFacts,
    changedWidth,
    differenceTree,
    relativeText,
    strengthOf,
} from '../model/difference.js';
import {make} from '../model/dom.js';
import {
    boundsOf,
    callsFigure,
    figureNode,
    isWide,
    shareFigure,
    timeFigure,
    timeOf,
    waitingFigure,
    waitingOf,
} from '../model/figure.js';
import {counted, shareText, typeset} from '../model/numbers.js';
import {report} from '../model/report.js';
import {sumOfRows} from '../model/row.js';
import {currentScope, currentTree, leadingTime, prunedShareText} from '../model/scope.js';
import {state} from '../model/state.js';
import {allocationGraph} from './usage.js';

/** @param {Frame[]} frames */
function rowOfFrames(frames) {
    return frames.length === 1 ? frames[0].row : sumOfRows(frames.map(({row}) => row));
}

/**
 * @param {Frame[]} frames
 * @returns {Facts}
 */
function timeFacts(frames) {
    const scope = currentScope(),
        row = rowOfFrames(frames),
        leading = leadingTime();
    /** @type {(which: Which) => Facts[0]} */
    const withShare = which => [
        which,
        make(
            'span',
            '',
            figureNode(timeFigure(row, which, scope)),
            ' (',
            figureNode(shareFigure(row, which, scope)),
            ')',
        ),
    ];
    const pairs = [withShare(leading)];
    if (leading === 'inclusive' && frames[0].fn >= 0) pairs.push(withShare('exclusive'));
    if (row[leading].waiting) pairs.push(['waiting', figureNode(waitingFigure(row, leading))]);
    if (row[leading].preempted)
        pairs.push(['of it preempted', figureNode(waitingFigure(row, leading, 'preempted'))]);
    if (!row.sampled) pairs.push(['calls', figureNode(callsFigure(row))]);
    return pairs;
}

function timeNote() {
    const scope = currentScope(),
        {pruned, total} = scope,
        {inclusive} = total;
    return [
        state.direction === 'up'
            ? 'Functions by exclusive time, each above its callers.'
            : 'Width is inclusive time. Click a frame to zoom in.',
        2 * waitingOf(inclusive) > timeOf(inclusive) &&
            `${shareText(inclusive.waiting, timeOf(inclusive))} is waiting, in blue; ` +
                'Running leaves it out.',
        report.functions.some(entry => entry.isLibrary) && 'Library calls have a green edge.',
        pruned && `Pruned paths, in grey, hold ${prunedShareText()} of the time.`,
    ]
        .filter(Boolean)
        .join(' ');
}

/** @type {Graph} */
const TIME_GRAPH = {
    root: currentTree,
    widthOf: ({row}) => timeOf(row[leadingTime()]),
    colorOf: ({fn, row}) =>
        frameColor(fn, 2 * waitingOf(row[leadingTime()]) > timeOf(row[leadingTime()])),
    surePartOf({row}) {
        const bounds = boundsOf(row, leadingTime(), currentScope());
        return isWide(bounds) && bounds.time ? bounds.low / bounds.time : 1;
    },
    figureOf: frames => figureNode(timeFigure(rowOfFrames(frames), leadingTime(), currentScope())),
    shareOf: frames => shareFigure(rowOfFrames(frames), leadingTime(), currentScope()).text,
    factsOf: timeFacts,
    note: timeNote,
    emptyText: 'There is no time to show.',
};

/**
 * @param {DifferenceData} difference
 * @returns {Graph}
 */
function differenceGraph(difference) {
    const root = differenceTree(difference),
        {pruned} = difference.paths;
    const changeOf = (/** @type {Frame[]} */ frames) =>
        frames.length === 1 ? frames[0].changed : undefined;
    return {
        root: () => root,
        widthOf: changedWidth,
        colorOf: ({changed}) => changeColor(changed ? strengthOf(changed.inclusive) : 0),
        figureOf(frames) {
            const change = changeOf(frames);
            return change ? relativeText(change, 'inclusive') : '';
        },
        shareOf: frames =>
            shareText(
                frames.reduce((sum, frame) => sum + changedWidth(frame), 0),
                changedWidth(root),
            ),
        factsOf(frames) {
            const change = changeOf(frames);
            if (frames[0] === root) return [['in all', typeset(difference.totals)]];
            return change ? changeFacts(change) : [];
        },
        note: () =>
            `Red is slower than ${difference.base}, blue is faster, and grey is the same, ` +
            'within the noise (~) or unknown (?). ' +
            'It is of whole runs, in the times that the command line chose.' +
            (pruned
                ? ` ${counted(pruned, 'light path')} are pruned, and count in their callers.`
                : ''),
        emptyText: difference.paths.rows.length
            ? 'This side has no time to show.'
            : `${difference.base} has no paths to compare with.`,
    };
}

export function currentGraph() {
    if (state.direction === 'difference' && report.difference)
        return differenceGraph(report.difference);
    if (state.direction === 'bytes' && report.allocationTree)
        return allocationGraph(report.allocationTree);
    return TIME_GRAPH;
}
