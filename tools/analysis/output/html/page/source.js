/* Shows a function's source lines, and says how far they can be trusted. */
import {make} from './dom.js';
import {counted} from './numbers.js';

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

/** @param {FunctionData} entry */
export function sourceView({file, line, source}) {
    if (!file)
        return [
            make(
                'p',
                'hint',
                'No debug information gives its file. Compile with -g, or use --symbols.',
            ),
        ];
    if (!source)
        return [
            make(
                'p',
                'hint',
                'Pruned: the report has room only for the source of costlier functions.',
            ),
        ];
    if (source.state === 'unreadable')
        return [
            make(
                'p',
                'hint',
                `${file} could not be read. If it has moved, use --source-map OLD=NEW.`,
            ),
        ];

    const listing = make(
        'pre',
        'source',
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
    ];
}
