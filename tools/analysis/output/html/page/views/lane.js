/* Draws one track of the timeline: how much its threads ran and waited, and below that its
 * calls. */
import {isSameCall} from '../model/calls.js';
import {frameColor} from './colors.js';
import {fittedName} from './names.js';
import {functionsById, labelOf} from '../model/report.js';
import {currentSearch} from '../model/search.js';
import {state} from '../model/state.js';
import {ACTIVITY_NUMBERS, activityOf} from '../model/tracks.js';

const STRIP_PIXELS = 18;
const CALL_ROW_PIXELS = 16;
export const MAX_CALL_ROWS = 200;

/**
 * @typedef {object} Easel
 * @property {CanvasRenderingContext2D} pen
 * @property {number} width
 * @property {(ns: number) => number} xOf
 * @property {(name: string) => string} color gives a property of the style sheet
 */

/**
 * @param {Call[]} calls
 * @param {number} ns
 * @param {number} slack
 * @param {number} y in the lane
 */
export function callAt(calls, ns, slack, y) {
    const depth = Math.floor((y - STRIP_PIXELS - 2) / CALL_ROW_PIXELS);
    const near = (/** @type {number} */ by) =>
        calls.find(call => call.depth === depth && call.start - by <= ns && ns <= call.end + by);
    return near(0) ?? near(slack);
}

/**
 * @param {Easel} easel
 * @param {TimelineData} timeline
 * @param {Track} track
 */
function drawActivity({pen, xOf, color}, {from, step, steps}, track) {
    const activity = activityOf(track, steps.length),
        threads = track.lanes.length;
    /**
     * @param {string} name
     * @param {(at: number) => number} percentOf
     */
    const area = (name, percentOf) => {
        pen.fillStyle = color(name);
        pen.beginPath();
        pen.moveTo(xOf(from), STRIP_PIXELS);
        for (let i = 0; i < steps.length; i++) {
            const percent = Math.min(100, percentOf(ACTIVITY_NUMBERS * i));
            const y = STRIP_PIXELS - (percent && Math.max(1.5, (STRIP_PIXELS * percent) / 100));
            pen.lineTo(xOf(from + i * step), y);
            pen.lineTo(xOf(from + (i + 1) * step), y);
        }
        pen.lineTo(xOf(from + steps.length * step), STRIP_PIXELS);
        pen.fill();
    };
    // A row that several threads share scales the running time to its own peak. Otherwise one busy
    // thread among thousands would not be visible.
    const awake = (/** @type {number} */ at) => activity[at] + activity[at + 2];
    let peak = 100;
    for (let at = 0; threads > 1 && at < activity.length; at += ACTIVITY_NUMBERS)
        peak = Math.max(peak, awake(at));
    area(
        '--waiting-soft',
        at =>
            activity[at + 1] &&
            Math.max((awake(at) * 100) / peak, (awake(at) + activity[at + 1]) / threads),
    );
    area('--tracer', at => activity[at + 2] && (awake(at) * 100) / peak);
    area('--running', at => (activity[at] * 100) / peak);
    area('--worse', at => (activity[at + 3] ? 100 : 0));
}

/**
 * @param {Easel} easel
 * @param {Call[]} calls
 */
function drawCalls({pen, width, xOf, color}, calls) {
    const {test} = currentSearch(),
        [ink, text, match, tracer, library] = [
            '--ink',
            '--text',
            '--match',
            '--tracer',
            '--library',
        ].map(color);
    pen.font = `11px ${color('font-family')}`;
    pen.textBaseline = 'middle';
    pen.strokeStyle = text;
    for (const call of calls) {
        const {fn, duration} = call,
            label = labelOf(fn),
            left = Math.max(0, xOf(call.start)),
            top = STRIP_PIXELS + 2 + call.depth * CALL_ROW_PIXELS,
            pixels = Math.min(width, xOf(call.end)) - left,
            filled = Math.max(0.5, pixels > 3 ? pixels - 1 : pixels);
        const own =
            2 * call.stall > duration ? tracer : frameColor(fn, 2 * call.waiting > duration);
        pen.fillStyle = test?.(label) ? match : own;
        pen.fillRect(left, top, filled, CALL_ROW_PIXELS - 1);
        pen.fillStyle = library;
        if (functionsById.get(fn)?.isLibrary)
            pen.fillRect(left, top + CALL_ROW_PIXELS - 3, filled, 2);
        pen.lineWidth = state.call && isSameCall(call, state.call) ? 2 : 1;
        if (fn === state.selected && (pixels > 3 || pen.lineWidth > 1))
            pen.strokeRect(left + 0.5, top + 0.5, filled - 1, CALL_ROW_PIXELS - 2);
        pen.fillStyle = ink;
        if (pixels >= 30)
            pen.fillText(fittedName(pen, label, pixels - 8), left + 4, top + CALL_ROW_PIXELS / 2);
    }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TimelineData} timeline
 * @param {Track} track
 * @param {Call[]} calls
 * @param {{from: number, to: number}} view
 * @param {number} width
 */
export function drawLane(canvas, timeline, track, calls, view, width) {
    const deepest = calls.reduce((most, call) => Math.max(most, call.depth + 1), 0);
    const rows = Math.min(deepest, MAX_CALL_ROWS);
    const height = STRIP_PIXELS + (rows && 4 + rows * CALL_ROW_PIXELS),
        pen = canvas.getContext('2d');
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    if (!pen) return;
    const style = getComputedStyle(document.body);
    /** @type {Easel} */
    const easel = {
        pen,
        width,
        xOf: ns => ((ns - view.from) / (view.to - view.from)) * width,
        color: name => style.getPropertyValue(name),
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    drawActivity(easel, timeline, track);
    drawCalls(
        easel,
        calls.filter(call => call.depth < MAX_CALL_ROWS),
    );
}
