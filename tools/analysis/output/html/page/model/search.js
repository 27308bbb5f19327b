/* Reads what the user has typed into the search field. */
import {state} from './state.js';

/** @type {{typed: string, test: ((name: string) => boolean) | null, error: string}} */
let parsed = {typed: '', test: null, error: ''};

/** @param {string} typed */
function parse(typed) {
    const text = typed.trim(),
        [, expression, flags] = /^\/(.+)\/([a-z]*)$/.exec(text) ?? [];
    if (!text) return {typed, test: null, error: ''};
    if (!expression) {
        const lower = text.toLowerCase();
        return {
            typed,
            test: (/** @type {string} */ name) => name.toLowerCase().includes(lower),
            error: '',
        };
    }
    try {
        const pattern = new RegExp(expression, `${flags.replace(/[giy]/g, '')}i`);
        return {typed, test: (/** @type {string} */ name) => pattern.test(name), error: ''};
    } catch (error) {
        const reason = String(error).split(': ').pop();
        return {typed, test: null, error: `Not a regular expression: ${reason}`};
    }
}

/**
 * Returns the search. Its `test` tells whether it finds a name, and is null if there is no search
 * or if it has an `error`.
 */
export function currentSearch() {
    if (parsed.typed !== state.search) parsed = parse(state.search);
    return parsed;
}

/** Says why a search may have found nothing. */
export function noMatchText() {
    const isUnclosed = /^\/[^/]+$/.test(state.search.trim());
    return `No name matches${isUnclosed ? '. End a regular expression with /' : ''}`;
}
