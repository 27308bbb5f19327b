/* A scope holds the figures that the views show. For the whole run they come straight from the
 * page's data. For a selected range they are added up from its buckets. */
import {COST_NUMBERS, addCost, addTimes, costAt, noCost} from './cost.js';
import {addFrame, addUpFrames, bottomUp, walkFrames} from './frames.js';
import {counted} from './numbers.js';
import {NO_FUNCTION, PRUNED, report} from './report.js';
import {state} from './state.js';

/** Where the parts of a node of report.tree start. */
const OWN_COST = 3,
    PRUNED_COST = OWN_COST + COST_NUMBERS,
    MARGINS = PRUNED_COST + COST_NUMBERS,
    MARKS = MARGINS + 3,
    NODE_NUMBERS = MARKS + 2;

/** @type {Scope | undefined} */
let wholeRun;
/** @type {{range: State['range'], scope: Scope} | undefined} */
let lastRange;

/**
 * @param {Frame[]} frames parents first
 * @returns {Scope}
 */
function scopeOfFrames(frames) {
    const total = noCost(),
        pruned = noCost();
    addUpFrames(frames);
    for (const frame of frames) {
        addCost(total, frame.exclusive);
        if (frame.fn === PRUNED) addCost(pruned, frame.exclusive);
    }
    frames[0].inclusive.calls = total.calls;
    return {topDown: frames[0], total, pruned, rows: [], edges: []};
}

function readWholeRun() {
    const {tree, edges, functions, prunedFunctions} = report;
    /** @type {Frame[]} */
    const nodes = [],
        prunedFrames = [];
    for (let at = 0; at < tree.length; at += NODE_NUMBERS) {
        const frame = addFrame(
            nodes[nodes.length - tree[at]] ?? null,
            tree[at + 1],
            costAt(tree, at + OWN_COST),
        );
        frame.marks = {untimed: tree[at + MARKS], holdsUntimed: tree[at + MARKS + 1] > 0};
        nodes.push(frame);
        if (tree[at + 2]) {
            const label = `(${counted(tree[at + 2], 'pruned path')})`;
            prunedFrames.push(addFrame(frame, PRUNED, costAt(tree, at + PRUNED_COST), label));
        }
    }
    const scope = scopeOfFrames(nodes.concat(prunedFrames));
    /* Inclusive margins are less than the sums of the exclusive ones. */
    nodes.forEach(({inclusive}, node) => {
        const at = node * NODE_NUMBERS;
        [inclusive.below, inclusive.above, inclusive.aboveWaiting] = tree.slice(
            at + MARGINS,
            at + MARKS,
        );
    });
    scope.total = {...scope.topDown.inclusive};
    for (const {id: fn, label, totals: marks} of functions)
        if (marks)
            scope.rows.push({
                fn,
                label,
                marks,
                exclusive: costAt(marks.exclusive),
                inclusive: costAt(marks.inclusive),
            });
    if (prunedFunctions.count) {
        const cost = costAt(prunedFunctions.cost);
        const label = `(${counted(prunedFunctions.count, 'pruned function')})`;
        scope.rows.push({fn: PRUNED, label, exclusive: cost, inclusive: cost});
    }
    for (let at = 0; at < edges.length; at += 2 + 2 * COST_NUMBERS)
        scope.edges.push({
            caller: edges[at],
            callee: edges[at + 1],
            asCaller: costAt(edges, at + 2),
            asCallee: costAt(edges, at + 2 + COST_NUMBERS),
        });
    return scope;
}

/**
 * Adds up a range by function and by edge, as --by-function and call_graph.c do for the whole run.
 * @param {Scope} scope
 */
function groupByFunction(scope) {
    /** @type {Map<number, FunctionRow>} */
    const rows = new Map();
    /** @type {Map<string, Edge>} */
    const edges = new Map();
    /**
     * For each function, the edges that leave its open frames.
     * @type {Map<number, Edge[]>}
     */
    const waysOn = new Map([[NO_FUNCTION, []]]);
    const enter = (/** @type {Frame} */ {fn, label, parent, exclusive, inclusive}) => {
        const caller = parent?.fn ?? NO_FUNCTION,
            key = `${caller} ${fn}`;
        const row = rows.get(fn) ?? {fn, label, exclusive: noCost(), inclusive: noCost()};
        const edge = edges.get(key) ?? {caller, callee: fn, asCaller: noCost(), asCallee: noCost()};
        rows.set(fn, row);
        edges.set(key, edge);
        waysOn.set(fn, waysOn.get(fn) ?? []);
        waysOn.get(caller)?.push(edge);
        addCost(row.exclusive, exclusive);
        addCost(row.inclusive, inclusive);
        addCost(edge.asCaller, inclusive);
        addCost(edge.asCallee, inclusive);
        const wayHere = waysOn.get(fn)?.at(-1);
        for (const cost of wayHere ? [row.inclusive, edge.asCaller, wayHere.asCallee] : [])
            addTimes(cost, inclusive, -1);
        return true;
    };
    for (const root of scope.topDown.children)
        walkFrames(root, enter, ({parent}) => waysOn.get(parent?.fn ?? NO_FUNCTION)?.pop());
    scope.rows = [...rows.values()];
    scope.edges = [...edges.values()];
}

/**
 * @param {TimelineData} timeline
 * @param {[number, number]} range
 */
function addUpRange({nodes, buckets}, range) {
    const count = nodes.length / 2,
        sums = Array.from({length: 2 * count}, noCost);
    for (const cells of buckets.slice(...range))
        for (let at = 0, slot = 0; at < cells.length; at += 1 + COST_NUMBERS)
            addCost(sums[(slot += cells[at])], costAt(cells, at + 1));

    const hasCost = (/** @type {number} */ slot) => sums[slot].raw > 0 || sums[slot].calls > 0;
    const needed = new Set([0]);
    for (let node = count - 1; node > 0; node--)
        if (needed.has(node) || hasCost(2 * node) || hasCost(2 * node + 1))
            needed.add(node).add(node - nodes[2 * node]);

    /** @type {Map<number, Frame>} */
    const byNode = new Map();
    const frames = [];
    for (let node = 0; node < count; node++) {
        if (!needed.has(node)) continue;
        const frame = addFrame(
            byNode.get(node - nodes[2 * node]) ?? null,
            nodes[2 * node + 1],
            sums[2 * node],
        );
        byNode.set(node, frame);
        frames.push(frame);
        if (hasCost(2 * node + 1)) frames.push(addFrame(frame, PRUNED, sums[2 * node + 1]));
    }
    const scope = scopeOfFrames(frames);
    groupByFunction(scope);
    return scope;
}

export function wholeRunScope() {
    return (wholeRun ??= readWholeRun());
}

export function currentScope() {
    const {range} = state;
    if (!range || !report.timeline) return wholeRunScope();
    if (lastRange?.range !== range) lastRange = {range, scope: addUpRange(report.timeline, range)};
    return lastRange.scope;
}

/** Returns the root of the call tree, top-down or bottom-up as the user chose. */
export function currentTree() {
    const scope = currentScope();
    return state.direction === 'up' ? (scope.bottomUp ??= bottomUp(scope)) : scope.topDown;
}
