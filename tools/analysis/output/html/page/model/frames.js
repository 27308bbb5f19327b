/* Builds call trees, turns them upside down, and walks them. Nothing here recurses, because a tree
 * can be deeper than the browser's stack. */
import {NO_FUNCTION, PRUNED, labelOf} from './report.js';
import {subtractTimes, sumOfRows} from './row.js';

/**
 * A place is a path in the trees of one direction. It outlasts the frames, which each range makes
 * anew, and so remembers where the user is.
 * @type {Record<Direction, Place>}
 */
const ROOT_PLACES = {down: {}, up: {}, difference: {}, bytes: {}};

/**
 * @param {Place} place
 * @param {number} fn
 */
export function childPlace(place, fn) {
    place.children ??= new Map();
    const child = place.children.get(fn) ?? {};
    place.children.set(fn, child);
    return child;
}

/**
 * @param {Direction} direction
 * @param {Row} row
 * @returns {Frame}
 */
export function rootFrame(direction, row) {
    const place = ROOT_PLACES[direction];
    return {fn: NO_FUNCTION, label: 'all', parent: null, depth: 0, place, row, children: []};
}

/**
 * @param {Frame} parent
 * @param {number} fn
 * @param {Row} row
 */
export function addFrame(parent, fn, row, label = labelOf(fn)) {
    const place = childPlace(parent.place, fn);
    /** @type {Frame} */
    const frame = {fn, label, parent, depth: parent.depth + 1, place, row, children: []};
    parent.children.push(frame);
    return frame;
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

/** @param {Frame} frame */
export function childrenOf(frame) {
    frame.grow?.();
    frame.grow = undefined;
    return frame.children;
}

/**
 * Sorts the children, the largest first, and returns them.
 * @param {Frame} frame
 * @param {(frame: Frame) => number} sizeOf
 */
export function sortedChildren(frame, sizeOf) {
    return childrenOf(frame).sort((a, b) => sizeOf(b) - sizeOf(a) || a.fn - b.fn);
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
    for (const {fn} of pathTo(frame)) {
        const next = childrenOf(at).find(child => child.fn === fn);
        if (!next) break;
        at = next;
    }
    return at;
}

/**
 * Returns the frames of the functions that pass a test, the largest first. In a bottom-up tree
 * those are the frames at the top.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} test
 * @param {(frame: Frame) => number} sizeOf
 */
export function framesWhere(root, test, sizeOf) {
    /** @type {{frame: Frame, size: number}[]} */
    const found = [];
    walkFrames(root, frame => {
        if (frame.fn >= 0 && test(frame)) found.push({frame, size: sizeOf(frame)});
        return frame === root || root.place !== ROOT_PLACES.up;
    });
    return found.sort((a, b) => b.size - a.size).map(({frame}) => frame);
}

/** @typedef {{row: Row, at: Frame}} Climber a path's own figures, on their way up to the root */

/**
 * @param {Frame} frame
 * @param {Climber[]} climbers
 */
function addCallers(frame, climbers) {
    /** @type {Map<number, Climber[]>} */
    const byCaller = new Map();
    const rest = {...frame.row, exclusive: {...frame.row.exclusive}};
    for (const {row, at} of climbers) {
        rest.calls -= row.calls;
        rest.untimedCalls -= row.untimedCalls;
        subtractTimes(rest.exclusive, row.exclusive);
        if (!at.parent?.parent) continue;
        const group = byCaller.get(at.parent.fn) ?? [];
        group.push({row, at: at.parent});
        byCaller.set(at.parent.fn, group);
    }
    for (const [fn, group] of byCaller) {
        const caller = addFrame(frame, fn, sumOfRows(group.map(({row}) => row)));
        caller.grow = () => addCallers(caller, group);
    }
    if (rest.exclusive.raw > 0 || rest.calls > 0)
        addFrame(frame, PRUNED, rest, '(on pruned or folded paths)');
}

/**
 * Builds the bottom-up tree. Its top level has the functions by exclusive time, and the children of
 * a frame are its callers. Only the exclusive time of its frames has a meaning.
 * @param {Scope} scope
 */
export function bottomUp(scope) {
    /** @type {Map<number, Climber[]>} */
    const byFunction = new Map(scope.rows.map(({fn}) => [fn, []]));
    walkFrames(scope.topDown, at => {
        byFunction.get(at.fn)?.push({row: at.row, at});
        return true;
    });
    const root = rootFrame('up', scope.total);
    for (const {fn, label, row} of scope.rows) {
        const frame = addFrame(root, fn, row, label);
        if (fn !== PRUNED) frame.grow = () => addCallers(frame, byFunction.get(fn) ?? []);
    }
    return root;
}
