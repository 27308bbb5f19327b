/* Turns a row into figures, by the rules of table_cells.c and ranges.c. A figure's text always has
 * its marks, and no view writes a row's numbers in any other way. */
import {make, meter} from './dom.js';
import {countText, durationRangeText, durationText, shareRangeText, shareText} from './numbers.js';
import {report} from './report.js';
import {marginsOf} from './row.js';
import {state} from './state.js';

/** The bits of table_cells.h, and then two that only a range with pruned paths has. */
export const MARK = {
    range: 1,
    open: 2,
    untimed: 4,
    lowerBound: 8,
    noDuration: 16,
    recursive: 32,
    untimedCallees: 64,
    partial: 1 << 16,
    rough: 1 << 17,
};

const WIDE_PARTS = 3,
    RANK_PARTS = 4,
    NOTABLE_PARTS = 20,
    ROUGH_PARTS = 200,
    SHARE_STEP = 0.001;

/** @type {Figure} */
export const NO_FIGURE = {text: '–', marks: 0, rank: -1};

/**
 * @param {string} number
 * @param {number} marks
 * @param {number} rank
 * @param {string} [exact]
 * @returns {Figure}
 */
export function markedFigure(number, marks, rank, exact) {
    const sign = (/** @type {number} */ mark, /** @type {string} */ text) =>
        marks & mark ? text : '';
    const before = sign(MARK.partial, '≥') || sign(MARK.rough, '≈') + sign(MARK.open, '>');
    const after =
        sign(MARK.lowerBound, '+') +
        (sign(MARK.untimed, '*') || sign(MARK.noDuration, '?') || sign(MARK.untimedCallees, "'")) +
        sign(MARK.recursive, '^');
    return {text: before + number + after, marks, rank, exact};
}

/**
 * Returns the time that the switches ask for.
 * @param {Times} times
 * @param {Switches} switches
 */
export function timeOf(times, {raw, running} = state) {
    return Math.max(0, (raw ? times.raw : times.net) - (running ? times.waiting : 0));
}

/**
 * Returns the part of timeOf(times) that is waiting.
 * @param {Times} times
 */
export function waitingOf(times) {
    return state.running ? 0 : times.waiting;
}

/**
 * Wilson's interval, as in range_of_samples.
 * @param {number} time
 * @param {number} all
 * @returns {Bounds}
 */
function boundsOfSamples(time, all) {
    const {sampleNs: sample, doubtNs: doubt} = report.overview;
    if (!sample || !time || time >= all) return {low: time, time, high: time};
    const scale = all / (all + 4 * sample),
        middle = scale * (time + 2 * sample),
        error = scale * 2 * Math.sqrt(sample * (time * (1 - time / all) + sample)) + doubt;
    return {
        low: Math.min(Math.floor(Math.max(middle - error, 0)), time),
        time,
        high: Math.max(Math.floor(Math.min(middle + error, all)), time),
    };
}

/**
 * The most that tracing may have added to a running time, and its share of that.
 * @param {Times} times
 */
function addedTo(times) {
    const {raw, net, waiting} = times,
        ns = raw - net + marginsOf(times).below;
    return {ns, share: raw > waiting ? ns / (raw - waiting) : 0};
}

/**
 * How much of the waiting the untraced program may not have, as in slowdown.c.
 * @param {Times} times
 * @param {Scope} scope
 */
function slowedWaiting(times, scope) {
    const threads = report.overview.tracedThreads,
        all = addedTo(scope.recorded),
        own = Math.floor(times.preempted * addedTo(times).share),
        rest = Math.floor((times.waiting - own) * Math.min(all.share * threads, 1));
    return own + Math.min(rest, all.ns * Math.max(threads - 1, 0));
}

/**
 * The range of the calls that were timed. A raw time is exact.
 * @param {Times} times
 * @param {Scope} scope
 * @param {Switches} switches
 * @returns {Bounds}
 */
function timedBounds(times, scope, switches) {
    const time = timeOf(times, switches),
        {below, above} = switches.raw ? {below: 0, above: 0} : marginsOf(times),
        waited = switches.raw || switches.running ? 0 : slowedWaiting(times, scope);
    return {low: Math.max(time - below - waited, 0), time, high: time + above};
}

