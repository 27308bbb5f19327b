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
