/* Writes numbers for people, as numbers.c does, and the same in every locale. */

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
 * Like toFixed, but an exact half goes to the even digit, as it does on the command line.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
    const isHalf = (value * 2 ** (decimals + 1)) % 2 === 1,
        scale = 10 ** decimals;
    return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/**
 * Writes an amount with three digits.
 * @param {number} amount
 * @param {number} step from one unit to the next
 * @param {string[]} units
 */
function withUnit(amount, step, units) {
    let value = amount,
        unit = 0;
    for (; unit + 1 < units.length && value >= 999.5; unit++) value /= step;
    return `${fixed(value, unit && Number(value < 99.95) + Number(value < 9.995))} ${units[unit]}`;
}

/** @param {number} ns */
export function durationText(ns) {
    return withUnit(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

/** @param {number} bytes */
export function sizeText(bytes) {
    return withUnit(bytes, 1024, ['bytes', 'KiB', 'MiB', 'GiB']);
}

/**
 * Rounds two numbers outward. They are given in tenths.
 * @param {number} low
 * @param {number} high
 * @param {boolean} hasDecimal
 */
function endsText(low, high, hasDecimal) {
    const step = hasDecimal ? 1 : 10;
    const write = (/** @type {number} */ steps) =>
        ((steps * step) / 10).toFixed(steps && hasDecimal ? 1 : 0);
    return `${write(Math.floor(low / step))}–${write(Math.ceil(high / step))}`;
}

/**
 * Writes text such as "12–46 ms".
 * @param {number} low
 * @param {number} high
 */
export function durationRangeText(low, high) {
    const [unit, scale] = UNITS.find(([, size]) => 1000 * high > 999 * size) ?? ['ns', 1];
    const tenths = (10 * high) / scale;
    return `${endsText((10 * low) / scale, tenths, scale > 1 && tenths <= 99)} ${unit}`;
}

/**
 * @param {number} low from 0 to 1
 * @param {number} high
 */
export function shareRangeText(low, high) {
    return `${endsText(1000 * low, 1000 * high, 1000 * high <= 99)}%`;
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
    return `${fixed(whole ? (100 * part) / whole : 0, 1)}%`;
}

/**
 * Gives figures that the command line has written the signs that the page uses.
 * @param {string} text
 */
export function typeset(text) {
    return text
        .replaceAll('->', '→')
        .replace(/(\d)-(?=\d)|^-$/g, '$1–')
        .replace(/-(?=[\d<])/g, '−')
        .replace(/(\d) us\b/g, '$1 µs');
}
