/* Shows names in little room. A long name loses its middle, because its end is often all that tells
 * it from its neighbours. */
import {make} from '../model/dom.js';
import {functionsById, labelOf} from '../model/report.js';

const WHOLE_NAME_LETTERS = 12,
    LEAST_SPLIT_LETTERS = 7,
    MOST_TAIL_LETTERS = 32;

/**
 * Makes an element in which the style sheet cuts the name as far as it must.
 * @param {string} name
 */
export function nameNode(name) {
    const letters = [...name],
        tail = Math.min(Math.ceil(letters.length / 2), MOST_TAIL_LETTERS);
    const node =
        letters.length <= WHOLE_NAME_LETTERS
            ? make('span', 'cut', make('span', '', name))
            : make(
                  'span',
                  'cut',
                  make('span', '', letters.slice(0, -tail).join('')),
                  make('span', 'tail', letters.slice(-tail).join('')),
              );
    node.title = name;
    return node;
}

/**
 * Makes an element with a function's name. Its file follows if there is room, or for a library call
 * its library.
 * @param {number} fn
 */
export function functionNode(fn, label = labelOf(fn)) {
    const entry = functionsById.get(fn),
        place = entry?.isLibrary ? entry.module : entry?.file?.split('/').pop();
    const kind = fn < 0 || entry?.note ? ' stand-in' : entry?.isLibrary ? ' library' : '';
    return make('span', `function${kind}`, nameNode(label), place ? make('small', '', place) : '');
}

/**
 * Returns as much of a name as fits, in the font of a canvas. A few letters tell most at its start.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} pixels
 */
export function fittedName(pen, name, pixels) {
    const letters = [...name];
    let text = name;
    for (let kept = letters.length; kept > 1 && pen.measureText(text).width > pixels; ) {
        kept = Math.min(kept - 1, Math.floor((kept * pixels) / pen.measureText(text).width));
        const head = kept < LEAST_SPLIT_LETTERS ? kept : Math.floor(kept / 3),
            tail = letters.slice(letters.length - kept + head);
        text = `${letters.slice(0, head).join('')}…${tail.join('')}`;
    }
    return text;
}
