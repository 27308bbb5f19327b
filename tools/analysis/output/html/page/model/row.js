/* A row holds the calls and times of a function, a path, a neighbour or a thread, with all that
 * puts a mark on them. It is the page's form of report.h's struct row, and figure.js alone turns it
 * into text. */

const TIMES_NUMBERS = 9;
export const ROW_NUMBERS = 5 + 2 * TIMES_NUMBERS;

/**
 * @param {number[]} list
 * @param {number} at
 * @returns {Times}
 */
function timesAt(list, at) {
    return {
        raw: list[at],
        net: list[at] - list[at + 1],
        waiting: list[at + 2],
        blocked: list[at + 3],
        preempted: list[at + 4],
        below: list[at + 5],
        above: list[at + 6],
        untimed: list[at + 7],
        untimedRunning: list[at + 8],
        roughness: 0,
    };
}

/**
 * Reads what data_row_items has written.
 * @param {number[]} list
 * @returns {Row}
 */
export function rowAt(list, at = 0) {
    const flags = list[at];
    return {
        open: (flags & 1) > 0,
        lowerBound: (flags & 2) > 0,
        leadsBack: (flags & 4) > 0,
        sampled: (flags & 8) > 0,
        isPartial: false,
        calls: list[at + 1],
        untimedCalls: list[at + 2],
        recursiveCalls: list[at + 3],
        untimedCallees: list[at + 4],
        exclusive: timesAt(list, at + 5),
        inclusive: timesAt(list, at + 5 + TIMES_NUMBERS),
    };
}

const ZEROS = Array(ROW_NUMBERS).fill(0);

export function noTimes() {
    return timesAt(ZEROS, 0);
}

export function noRow() {
    return rowAt(ZEROS);
}

/**
 * Takes a part out of a time. The doubts about the time stay as they are.
 * @param {Times} times
 * @param {Times} part
 */
export function subtractTimes(times, part) {
    times.raw -= part.raw;
    times.net -= part.net;
    times.waiting -= part.waiting;
    times.blocked -= part.blocked;
    times.preempted -= part.preempted;
}

/**
 * @param {Times} sum
 * @param {Times} times
 */
export function addTimes(sum, times) {
    sum.raw += times.raw;
    sum.net += times.net;
    sum.waiting += times.waiting;
    sum.blocked += times.blocked;
    sum.preempted += times.preempted;
    sum.below += times.below;
    sum.above += times.above;
    sum.untimed += times.untimed;
    sum.untimedRunning += times.untimedRunning;
    sum.roughness += times.roughness;
}

/**
 * Adds a row to a sum, which gets its marks too. The inclusive time counts only if no other row of
 * the sum contains it.
 * @param {Row} sum
 * @param {Row} row
 */
export function addRow(sum, row, isOutermost = true) {
    sum.open ||= row.open;
    sum.lowerBound ||= row.lowerBound;
    sum.sampled ||= row.sampled;
    sum.isPartial ||= row.isPartial;
    sum.calls += row.calls;
    sum.untimedCalls += row.untimedCalls;
    sum.untimedCallees += row.untimedCallees;
    addTimes(sum.exclusive, row.exclusive);
    if (isOutermost) addTimes(sum.inclusive, row.inclusive);
    return sum;
}

/**
 * Adds up rows of which none contains another.
 * @param {Row[]} rows
 */
export function sumOfRows(rows) {
    return rows.reduce((sum, row) => addRow(sum, row), noRow());
}

/**
 * Returns the margins of a net time, which reach no lower than its waiting and no higher than the
 * raw time.
 * @param {Times} times
 */
export function marginsOf({raw, net, waiting, below, above}) {
    return {
        below: Math.min(below, Math.max(net - waiting, 0)),
        above: Math.min(above, Math.max(raw - net, 0)),
    };
}
