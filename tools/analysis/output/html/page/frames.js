/* Builds call trees, turns them upside down, and walks them. Nothing here recurses, because a tree
 * can be deeper than the browser's stack. */
import {addCost, addTimes, costRank, noCost} from './cost.js';
import {NO_FUNCTION, PRUNED, labelOf} from './report.js';

/**
 * @param {Frame | null} parent
 * @param {number} fn
 * @param {Cost} exclusive
 */
export function addFrame(parent, fn, exclusive, label = labelOf(fn)) {
    const depth = parent ? parent.depth + 1 : 0;
    /** @type {Frame} */
    const frame = {fn, label, parent, depth, exclusive, inclusive: {...exclusive}, children: []};
    parent?.children.push(frame);
    return frame;
}

/**
 * Works out the inclusive time of each frame.
 * @param {Frame[]} frames parents first
 */
export function addUpFrames(frames) {
    for (let i = frames.length - 1; i > 0; i--)
        addTimes(/** @type {Frame} */ (frames[i].parent).inclusive, frames[i].inclusive);
}

/**
 * Visits the frames depth first. `enter` returns whether to visit a frame's children.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} enter
 * @param {(frame: Frame) => void} [leave]
 */
export function walkFrames(root, enter, leave) {
    const stack = enter(root) ? [{frame: root, next: 0}] : [];
    while (stack.length) {
        const top = stack[stack.length - 1],
            child = top.frame.children[top.next++];
        if (!child) {
            leave?.(top.frame);
            stack.pop();
        } else if (enter(child)) {
            stack.push({frame: child, next: 0});
        }
    }
}

/**
 * Returns the children with the costliest first.
 * @param {Frame} frame
 */
export function childrenOf(
    frame,
    size = (/** @type {Frame} */ child) => costRank(child.inclusive),
) {
    frame.grow?.();
    frame.grow = undefined;
    return frame.children.sort((a, b) => size(b) - size(a) || a.fn - b.fn);
}

/**
 * Returns the frames that lead to this one, including it but not the root.
 * @param {Frame} frame
 */
export function pathTo(frame) {
    const path = [];
    for (let at = frame; at.parent; at = at.parent) path.push(at);
    return path.reverse();
}

/**
 * Returns the frame at the same path in another tree, or the deepest frame that the two paths
 * share.
 * @param {Frame} root
 * @param {Frame} frame
 */
export function counterpart(root, frame) {
    let at = root;
    for (const {fn, label} of pathTo(frame)) {
        const next = childrenOf(at).find(child => child.fn === fn && child.label === label);
        if (!next) break;
        at = next;
    }
    return at;
}

/** @typedef {{cost: Cost, at: Frame}} Climber a path's own cost, on its way up to the root */

/**
 * @param {Frame} frame
 * @param {Climber[]} climbers
 */
function addCallers(frame, climbers) {
    /** @type {Map<number, Climber[]>} */
    const byCaller = new Map();
    const unexplained = {...frame.inclusive};
    for (const {
        cost,
        at: {parent},
    } of climbers) {
        addCost(unexplained, cost, -1);
        if (!parent?.parent) continue;
        const group = byCaller.get(parent.fn) ?? [];
        group.push({cost, at: parent});
        byCaller.set(parent.fn, group);
    }
    for (const [fn, group] of byCaller) {
        const sum = noCost();
        group.forEach(({cost}) => addCost(sum, cost));
        const caller = addFrame(frame, fn, sum);
        caller.grow = () => addCallers(caller, group);
    }
    if (unexplained.raw > 0 || unexplained.calls > 0)
        addFrame(frame, PRUNED, unexplained, '(on pruned paths)');
}

/**
 * Builds the bottom-up tree. Its top level has the functions by exclusive time, and the children of
 * a frame are its callers.
 * @param {Scope} scope
 */
export function bottomUp(scope) {
    /** @type {Map<number, Climber[]>} */
    const byFunction = new Map(scope.rows.map(row => [row.fn, []]));
    walkFrames(scope.topDown, at => {
        byFunction.get(at.fn)?.push({cost: at.exclusive, at});
        return true;
    });
    const root = addFrame(null, NO_FUNCTION, scope.total);
    for (const row of scope.rows) {
        const frame = addFrame(root, row.fn, row.exclusive, row.label);
        frame.marks = row.marks && {...row.marks, open: false};
        if (row.fn !== PRUNED) frame.grow = () => addCallers(frame, byFunction.get(row.fn) ?? []);
    }
    return root;
}
