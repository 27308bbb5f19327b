/* Writes numbers for people, the same in every locale. */

/** @type {[string, number][]} */
const UNITS = [
    ['s', 1e9],
    ['ms', 1e6],
    ['µs', 1e3],
    ['ns', 1],
];

/** @param {number} count */
export function countText(count) {
    return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * Returns text such as "1 call" or "1,234 calls".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${countText(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
}

/**
 * Writes a duration with three digits.
 * @param {number} ns
 */
export function durationText(ns) {
    const [unit, scale] = UNITS.find(([, size]) => ns >= size * 0.9995) ?? ['ns', 1];
    const value = ns / scale;
    const text = scale === 1 || value >= 99.95 ? countText(value) : value.toPrecision(3);
    return `${text} ${unit}`;
}

/**
 * Rounds two numbers outward, to two digits of the high one.
 * @param {number} low
 * @param {number} high
 */
function endsText(low, high, hasDecimal = high <= 9.9) {
    const steps = hasDecimal ? 10 : 1;
    const write = (/** @type {number} */ count) =>
        (count / steps).toFixed(count && hasDecimal ? 1 : 0);
    return `${write(Math.floor(low * steps))}–${write(Math.ceil(high * steps))}`;
}

/**
 * Writes text such as "12–46 ms".
 * @param {number} low
 * @param {number} high
 */
export function durationRangeText(low, high) {
    const [unit, scale] = UNITS.find(([, size]) => high > size * 0.999) ?? ['ns', 1];
    return `${endsText(low / scale, high / scale, scale > 1 && high / scale <= 9.9)} ${unit}`;
}

/**
 * @param {number} low from 0 to 1
 * @param {number} high
 */
export function shareRangeText(low, high) {
    return `${endsText(100 * low, 100 * high)}%`;
}

/**
 * Writes a multiple of `step` exactly, in the unit that suits `largest`.
 * @param {number} ns
 * @param {number} step
 * @param {number} largest
 */
export function momentText(ns, step, largest) {
    const [unit, scale] = UNITS.find(([, size]) => largest >= size) ?? ['ns', 1];
    const decimals = Math.max(0, Math.ceil(Math.log10(scale / step) - 1e-9));
    return `${(ns / scale).toFixed(decimals)} ${unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} change
 * @param {(size: number) => string} write
 */
export function signed(change, write) {
    return (change > 0 ? '+' : change < 0 ? '−' : '') + write(Math.abs(change));
}
