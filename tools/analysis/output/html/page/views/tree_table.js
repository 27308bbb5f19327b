/* Shows the call tree as a table, in the same direction as the flame graph. Its highlighted row is
 * always one of the selected function. */
import {clamp, find, make, onKeys} from '../model/dom.js';
import {
    boundsOf,
    callsFigure,
    rankOf,
    shareFigure,
    timeFigure,
    timeMeter,
    timeOf,
} from '../model/figure.js';
import {
    childrenOf,
    counterpart,
    framesWhere,
    pathTo,
    sortedChildren,
    walkFrames,
} from '../model/frames.js';
import {functionNode} from './names.js';
import {counted} from '../model/numbers.js';
import {labelOf, report} from '../model/report.js';
import {currentScope, currentTree, leadingTime, scopeText} from '../model/scope.js';
import {currentSearch} from '../model/search.js';
import {chooseFrame, state, watch} from '../model/state.js';
import {Table, figureColumn} from './table.js';

/** Indentation may take this part of the names' room. It then starts again at the left. */
const INDENT_PART = 1 / 3,
    INDENT_PIXELS = 10,
    MOST_INDENTED_LEVELS = 24,
    MAX_OPENED_LEVELS = 100;

/** @param {Frame} frame */
function frameRank(frame) {
    return rankOf(boundsOf(frame.row, leadingTime(), currentScope()));
}

/**
 * Unfolds a frame, and goes on down as long as one callee has most of the time.
 * @param {Frame} frame
 */
function unfoldHotPath(frame) {
    const time = (/** @type {Frame} */ {row}) => timeOf(row[leadingTime()]);
    for (let at = frame; at.depth < frame.depth + MAX_OPENED_LEVELS; ) {
        const [first] = sortedChildren(at, frameRank);
        at.place.isUnfolded = true;
        if (!first || 2 * time(first) <= time(at)) return;
        at = first;
    }
}

/** @param {Frame} frame */
function isUnfolded(frame) {
    return !!frame.place.isUnfolded && childrenOf(frame).length > 0;
}

/** @param {Frame} root */
function visibleFrames(root) {
    /** @type {Frame[]} */
    const frames = [];
    walkFrames(root, frame => {
        frames.push(frame);
        return isUnfolded(frame) && sortedChildren(frame, frameRank).length > 0;
    });
    return frames.slice(1);
}

/**
 * Returns the frame of the selected function that the user chose, or else its costliest.
 * @param {Frame} root
 */
function selectedFrame(root) {
    const chosen = state.frame && counterpart(root, state.frame);
    if (chosen?.fn === state.selected && chosen.depth === state.frame?.depth) return chosen;
    return framesWhere(root, ({fn}) => fn === state.selected, frameRank).at(0);
}

/**
 * @param {Frame} frame
 * @param {number} pixels
 * @param {(frame: Frame) => void} toggle
 */
function pathCell(frame, pixels, toggle) {
    const levels = clamp(
            Math.floor((INDENT_PART * pixels) / INDENT_PIXELS),
            2,
            MOST_INDENTED_LEVELS,
        ),
        level = frame.depth - 1,
        handle = make('span', childrenOf(frame).length ? 'handle' : 'handle leaf');
    handle.style.marginLeft = `${(level % levels) * INDENT_PIXELS}px`;
    handle.addEventListener('click', () => toggle(frame));
    return make(
        'span',
        frame.fn >= 0 && currentSearch().test?.(frame.label) ? 'path match' : 'path',
        handle,
        level < levels ? '' : make('span', 'level', `[${frame.depth}]`),
        functionNode(frame.fn, frame.label),
    );
}

/**
 * A tree keeps its own order, so no column has a key.
 * @param {(frame: Frame) => Node} name
 * @returns {Column<Frame>[]}
 */
function treeColumns(name) {
    const scope = currentScope(),
        which = leadingTime(),
        whole = timeOf(scope.total[which]),
        isDown = which === 'inclusive';
    /** @type {(Column<Frame> | false)[]} */
    const columns = [
        {
            title: isDown ? 'Path' : 'Function, then its callers',
            kind: 'name',
            need: Infinity,
            cell: name,
        },
        figureColumn('Share', 'share', 3, ({row}) => shareFigure(row, which, scope)),
        {title: '', kind: 'bar', need: 0, cell: ({row}) => timeMeter(row, which, scope, whole)},
        isDown &&
            figureColumn('Inclusive', 'time', 5, ({row}) => timeFigure(row, 'inclusive', scope)),
        figureColumn('Exclusive', 'time', isDown ? 2 : 5, ({row}) =>
            timeFigure(row, 'exclusive', scope),
        ),
        !report.overview.isSampled &&
            figureColumn('Calls', 'count', 1, ({row}) => callsFigure(row)),
    ];
    return columns.filter(column => column !== false).map(column => ({...column, key: undefined}));
}

export function startTreeTable() {
    /** @type {Table<Frame>} */
    const table = new Table(find('#tree'), {
        label: 'Call tree',
        role: 'treegrid',
        pick: chooseFrame,
        decorate(line, frame) {
            line.setAttribute('aria-level', String(frame.depth));
            if (frame.children.length)
                line.setAttribute('aria-expanded', String(isUnfolded(frame)));
        },
    });
    const name = (/** @type {Frame} */ frame) => pathCell(frame, table.namePixels, toggle);
    const draw = () => table.show(treeColumns(name), visibleFrames(currentTree()));
    const toggle = (/** @type {Frame} */ frame) => {
        if (frame.place.isUnfolded) frame.place.isUnfolded = false;
        else unfoldHotPath(frame);
        draw();
    };
    onKeys(table.element, {
        Enter: () => table.current && toggle(table.current),
        ArrowRight() {
            const frame = table.current;
            if (frame && isUnfolded(frame)) table.move(1);
            else if (frame) toggle(frame);
        },
        ArrowLeft() {
            const frame = table.current;
            if (frame && isUnfolded(frame)) toggle(frame);
            else if (frame?.parent?.parent) table.pick(frame.parent);
        },
    });

    watch(['search', 'table'], () => {
        const {test} = currentSearch();
        if (state.table !== 'tree' || !test || test(labelOf(state.selected))) return;
        const [best] = framesWhere(currentTree(), ({label}) => test(label), frameRank);
        if (best) chooseFrame(best);
    });
    watch(['table', 'raw', 'running', 'range', 'direction', 'search', 'selected', 'frame'], () => {
        if (state.table !== 'tree') return;
        const root = currentTree(),
            current = selectedFrame(root);
        if (!root.place.isUnfolded) unfoldHotPath(root);
        if (current?.parent) for (const {place} of pathTo(current.parent)) place.isUnfolded = true;
        draw();
        table.reveal(current);
        find('#table-note').textContent = state.range
            ? scopeText()
            : counted(report.overview.pathCount, 'path');
    });
}
