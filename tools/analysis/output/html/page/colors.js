/* The colour of a frame, the same in the flame graph and the timeline. */
import {state} from './state.js';

/**
 * A fraction that depends only on the name.
 * @param {string} name
 */
function hashOf(name) {
    let hash = 2166136261;
    for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
    return ((hash >>> 8) % 1000) / 1000;
}

/**
 * Warm for running, and blue for mostly waiting.
 * @param {string} name
 * @param {boolean} waits
 */
export function frameColor(name, waits) {
    const hash = hashOf(name);
    const dimming = state.dark ? 13 : 0;
    if (waits) return `hsl(212 ${42 - dimming}% ${79 - dimming + 7 * hash}%)`;
    return `hsl(${16 + 28 * hash} ${90 - 2 * dimming}% ${77 - dimming - 5 * hash}%)`;
}

/**
 * Red for slower, blue for faster and grey for neither.
 * @param {number} strength from -1 to 1
 */
export function changeColor(strength) {
    const amount = Math.sqrt(Math.abs(strength)),
        hue = strength > 0 ? 4 : 212;
    return `hsl(${hue} ${88 * amount}% ${state.dark ? 68 : 89 - 19 * amount}%)`;
}