/**
 * @param {Row} row
 * @param {Which} which
 * @param {Scope} scope
 * @param {Switches} switches
 */
export function boundsOf(row, which, scope, switches = state) {
    const times = row[which],
        bounds = timedBounds(times, scope, switches),
        untimed = switches.running ? 'untimedRunning' : 'untimed';
    if (row.sampled) return boundsOfSamples(bounds.time, scope.recorded.net);
    if (!switches.raw) bounds.high += Math.min(times[untimed], scope[untimed]);
    return bounds;
}

/** @param {Bounds} bounds */
export function isWide({low, high}) {
    return high - low > Math.floor(high / WIDE_PARTS);
}

/** @param {Bounds} bounds */
export function rankOf(bounds) {
    const {low, time} = bounds;
    return isWide(bounds) ? time - Math.floor((time - low) / RANK_PARTS) * (RANK_PARTS - 1) : time;
}

/**
 * @param {Bounds} bounds
 * @param {number} marks
 */
function boundsFigure(bounds, marks) {
    const {low, time, high} = bounds,
        range = `${countText(low)} to ${countText(high)} ns`;
    if (isWide(bounds))
        return markedFigure(
            durationRangeText(low, high),
            marks | MARK.range,
            rankOf(bounds),
            range,
        );
    const exact = `${countText(time)} ns${low < high ? ` (${range})` : ''}`;
    return markedFigure(durationText(time), marks, time, exact);
}

/** @param {Row} row */
function isMostlyUntimed(row) {
    return row.untimedCalls > Math.floor(row.calls / 2);
}

/**
 * Whether all of a neighbour's time is in other rows.
 * @param {Row} row
 */
function isRecursiveOnly(row) {
    return row.recursiveCalls > 0 && !row.inclusive.raw;
}

/**
 * The marks that pruning puts on all that is made from a time.
 * @param {Row} row
 * @param {Which} which
 * @param {Switches} switches
 */
function pruningMarks(row, which, switches) {
    if (row.isPartial) return MARK.partial;
    const isRough =
        !switches.raw && row[which].roughness > timeOf(row[which], switches) / ROUGH_PARTS;
    return isRough ? MARK.rough : 0;
}

/**
 * @param {Row} row
 * @param {Which} which
 * @param {Scope} scope
 * @param {Switches} switches
 */
export function timeFigure(row, which, scope, switches = state) {
    const bounds = boundsOf(row, which, scope, switches);
    const wasNeverTimed = row.untimedCalls > 0 && row.untimedCalls === row.calls && !row[which].raw;
    if (!report.overview.hasClock || (wasNeverTimed && !bounds.high) || isRecursiveOnly(row))
        return NO_FIGURE;
    const {net} = row.exclusive;
    const holdsUntimed =
        !isMostlyUntimed(row) && net > 0 && row.untimedCallees > Math.floor(net / NOTABLE_PARTS);
    const own = which === 'inclusive' ? row.open && MARK.open : holdsUntimed && MARK.untimedCallees;
    return boundsFigure(bounds, (own || 0) | pruningMarks(row, which, switches));
}

/**
 * Returns the least and the most that a time is of the total, or null if most of what the row may
 * have taken is in the shares of its callers.
 * @param {Row} row
 * @param {Which} which
 * @param {Scope} scope
 */
function sharesOf(row, which, scope) {
    const own = boundsOf(row, which, scope),
        all = boundsOf(scope.total, which, scope),
        rest = all.time - own.time;
    if (!all.time || isRecursiveOnly(row) || (isMostlyUntimed(row) && own.high > 2 * own.time))
        return null;
    const part = (/** @type {number} */ ns, /** @type {number} */ others) =>
        ns > 0 ? ns / (ns + Math.max(others, 0)) : 0;
    const low = part(own.low, Math.max(all.high - own.high, rest)),
        high = part(own.high, Math.min(all.low - own.low, rest));
    const isRange = (isWide(own) || isWide(all)) && high - low >= SHARE_STEP;
    return {own, all, isRange, low, high};
}

