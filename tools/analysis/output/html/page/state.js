/* What the user has chosen. Views redraw when a part that they watch changes. */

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
 * Draws now, and after each change.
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

/** Tells the names that the search finds, or is null without a search. */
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
