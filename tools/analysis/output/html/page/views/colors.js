/* Chooses the colour of a frame, which is the same in the flame graph and in the timeline. */
import {labelOf} from '../model/report.js';
import {state} from '../model/state.js';

/**
 * Returns a fraction from 0 to 1 that depends only on the name.
 * @param {string} name
 */
function hashOf(name) {
    let hash = 2166136261;
    for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
    return ((hash >>> 8) % 1000) / 1000;
}

/**
 * Returns a warm colour for a frame that runs, and blue for one that mostly waits.
 * @param {number} fn
 * @param {boolean} waits
 */
export function frameColor(fn, waits) {
    const hash = hashOf(labelOf(fn));
    const dimming = state.dark ? 13 : 0;
    if (waits) return `hsl(212 ${42 - dimming}% ${79 - dimming + 7 * hash}%)`;
    return `hsl(${16 + 28 * hash} ${90 - 2 * dimming}% ${77 - dimming - 5 * hash}%)`;
}

/**
 * Returns red for slower, blue for faster, and grey for no change.
 * @param {number} strength from -1 to 1
 */
export function changeColor(strength) {
    const amount = Math.sqrt(Math.abs(strength)),
        hue = strength > 0 ? 4 : 212;
    return `hsl(${hue} ${88 * amount}% ${state.dark ? 68 : 89 - 19 * amount}%)`;
}
