/* The table of functions under --diff. Until the user sorts it, it has the order of the command
 * line's table, which leads with what really changed. */
import {readChange, relativeText} from '../model/difference.js';
import {find, make, meter} from '../model/dom.js';
import {functionNode} from './names.js';
import {counted, typeset} from '../model/numbers.js';
import {labelOf} from '../model/report.js';
import {currentSearch} from '../model/search.js';
import {choose, state, watch} from '../model/state.js';
import {Table} from './table.js';

/** @typedef {ReturnType<typeof readChange>} Reading */

/**
 * Makes a column of one part of a change. What is unknown sorts below all that is known.
 * @param {[title: string, kind: Column<ChangedRow>['kind'], need: number]} look
 * @param {'exclusive' | 'calls'} metric
 * @param {(change: Reading, row: ChangedRow) => string} textOf
 * @param {(change: Reading) => number | null} keyOf
 * @returns {Column<ChangedRow>}
 */
function changeColumn([title, kind, need], metric, textOf, keyOf, isToned = false) {
    return {
        title,
        kind,
        need,
        key: row => keyOf(readChange(row[metric])) ?? -Infinity,
        cell(row) {
            const change = readChange(row[metric]);
            return make('span', isToned ? change.tone : '', textOf(change, row));
        },
    };
}

/** @param {Reading} change */
function sizeOfChange({delta}) {
    return delta === null ? null : Math.abs(delta);
}

/**
 * @param {DifferenceData} difference
 * @returns {Column<ChangedRow>[]}
 */
function changeColumns({functions: {rows}, hasNoise}) {
    const size = (/** @type {ChangedRow} */ row) => sizeOfChange(readChange(row.exclusive)) ?? 0;
    const largest = rows.reduce((most, row) => Math.max(most, size(row)), 0),
        places = new Map(rows.map((row, place) => [row, -place]));
    /** @type {(Column<ChangedRow> | false)[]} */
    const columns = [
        {
            title: 'Function',
            kind: 'name',
            need: Infinity,
            key: row => labelOf(row.fn),
            cell: row => functionNode(row.fn),
        },
        {
            title: 'Status',
            kind: 'share',
            need: 6,
            key: row => places.get(row) ?? 0,
            cell: row => make('span', 'steady', row.status),
        },
        changeColumn(
            ['Base', 'time', 3],
            'exclusive',
            ({baseText}) => baseText,
            ({base}) => base,
        ),
        changeColumn(
            ['Exclusive', 'time', 4],
            'exclusive',
            ({nowText}) => nowText,
            ({now}) => now,
        ),
        changeColumn(
            ['Change', 'time', 8],
            'exclusive',
            ({changeText}) => changeText,
            sizeOfChange,
            true,
        ),
        {
            title: '',
            kind: 'bar',
            need: 0,
            cell: row => meter([readChange(row.exclusive).tone, size(row) / largest]),
        },
        changeColumn(
            ['Relative', 'share', 5],
            'exclusive',
            (_, row) => relativeText(row, 'exclusive'),
            ({base, delta}) => delta && delta / (base ?? 0),
            true,
        ),
        hasNoise && {
            title: 'Noise',
            kind: 'time',
            need: 1,
            cell: row => readChange(row.exclusive).noise,
        },
        changeColumn(
            ['Calls', 'count', 2],
            'calls',
            ({nowText}) => nowText,
            ({now}) => now,
        ),
        changeColumn(
            ['Calls ±', 'time', 7],
            'calls',
            ({changeText}) => changeText,
            sizeOfChange,
            true,
        ),
    ];
    return columns.filter(column => column !== false);
}

/** @param {DifferenceData} difference */
export function startChangeTable(difference) {
    const {rows, pruned} = difference.functions;
    /** @type {Table<ChangedRow>} */
    const table = new Table(find('#changes'), {
        label: 'Changes',
        role: 'grid',
        pick: ({fn}) => choose({selected: fn}),
    });
    const selectedRow = () => table.rows.find(({fn}) => fn === state.selected);
    watch(['table', 'search'], () => {
        if (state.table !== 'changes') return;
        const {test} = currentSearch();
        table.show(
            changeColumns(difference),
            rows.filter(({fn}) => !test || test(labelOf(fn))),
        );
        table.reveal(selectedRow());
        find('#table-note').textContent =
            typeset(difference.counts) +
            (pruned ? ` The last ${counted(pruned, 'function')} are pruned.` : '');
    });
    watch(['selected'], () => table.reveal(selectedRow()));
}
