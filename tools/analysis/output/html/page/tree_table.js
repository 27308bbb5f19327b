/* Shows the call tree as a table, in the same direction as the flame graph. */
import {timeOf} from './cost.js';
import {find, make, onKeys} from './dom.js';
import {childrenOf, counterpart, pathTo, walkFrames} from './frames.js';
import {nameCell, shareCell} from './function_table.js';
import {counted} from './numbers.js';
import {callsText, markedTime, report} from './report.js';
import {currentTree} from './scope.js';
import {choose, searchTest, state, watch} from './state.js';
import {Table} from './table.js';

/** Indentation starts again at the left after this many levels, as it does in a terminal. */
const INDENTED_LEVELS = 24,
    INDENT_PIXELS = 11,
    MAX_OPENED_LEVELS = 100;

/** @type {Set<Frame>} */
const unfolded = new Set();

/**
 * Unfolds a frame, and goes on down as long as one callee has most of the time.
 * @param {Frame} frame
 */
function unfoldHotPath(frame) {
    for (let at = frame; at.depth < frame.depth + MAX_OPENED_LEVELS; ) {
        const [first] = childrenOf(at);
        unfolded.add(at);
        if (!first || 2 * timeOf(first.inclusive) <= timeOf(at.inclusive)) return;
        at = first;
    }
}

/** @param {Frame} root */
function visibleFrames(root) {
    /** @type {Frame[]} */
    const frames = [];
    walkFrames(root, frame => {
        frames.push(frame);
        return unfolded.has(frame) && childrenOf(frame).length > 0;
    });
    return frames.slice(1);
}

/**
 * @param {Frame} root
 * @param {(name: string) => boolean} found
 */
function costliestMatch(root, found) {
    /** @type {Frame | undefined} */
    let best;
    walkFrames(root, frame => {
        if (
            frame.fn >= 0 &&
            found(frame.label) &&
            (!best || timeOf(frame.inclusive) > timeOf(best.inclusive))
        )
            best = frame;
        return true;
    });
    return best;
}

/**
 * @param {Frame} root
 * @param {(frame: Frame) => void} toggle
 * @returns {Column<Frame>[]}
 */
function treeColumns(root, toggle) {
    const whole = timeOf(root.inclusive),
        found = searchTest(),
        isUp = state.direction === 'up';
    const name = (/** @type {Frame} */ frame) => {
        const level = frame.depth - 1,
            handle = make('span', childrenOf(frame).length ? 'handle' : 'handle leaf');
        handle.style.marginLeft = `${(level % INDENTED_LEVELS) * INDENT_PIXELS}px`;
        handle.addEventListener('click', () => toggle(frame));
        return make(
            'span',
            found?.(frame.label) ? 'match' : '',
            handle,
            level < INDENTED_LEVELS ? '' : make('span', 'level', `[${frame.depth}]`),
            nameCell(frame.fn, frame.label),
        );
    };
    /** @type {Column<Frame>[]} */
    const columns = [
        {title: isUp ? 'Function, then its callers' : 'Path', kind: 'name', cell: name},
        {
            title: 'Share',
            kind: 'share',
            cell: frame => shareCell(frame.inclusive, root.inclusive, whole, frame.marks),
        },
        {
            title: isUp ? 'Time' : 'Inclusive',
            kind: 'time',
            cell: frame => markedTime(frame, 'inclusive'),
        },
        {
            title: 'Exclusive',
            kind: 'time',
            optional: true,
            cell: frame => markedTime(frame, 'exclusive'),
        },
        {
            title: 'Calls',
            kind: 'count',
            optional: true,
            cell: frame => callsText(frame.inclusive.calls, frame.marks),
        },
    ];
    return columns.filter(column => !isUp || column.title !== 'Exclusive');
}

export function startTreeTable() {
    /** @type {Table<Frame>} */
    const table = new Table(find('#tree'), {
        label: 'Call tree',
        role: 'treegrid',
        pick: frame => frame.fn >= 0 && choose({selected: frame.fn}),
        decorate(line, frame) {
            line.setAttribute('aria-level', String(frame.depth));
            if (frame.children.length)
                line.setAttribute('aria-expanded', String(unfolded.has(frame)));
        },
    });
    const draw = () => table.show(treeColumns(currentTree(), toggle), visibleFrames(currentTree()));
    const toggle = (/** @type {Frame} */ frame) => {
        if (!unfolded.delete(frame)) unfoldHotPath(frame);
        draw();
    };
    const isOpen = (/** @type {Frame} */ frame) => unfolded.has(frame) && frame.children.length > 0;
    onKeys(table.element, {
        Enter: () => table.current && toggle(table.current),
        ArrowRight() {
            const frame = table.current;
            if (frame && isOpen(frame)) table.move(1);
            else if (frame) toggle(frame);
        },
        ArrowLeft() {
            const frame = table.current;
            if (frame && isOpen(frame)) toggle(frame);
            else if (frame?.parent?.parent) table.pick(frame.parent);
        },
    });

    watch(['table', 'raw', 'running', 'range', 'direction', 'search'], () => {
        if (state.table !== 'tree') return;
        const root = currentTree(),
            found = searchTest();
        if (!unfolded.has(root)) {
            unfolded.clear();
            unfoldHotPath(root);
        }
        const current =
            (found && costliestMatch(root, found)) ??
            (table.current && counterpart(root, table.current));
        if (current)
            pathTo(current)
                .slice(0, -1)
                .forEach(frame => unfolded.add(frame));
        draw();
        table.reveal(current);
        find('#table-note').textContent = state.range
            ? 'in the range'
            : counted(report.overview.pathCount, 'path');
    });
}