/**
 * @param {Row} row
 * @param {Which} which
 * @param {Scope} scope
 */
export function shareFigure(row, which, scope) {
    const shares = sharesOf(row, which, scope),
        marks = pruningMarks(row, which, state);
    if (!shares) return NO_FIGURE;
    const {own, all, isRange, low, high} = shares;
    return isRange
        ? markedFigure(shareRangeText(low, high), marks | MARK.range, rankOf(own))
        : markedFigure(shareText(own.time, all.time), marks, rankOf(own));
}

/**
 * Draws a time as a part of `whole`. A wide range is solid up to its low end, and faint from there
 * to its high end.
 * @param {Row} row
 * @param {Which} which
 * @param {Scope} scope
 * @param {number} whole
 */
export function timeMeter(row, which, scope, whole) {
    const bounds = sharesOf(row, which, scope)?.own;
    if (!bounds) return meter();
    const [sure, most] = isWide(bounds) ? [bounds.low, bounds.high] : [bounds.time, bounds.time];
    const waiting = Math.min(waitingOf(row[which]), sure);
    return meter(
        ['running', (sure - waiting) / whole],
        ['waiting', waiting / whole],
        ['doubtful', Math.min(most - sure, whole - sure) / whole],
    );
}

/**
 * @param {Row} row
 * @param {Which} which
 * @param {'waiting' | 'preempted'} part
 */
export function waitingFigure(row, which, part = 'waiting') {
    const times = row[which],
        hasKinds = times.blocked + times.preempted >= times.waiting;
    if (!times[part] || (part === 'preempted' && !hasKinds)) return NO_FIGURE;
    return markedFigure(durationText(times[part]), row.isPartial ? MARK.partial : 0, times[part]);
}

/** @param {Row} row */
export function callsFigure(row) {
    if (row.sampled) return NO_FIGURE;
    const marks =
        (row.lowerBound ? MARK.lowerBound : 0) |
        (row.untimedCalls ? MARK.untimed : 0) |
        (row.recursiveCalls || row.leadsBack ? MARK.recursive : 0) |
        (row.isPartial ? MARK.partial : 0);
    return markedFigure(countText(row.calls), marks, row.calls);
}

/**
 * @param {Row} row
 * @param {Scope} scope
 */
export function meanFigure(row, scope) {
    const isKnown = report.overview.hasClock && !row.sampled && !row.isPartial;
    if (!isKnown || !row.calls || isMostlyUntimed(row)) return NO_FIGURE;
    const calls = row.calls - row.untimedCalls,
        {low, time, high} = timedBounds(row.inclusive, scope, state);
    const mean = (/** @type {number} */ ns) => Math.floor((ns + Math.floor(calls / 2)) / calls);
    return boundsFigure(
        {low: mean(low), time: mean(time), high: mean(high)},
        pruningMarks(row, 'inclusive', state),
    );
}

/**
 * Explains marks, in the words of the command line.
 * @param {number} marks
 */
export function legendsOf(marks) {
    const legends = report.overview.legends.filter((_, bit) => marks & (1 << bit));
    if (marks & MARK.partial) legends.push('≥ some of its paths in this range were pruned');
    if (marks & MARK.rough) legends.push('≈ an estimate, as its callees in this range were pruned');
    return legends;
}

/**
 * Makes the element of a figure. The exact figure and the meaning of its marks show when the
 * pointer rests on it.
 * @param {Figure} figure
 */
export function figureNode({text, marks, exact}) {
    const node = make('span', 'figure', text),
        title = [exact, ...legendsOf(marks)].filter(Boolean).join('\n');
    if (title) node.title = title;
    if (marks) node.dataset.marks = String(marks);
    return node;
}

/**
 * Returns the marks of all figures in an element.
 * @param {Element} element
 */
export function marksIn(element) {
    return [...element.querySelectorAll('[data-marks]')].reduce(
        (marks, node) => marks | Number(node.getAttribute('data-marks')),
        0,
    );
}

/** @param {number} marks */
export function legendNode(marks) {
    return make('span', 'marks', ...legendsOf(marks).map(legend => make('span', '', legend)));
}
