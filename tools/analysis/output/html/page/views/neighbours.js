/* Lists a function's callers and callees, as --callers and --callees do. */
import {button, find, make} from '../model/dom.js';
import {
    boundsOf,
    callsFigure,
    figureNode,
    rankOf,
    timeFigure,
    timeMeter,
    timeOf,
} from '../model/figure.js';
import {walkFrames} from '../model/frames.js';
import {functionNode} from './names.js';
import {counted} from '../model/numbers.js';
import {functionsById, report} from '../model/report.js';
import {ROW_NUMBERS, addRow, noRow, rowAt, subtractTimes} from '../model/row.js';
import {currentScope} from '../model/scope.js';
import {choose, state} from '../model/state.js';

const SHOWN_NEIGHBOURS = 5;

/**
 * @param {number} fn
 * @param {Side} side
 */
function neighboursOfWholeRun(fn, side) {
    const {edges} = report,
        own = side === 'caller' ? 1 : 0;
    /** @type {Map<number, Row>} */
    const rows = new Map();
    for (let at = 0; at < edges.length; at += 2 + 2 * ROW_NUMBERS)
        if (edges[at + own] === fn)
            rows.set(edges[at + 1 - own], rowAt(edges, at + 2 + (1 - own) * ROW_NUMBERS));
    return rows;
}

/**
 * Under recursion, time is counted for the caller of the function's outermost frame, and for the
 * callee of its innermost one.
 * @param {number} fn
 * @param {Side} side
 * @param {Scope} scope
 */
function neighboursInTree(fn, side, {topDown, lacking}) {
    /** @type {Map<number, Row>} */
    const rows = new Map();
    /**
     * The callees by which the walk has left the function's open frames.
     * @type {number[]}
     */
    const waysOn = [];
    const add = (
        /** @type {number} */ other,
        /** @type {Row} */ row,
        /** @type {boolean} */ isRecursive,
    ) => {
        const sum = addRow(rows.get(other) ?? noRow(), row, !isRecursive);
        sum.recursiveCalls += isRecursive ? row.calls : 0;
        sum.isPartial = lacking.has(side === 'caller' ? fn : other);
        rows.set(other, sum);
    };
    const enter = (/** @type {Frame} */ frame) => {
        const {parent, row} = frame,
            isCallee = parent?.fn === fn;
        if (isCallee) waysOn.push(frame.fn);
        if (side === 'caller' && parent && frame.fn === fn) add(parent.fn, row, waysOn.length > 0);
        if (side === 'callee' && isCallee) add(frame.fn, row, frame.fn === fn);
        const way =
            side === 'callee' &&
            !isCallee &&
            frame.fn === fn &&
            rows.get(waysOn[waysOn.length - 1]);
        if (way) {
            subtractTimes(way.inclusive, row.inclusive);
            way.leadsBack = true;
        }
        return true;
    };
    walkFrames(topDown, enter, ({parent}) => parent?.fn === fn && waysOn.pop());
    return rows;
}

/**
 * Says why the list may lack some neighbours.
 * @param {number} fn
 * @param {Side} side
 */
function neighbourCaveats(fn, side) {
    const pruned = functionsById.get(fn)?.[side === 'caller' ? 'prunedCallers' : 'prunedCallees'];
    const caveats = state.range
        ? [currentScope().lacking.has(fn) && 'Its pruned paths in this range are left out.']
        : [
              pruned && `The page has no room for ${counted(pruned, `light ${side}`)}.`,
              report.overview.hasFolded &&
                  'A summary folded some paths and lost their callers, ' +
                      'so the calls on them are left out.',
          ];
    return caveats.flatMap(text => (text ? make('p', 'hint', text) : []));
}

/**
 * @param {[number, Row]} neighbour
 * @param {number} whole
 */
function neighbourLine([fn, row], whole) {
    const scope = currentScope();
    const select = () => {
        choose({selected: fn});
        find('#details').focus();
    };
    const line = button(
        'neighbour',
        select,
        functionNode(fn),
        timeMeter(row, 'inclusive', scope, whole),
        make('span', 'time', figureNode(timeFigure(row, 'inclusive', scope))),
        row.sampled ? '' : make('span', 'count', figureNode(callsFigure(row))),
    );
    line.disabled = fn < 0;
    return line;
}

/**
 * Returns the hint for the list's heading, and then its elements.
 * @param {FunctionRow} subject
 * @param {Side} side
 * @returns {[string, ...Node[]]}
 */
export function neighbourList({fn, row}, side) {
    const scope = currentScope(),
        rank = (/** @type {[number, Row]} */ [, of]) => rankOf(boundsOf(of, 'inclusive', scope));
    const found = [
        ...(state.range ? neighboursInTree(fn, side, scope) : neighboursOfWholeRun(fn, side)),
    ];
    found.sort((a, b) => rank(b) - rank(a));
    const lineOf = (/** @type {[number, Row]} */ neighbour) =>
        neighbourLine(neighbour, timeOf(row.inclusive));
    const list = make('div', '', ...found.slice(0, SHOWN_NEIGHBOURS).map(lineOf));
    const showAll = () => {
        list.lastElementChild?.remove();
        found.slice(SHOWN_NEIGHBOURS).forEach(neighbour => list.append(lineOf(neighbour)));
        /** @type {HTMLElement} */ (list.children[SHOWN_NEIGHBOURS]).focus();
    };
    if (found.length > SHOWN_NEIGHBOURS)
        list.append(button('more', showAll, `${found.length - SHOWN_NEIGHBOURS} more`));
    const caveats = neighbourCaveats(fn, side),
        columns = row.sampled ? 'time' : 'time and calls';
    return [found.length ? columns : caveats.length ? 'unknown' : 'none', list, ...caveats];
}
