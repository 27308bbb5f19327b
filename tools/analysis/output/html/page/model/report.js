/* Loads the data that is embedded in the page. */
import {find} from './dom.js';

/** These ids take the place of a function's id where there is no single function. */
export const NO_FUNCTION = -1,
    PRUNED = -2;

/** Only the base of a comparison has the functions from this id on. */
const FIRST_VANISHED = 2 ** 32;

/** Empty until loadReport has finished. */
export const report = /** @type {PageData} */ ({});

/** @type {Map<number, FunctionData>} */
export const functionsById = new Map();

/**
 * Gives the rows that have vanished a function, so that they can be selected like the others.
 * @param {DifferenceData} difference
 */
function identifyVanished({functions, paths}) {
    const ids = new Map(report.functions.map(({label, id}) => [label, id]));
    for (const row of [...functions.rows, ...paths.rows]) {
        if (row.fn >= 0) continue;
        const {label = '', module = null, file = null, line = 0} = row,
            id = (row.fn = ids.get(label) ?? FIRST_VANISHED + ids.size);
        ids.set(label, id);
        if (!functionsById.has(id)) functionsById.set(id, {id, label, module, file, line});
    }
}

export async function loadReport() {
    const text = atob(find('#data').textContent ?? ''),
        bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
    Object.assign(report, await new Response(json).json());
    for (const entry of report.functions) functionsById.set(entry.id, entry);
    if (report.difference) identifyVanished(report.difference);
}

/** @param {number} fn */
export function labelOf(fn) {
    if (fn === NO_FUNCTION) return report.overview.noCaller;
    return functionsById.get(fn)?.label ?? '(pruned)';
}
