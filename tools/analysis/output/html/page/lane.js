/* Draws one row of the timeline: how much its threads ran and waited, and below that its calls. */
import {frameColor} from './colors.js';
import {labelOf} from './report.js';
import {searchTest, state} from './state.js';

const STRIP_PIXELS = 18;
const CALL_ROW_PIXELS = 16;
export const MAX_CALL_ROWS = 200;

/** @typedef {{from: number, to: number}} Stretch */

/**
 * @param {LaneData} lane
 * @param {Stretch} view
 */
export function callsInView({calls}, view) {
    /** @type {DrawnCall[]} */
    const found = [];
    for (let at = 0, start = 0; at < calls.length; at += 6) {
        start += calls[at + 2];
        if (start < view.to && start + calls[at + 3] > view.from)
            found.push({
                fn: calls[at],
                depth: calls[at + 1],
                start,
                duration: calls[at + 3],
                inclusive: calls[at + 3] - calls[at + 4],
                isCut: calls[at + 5] === 1,
            });
    }
    return found;
}

/**
 * @param {DrawnCall[]} calls
 * @param {number} ns
 * @param {number} slack
 * @param {number} y in the lane
 */
export function callAt(calls, ns, slack, y) {
    const depth = Math.floor((y - STRIP_PIXELS - 2) / CALL_ROW_PIXELS);
    const near = (/** @type {number} */ by) =>
        calls.find(
            call =>
                call.depth === depth &&
                call.start - by <= ns &&
                ns <= call.start + call.duration + by,
        );
    return near(0) ?? near(slack);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {TimelineData} timeline
 * @param {LaneData} lane
 * @param {(ns: number) => number} xOf
 * @param {(name: string) => string} color
 */
function drawActivity(pen, {from, step}, {activity, threads}, xOf, color) {
    const count = activity.length / 3;
    /**
     * @param {string} name
     * @param {(at: number) => number} percentOf
     */
    const area = (name, percentOf) => {
        pen.fillStyle = color(name);
        pen.beginPath();
        pen.moveTo(xOf(from), STRIP_PIXELS);
        for (let i = 0; i < count; i++) {
            const percent = Math.min(100, percentOf(3 * i));
            const y = STRIP_PIXELS - (percent && Math.max(1.5, (STRIP_PIXELS * percent) / 100));
            pen.lineTo(xOf(from + i * step), y);
            pen.lineTo(xOf(from + (i + 1) * step), y);
        }
        pen.lineTo(xOf(from + count * step), STRIP_PIXELS);
        pen.fill();
    };
    // A row that several threads share scales the running time to its own peak. Otherwise one busy
    // thread among thousands would not be visible.
    let peak = 100;
    for (let i = 0; threads > 1 && i < count; i++) peak = Math.max(peak, activity[3 * i]);
    area(
        '--waiting-soft',
        at =>
            activity[at + 1] &&
            Math.max((activity[at] * 100) / peak, (activity[at] + activity[at + 1]) / threads),
    );
    area('--running', at => (activity[at] * 100) / peak);
    area('--worse', at => (activity[at + 2] ? 100 : 0));
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {DrawnCall[]} calls
 * @param {number} width
 * @param {(ns: number) => number} xOf
 * @param {(name: string) => string} color
 */
function drawCalls(pen, calls, width, xOf, color) {
    const found = searchTest(),
        ink = color('--ink'),
        match = color('--match');
    pen.font = `11px ${color('font-family')}`;
    pen.textBaseline = 'middle';
    for (const {fn, depth, start, duration} of calls) {
        const left = Math.max(0, xOf(start)),
            pixels = Math.min(width, xOf(start + duration)) - left;
        const top = STRIP_PIXELS + 2 + depth * CALL_ROW_PIXELS,
            label = labelOf(fn);
        pen.fillStyle = (found ? found(label) : fn === state.selected)
            ? match
            : frameColor(label, false);
        pen.fillRect(
            left,
            top,
            Math.max(0.5, pixels > 3 ? pixels - 1 : pixels),
            CALL_ROW_PIXELS - 1,
        );
        if (pixels < 30) continue;
        pen.save();
        pen.beginPath();
        pen.rect(left, top, pixels - 4, CALL_ROW_PIXELS);
        pen.clip();
        pen.fillStyle = ink;
        pen.fillText(label, left + 4, top + CALL_ROW_PIXELS / 2);
        pen.restore();
    }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TimelineData} timeline
 * @param {LaneData} lane
 * @param {DrawnCall[]} calls
 * @param {Stretch} view
 * @param {number} width
 */
export function drawLane(canvas, timeline, lane, calls, view, width) {
    const deepest = calls.reduce((most, call) => Math.max(most, call.depth + 1), 0);
    const rows = Math.min(deepest, MAX_CALL_ROWS);
    const height = STRIP_PIXELS + (rows && 4 + rows * CALL_ROW_PIXELS),
        pen = canvas.getContext('2d');
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    if (!pen) return;
    const style = getComputedStyle(document.body);
    const color = (/** @type {string} */ name) => style.getPropertyValue(name);
    const xOf = (/** @type {number} */ ns) => ((ns - view.from) / (view.to - view.from)) * width;
    pen.scale(devicePixelRatio, devicePixelRatio);
    drawActivity(pen, timeline, lane, xOf, color);
    drawCalls(pen, calls, width, xOf, color);
}
