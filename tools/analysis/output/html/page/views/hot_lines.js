/* Lists the lines on which samples found a function, as --by-line does. */
import {make} from '../model/dom.js';
import {figureNode, shareFigure, timeFigure, timeMeter, timeOf} from '../model/figure.js';
import {nameNode} from './names.js';
import {counted} from '../model/numbers.js';
import {report} from '../model/report.js';
import {rowAt} from '../model/row.js';
import {wholeRunScope} from '../model/scope.js';

const SHOWN_LINES = 6;

/**
 * Returns a function's lines, with the one that took the most time first. A line's time includes
 * that of the calls on it.
 * @param {number} fn
 */
export function hotLinesOf(fn) {
    return (report.lines?.rows ?? [])
        .filter(line => line.fn === fn)
        .map(line => ({...line, row: rowAt(line.row)}))
        .filter(({row}) => timeOf(row.inclusive))
        .sort((a, b) => timeOf(b.row.inclusive) - timeOf(a.row.inclusive));
}

/** @param {number} fn */
export function hotLineList(fn) {
    const lines = hotLinesOf(fn),
        scope = wholeRunScope(),
        pruned = report.lines?.pruned;
    if (!lines.some(({file}) => file)) return [];
    const most = timeOf(lines[0].row.inclusive);
    const items = lines
        .slice(0, SHOWN_LINES)
        .map(({file, line, row}) =>
            make(
                'div',
                'neighbour',
                make(
                    'span',
                    'function',
                    nameNode(file ? `${file.split('/').pop()}:${line}` : '(unknown lines)'),
                ),
                timeMeter(row, 'inclusive', scope, most),
                make('span', 'time', figureNode(timeFigure(row, 'inclusive', scope))),
                make('span', 'count', figureNode(shareFigure(row, 'inclusive', scope))),
            ),
        );
    const notes = [
        lines.length > SHOWN_LINES &&
            `It has ${counted(lines.length - SHOWN_LINES, 'lighter line')} too.`,
        pruned && `The page has no room for the profile’s ${counted(pruned, 'lightest line')}.`,
    ].filter(Boolean);
    return [...items, notes.length ? make('p', 'hint', notes.join(' ')) : ''];
}
