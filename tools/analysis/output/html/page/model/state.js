/* Holds what the user has chosen. A view redraws when a part of the state that it watches
 * changes. */

/** @type {State} */
export const state = {
    raw: false,
    running: false,
    direction: 'down',
    widths: 'now',
    table: 'functions',
    search: '',
    selected: -1,
    frame: null,
    call: null,
    range: null,
    dark: false,
};

/** @type {{keys: (keyof State)[], redraw: () => void}[]} */
const watchers = [];

/**
 * Calls `redraw` now, and again whenever one of the keys changes.
 * @param {(keyof State)[]} keys
 * @param {() => void} redraw
 */
export function watch(keys, redraw) {
    watchers.push({keys, redraw});
    redraw();
}

/** @param {Partial<State>} changes */
export function choose(changes) {
    const before = {...state};
    Object.assign(state, changes);
    for (const {keys, redraw} of watchers)
        if (keys.some(key => state[key] !== before[key])) redraw();
}

/**
 * Selects a function, and the path on which the user picked it.
 * @param {Frame} frame
 */
export function chooseFrame(frame) {
    choose({selected: frame.fn, frame});
}
