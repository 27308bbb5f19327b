/* Makes the call tree of a range from what replay counted in its steps, as loading a trace does for
 * --from and --to. */
import {addFrame, childPlace, rootFrame, walkFrames} from './frames.js';
import {noCounts, settleNode} from './net_time.js';
import {NO_FUNCTION, PRUNED, functionsById, report} from './report.js';
import {addRow, addTimes, marginsOf, noRow, noTimes, rowAt} from './row.js';

const NODE_NUMBERS = 3,
    CELL_NUMBERS = 4,
    DETAIL_NUMBERS = 7,
    COST_NUMBERS = 7;
const TELLING_CALLS = 8,
    UNNOTICED_NS = 2e6;
const STANDS_AT_EDGE = 1,
    STANDS_AT_END = 2;

/**
 * Adds up the cells of the steps by node. The nodes on which a thread stands at the end of the
 * range go to `open`.
 * @param {TimelineData} timeline
 * @param {Steps} range
 * @param {Set<number>} open
 */
function addUpSteps({nodes, steps, details, sharesPerCall}, [first, end], open) {
    /** @type {(Counts | undefined)[]} */
    const sums = Array(nodes.length / NODE_NUMBERS).fill(undefined);
    for (let step = first; step < end; step++) {
        const cells = steps[step],
            ending = STANDS_AT_END | (step === end - 1 ? STANDS_AT_EDGE : 0);
        for (let at = 0, node = 0; at < cells.length; at += CELL_NUMBERS) {
            node += cells[at];
            if (cells[at + 1] & ending) open.add(node);
            else if (!cells[at + 2] && !cells[at + 3]) continue;
            const sum = (sums[node] ??= noCounts());
            sum.calls += cells[at + 2];
            sum.ticks += cells[at + 3];
        }
        const more = details[step];
        for (let at = 0, node = 0; at < more.length; at += DETAIL_NUMBERS) {
            const sum = (sums[(node += more[at])] ??= noCounts());
            sum.stall += more[at + 1];
            sum.wait += more[at + 2];
            sum.blocked += more[at + 3];
            sum.preempted += more[at + 4];
            sum.allSpared = sum.spared += more[at + 5] / sharesPerCall;
            sum.allValues = sum.values += more[at + 6];
        }
    }
    return sums;
}

/**
 * Returns for each node the clock of its process, with the mean cost of the hooks in the range.
 * @param {TimelineData} timeline
 * @param {Steps} range
 */
function timingsOf({nodes, clocks, costs}, [first, end]) {
    /** @type {Timing[]} */
    const timings = Array(nodes.length / NODE_NUMBERS).fill(undefined);
    for (const clock of clocks)
        timings[clock.root] = {...clock, calls: 0, inner: 0, outer: 0, untimed: 0, uncertainty: 0};
    for (let at = 0; at < costs.length; at += COST_NUMBERS) {
        if (costs[at] < first || costs[at] >= end) continue;
        const mean = timings[costs[at + 1]],
            weight = costs[at + 2] / (mean.calls += costs[at + 2]);
        mean.inner += weight * (costs[at + 3] - mean.inner);
        mean.outer += weight * (costs[at + 4] - mean.outer);
        mean.untimed += weight * (costs[at + 5] - mean.untimed);
        mean.uncertainty += weight * (costs[at + 6] - mean.uncertainty);
    }
    for (const {root, hits, sampledCost} of clocks) if (hits) timings[root].untimed = sampledCost;
    for (let node = 0; node < timings.length; node++)
        timings[node] = timings[node - nodes[node * NODE_NUMBERS]];
    return timings;
}

/**
 * Gives all nodes their times, and returns the time of all processes.
 * @param {TimelineData} timeline
 * @param {Timing[]} timings
 * @param {(Counts | undefined)[]} sums
 */
function settleNodes({nodes}, timings, sums) {
    const recorded = noTimes();
    for (let node = sums.length - 1; node >= 0; node--) {
        const own = sums[node],
            back = nodes[node * NODE_NUMBERS],
            isTimed = nodes[node * NODE_NUMBERS + 2] > 0;
        if (own && back)
            settleNode(timings[node], isTimed, own, (sums[node - back] ??= noCounts()));
        else if (own) addTimes(recorded, own.inclusive);
    }
    return recorded;
}

/**
 * Adds a node to the row of its path. The cost of the hooks in pruned paths is the most by which
 * their caller may have paid too little or too much.
 * @param {Frame} frame
 * @param {Counts} own
 * @param {boolean} isTimed
 * @param {Timing} timing
 */
