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

/** Returns a function that tells whether the search finds a name, or null if there is no search. */
export function searchTest() {
    const {search} = state,
        expression = /^\/(.+)\/$/.exec(search);
    if (!search) return null;
    try {
        const pattern = new RegExp(
            expression ? expression[1] : search.replace(/[^\w\s]/g, '\\$&'),
            'i',
        );
        return (/** @type {string} */ name) => pattern.test(name);
    } catch {
        return (/** @type {string} */ name) => name.includes(search);
    }
}
