/* Shows a function's source lines, and says how far they can be trusted. */
import {make} from '../model/dom.js';
import {figureNode, shareFigure, timeOf} from '../model/figure.js';
import {hotLinesOf} from './hot_lines.js';
import {counted} from '../model/numbers.js';
import {report} from '../model/report.js';
import {wholeRunScope} from '../model/scope.js';

/** @type {Partial<Record<SourceState, string>>} */
const SOURCE_WARNINGS = {
    changed: 'This file changed after the build, so these may not be the lines that ran.',
    newer: 'This file is newer than the build, so it may have changed since.',
};

/** Matches the comments (first group) and strings (second group) of languages like C. */
const TOKENS = /(\/\*[^]*?(?:\*\/|$)|\/\/.*)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/g;

/** @param {string} text */
function highlighted(text) {
    const code = make('code', '');
    let done = 0;
    for (const {0: token, 1: comment, index} of text.matchAll(TOKENS)) {
        code.append(text.slice(done, index), make('span', comment ? 'comment' : 'string', token));
        done = index + token.length;
    }
    code.append(text.slice(done));
    return code;
}

/**
 * Says why a function has no source to show.
 * @param {FunctionData} entry
 */
function whyNoSource({file, source, isZone, isLibrary}) {
    if (report.overview.omitsSource) return 'The page was made with --no-source.';
    if (isZone) return 'A zone has a name, and no lines of its own.';
    if (!file && isLibrary) return 'It is part of a library that has no debug information.';
    if (!file) return 'No debug information gives its file. Compile with -g, or use --symbols.';
    if (!source) return 'Pruned: the report has room only for the source of costlier functions.';
    return `${file} could not be read. If it has moved, use --source-map OLD=NEW.`;
}

/**
 * Makes the column that gives each line its share of the samples.
 * @param {FunctionData} entry
 * @param {number} count
 */
function heatColumn({id, line: first}, count) {
    const lines = hotLinesOf(id).filter(({isInOwnFile}) => isInOwnFile);
    if (!lines.length) return '';
    const cells = Array.from({length: count}, () => make('span', '', ' '));
    for (const {line, row} of lines) {
        const cell = cells[line - first];
        cell?.replaceChildren(figureNode(shareFigure(row, 'inclusive', wholeRunScope())));
        cell?.style.setProperty(
            '--heat',
            `${(70 * timeOf(row.inclusive)) / timeOf(lines[0].row.inclusive)}%`,
        );
    }
    return make('span', 'heat', ...cells);
}

/** @param {FunctionData} entry */
export function sourceView(entry) {
    const {line, source} = entry;
    if (!source || source.state === 'unreadable') return [make('p', 'hint', whyNoSource(entry))];
    const listing = make(
        'pre',
        'source',
        heatColumn(entry, source.lines.length),
        make('span', 'numbers', source.lines.map((_, i) => line + i).join('\n')),
        highlighted(source.lines.join('\n')),
    );
    listing.tabIndex = 0;
    const warning = SOURCE_WARNINGS[source.state];
    return [
        warning ? make('p', 'flag', warning) : '',
        source.lines.length ? listing : '',
        source.cut
            ? make(
                  'p',
                  'hint',
                  `Only the first ${counted(source.lines.length, 'line')} are included.`,
              )
            : '',
        source.hasEnd || !source.lines.length
            ? ''
            : make('p', 'hint', 'The debug information does not tell where it ends.'),
    ];
}