function addNode({row, parent, fn}, own, isTimed, timing) {
    row.calls += own.calls;
    row.untimedCalls += isTimed ? 0 : own.calls;
    addTimes(row.exclusive, own.exclusive);
    addTimes(row.inclusive, own.inclusive);
    if (fn !== PRUNED || !parent?.parent) return;
    const ticks = (timing.inner + timing.outer) * own.allTimed + timing.untimed * own.allUntimed;
    parent.row.exclusive.roughness += (ticks * timing.ns) / timing.ticks;
}

/**
 * Merges the nodes into paths. A node without a function of its own gives its time to its caller's
 * path, as under --exclude.
 * @param {TimelineData} timeline
 * @param {Timing[]} timings
 * @param {(Counts | undefined)[]} sums
 * @param {Set<number>} open
 */
function mergeNodes({nodes}, timings, sums, open) {
    const root = rootFrame('down', noRow());
    /** @type {Map<Place, Frame>} */
    const byPlace = new Map();
    /** @type {Frame[]} */
    const frameOf = Array(sums.length).fill(root);
    sums.forEach((own, node) => {
        if (!own) return;
        const [back, fn, isTimed] = nodes.slice(node * NODE_NUMBERS, (node + 1) * NODE_NUMBERS);
        let frame = frameOf[node - back];
        if (frame.fn === PRUNED) {
            frame.row.calls += own.calls;
            frame.deepUntimedCalls = (frame.deepUntimedCalls ?? 0) + (isTimed ? 0 : own.calls);
            addTimes(frame.row.exclusive, own.exclusive);
        } else if (fn === NO_FUNCTION) {
            if (frame !== root) addTimes(frame.row.exclusive, own.exclusive);
        } else {
            frame = byPlace.get(childPlace(frame.place, fn)) ?? addFrame(frame, fn, noRow());
            byPlace.set(frame.place, frame);
            addNode(frame, own, isTimed > 0, timings[node]);
        }
        frameOf[node] = frame;
        for (let at = frame; open.has(node) && at.parent && !at.row.open; at = at.parent)
            at.row.open = true;
    });
    return root;
}

/**
 * Widens the ranges of the functions whose calls overlap, as overlap.c does.
 * @param {Frame} root
 * @param {Times} recorded
 */
function widenOverlapping(root, recorded) {
    const more = [0];
    walkFrames(
        root,
        () => more.push(0) > 0,
        ({fn, row: {exclusive, inclusive}, parent}) => {
            let below = more.pop() ?? 0;
            if (functionsById.get(fn)?.overlaps) {
                const running = Math.max(exclusive.net - exclusive.waiting, 0);
                below += Math.max(running - exclusive.below, 0);
                exclusive.below = running;
            }
            (parent ? inclusive : recorded).below += below;
            more[more.length - 1] += below;
        },
    );
}

/**
 * As in untimed_calls.c.
 * @param {Row} row
 */
function longestMeanOf({calls, untimedCalls, exclusive}) {
    const {tinyNs} = report.overview,
        timed = calls - untimedCalls,
        time = Math.max(exclusive.net - exclusive.preempted, 0);
    if (!untimedCalls || (timed < TELLING_CALLS && Math.floor(time / calls) <= tinyNs))
        return tinyNs;
    return Math.max(Math.min(Math.floor(time / (timed || 1)), UNNOTICED_NS), tinyNs);
}

/**
 * As in grouping.c.
 * @param {Row} row
 */
function keepWithinInclusive({exclusive: own, inclusive: all}) {
    const gap = Math.max(all.net - own.net, 0),
        runningGap = Math.max(all.net - all.waiting - (own.net - own.waiting), 0);
    all.untimed = Math.max(all.untimed, own.untimed - gap);
    all.untimedRunning = Math.max(all.untimedRunning, own.untimedRunning - runningGap);
    own.above = Math.min(own.above, gap + marginsOf(all).above + all.untimed - own.untimed);
}

/**
 * Works out the most that the untimed calls on each path may have taken, as untimed_calls.c does,
 * and returns that of all together.
 * @param {Frame} root
 */
function boundUntimedCalls(root) {
    const {lifetime} = report.overview,
        all = {untimed: 0, untimedRunning: 0};
    const callers = [{own: [lifetime, lifetime], room: [lifetime, lifetime], isEmpty: false}];
    const enter = (/** @type {Frame} */ {row, parent}) => {
        if (!parent) return true;
        const {room} = callers[callers.length - 1],
            high = row.exclusive.net + marginsOf(row.exclusive).above,
            own = [high, Math.max(high - row.exclusive.waiting, 0)],
            isEmpty = !row.calls && !row.exclusive.raw;
        for (const times of [row.exclusive, row.inclusive]) {
            times.untimed = Math.min(row.untimedCalls * longestMeanOf(row), room[0]);
            times.untimedRunning = Math.min(row.untimedCalls * longestMeanOf(row), room[1]);
        }
        const sharesRoom = row.untimedCalls > 0 || isEmpty;
        callers.push({own, room: sharesRoom ? own.map((ns, i) => ns + room[i]) : own, isEmpty});
        return true;
    };
    walkFrames(root, enter, ({row, parent}) => {
        const {own, isEmpty} = callers[callers.length - 1];
        callers.pop();
        if (parent)
            parent.row.untimedCallees += isEmpty ? row.untimedCallees : row.exclusive.untimed;
        all.untimed += Math.min(row.untimedCallees, own[0]);
        all.untimedRunning += Math.min(row.untimedCallees, own[1]);
    });
    return all;
}

/**
 * Returns the functions that may have pruned paths in the range.
 * @param {TimelineData} timeline
 * @param {Steps} range
 */
function functionsThatLack({lacks}, [first, end]) {
    /** @type {Set<number>} */
    const found = new Set();
    for (let at = 0; at < lacks.length; at += 3)
        if (lacks[at + 1] < end && lacks[at + 2] > first) found.add(lacks[at]);
    return found;
}

/**
 * Marks the paths, and adds them up by function as grouping.c does. A path can lack something only
 * below a caller that has pruned paths.
 * @param {Frame} root
 * @param {Set<number>} lacking
 */
function groupByFunction(root, lacking) {
    /** @type {Map<number, FunctionRow & {openPaths: number, lowerBound: boolean}>} */
    const rows = new Map();
    const hasPruned = (/** @type {Frame} */ frame) =>
        Number(frame.children.some(child => child.fn === PRUNED));
    let prunedAbove = hasPruned(root);
    const enter = (/** @type {Frame} */ frame) => {
        const {fn, label, row, parent} = frame;
        let sum = rows.get(fn);
        if (!sum) {
            const whole = functionsById.get(fn)?.row;
            sum = {
                fn,
                label,
                row: noRow(),
                openPaths: 0,
                lowerBound: !!whole && rowAt(whole).lowerBound,
            };
            sum.row.isPartial = lacking.has(fn);
            rows.set(fn, sum);
        }
        row.untimedCalls += frame.deepUntimedCalls ?? 0;
        row.lowerBound = sum.lowerBound;
        row.sampled = report.overview.isSampled;
        row.open &&= !row.sampled;
        row.isPartial = prunedAbove > 0 && lacking.has(fn);
        prunedAbove += hasPruned(frame);
        addRow(sum.row, row, sum.openPaths++ === 0);
        if (parent?.fn === fn && parent.row.calls) {
            sum.row.exclusive.untimed -= row.exclusive.untimed;
            sum.row.exclusive.untimedRunning -= row.exclusive.untimedRunning;
            sum.row.untimedCallees -= row.exclusive.untimed;
        }
        return true;
    };
    const leave = (/** @type {Frame} */ frame) => {
        const sum = rows.get(frame.fn);
        if (sum) sum.openPaths--;
        prunedAbove -= hasPruned(frame);
    };
    for (const frame of root.children) walkFrames(frame, enter, leave);
    for (const {row} of rows.values()) keepWithinInclusive(row);
    return [...rows.values()];
}

/**
 * The rows count the doubt about a call twice, for the callee and for the caller. The total has no
 * more of it than the processes have.
 * @param {FunctionRow[]} rows
 * @param {Times} recorded
 * @returns {Row}
 */
function totalOfRows(rows, recorded) {
    const sum = rows.reduce((all, {row}) => addRow(all, row), noRow());
    const times = {
        ...sum.exclusive,
        below: Math.min(sum.exclusive.below, recorded.below),
        above: Math.min(sum.exclusive.above, recorded.above),
        untimed: 0,
        untimedRunning: 0,
        roughness: 0,
    };
    return {
        ...sum,
        open: false,
        isPartial: false,
        untimedCallees: 0,
        exclusive: times,
        inclusive: times,
    };
}

/**
 * @param {TimelineData} timeline
 * @param {Steps} range
 * @returns {Scope}
 */
export function scopeOfRange(timeline, range) {
    /** @type {Set<number>} */
    const open = new Set();
    const sums = addUpSteps(timeline, range, open),
        timings = timingsOf(timeline, range),
        recorded = settleNodes(timeline, timings, sums),
        topDown = mergeNodes(timeline, timings, sums, open);
    widenOverlapping(topDown, recorded);
    const untimed = boundUntimedCalls(topDown),
        lacking = functionsThatLack(timeline, range),
        rows = groupByFunction(topDown, lacking);
    topDown.row = totalOfRows(rows, recorded);
    const pruned = rows.find(({fn}) => fn === PRUNED)?.row ?? null;
    return {topDown, total: topDown.row, rows, pruned, lacking, recorded, ...untimed};
}
