/* The table of functions under --diff, with the largest change first. */
import {changedLabel, deltaOf, relativeText, sideText} from './difference.js';
import {find, make, meter} from './dom.js';
import {nameCell} from './function_table.js';
import {countText, counted, durationText, signed} from './numbers.js';
import {choose, searchTest, state, watch} from './state.js';
import {Table} from './table.js';

/** @param {Change} change */
function toneOf(change) {
    return change[2] !== 'changed' ? 'steady' : deltaOf(change) > 0 ? 'worse' : 'better';
}

/**
 * @param {ChangedRow[]} rows
 * @returns {Column<ChangedRow>[]}
 */
function changeColumns(rows) {
    const size = (/** @type {ChangedRow} */ row) => Math.abs(deltaOf(row.exclusive));
    const largest = rows.reduce((most, row) => Math.max(most, size(row)), 0);
    /**
     * @param {string} title
     * @param {0 | 1} side
     * @returns {Column<ChangedRow>}
     */
    const sideColumn = (title, side) => ({
        title,
        kind: 'time',
        optional: true,
        key: row => row.exclusive[side] ?? -1,
        cell: row => sideText(row.exclusive, side),
    });
    return [
        {
            title: 'Function',
            kind: 'name',
            key: changedLabel,
            cell: row => nameCell(row.fn, changedLabel(row)),
        },
        {
            title: 'Exclusive change',
            kind: 'share',
            key: size,
            cell: row =>
                make(
                    'span',
                    `figured wide ${toneOf(row.exclusive)}`,
                    make('span', '', signed(deltaOf(row.exclusive), durationText)),
                    meter([toneOf(row.exclusive), size(row) / largest]),
                ),
        },
        {
            title: 'Relative',
            kind: 'time',
            cell: row =>
                make(
                    'span',
                    toneOf(row.exclusive),
                    row.match === 'vanished' ? 'gone' : relativeText(row.exclusive),
                ),
        },
        sideColumn('Base', 0),
        sideColumn('New', 1),
        {
            title: 'Calls',
            kind: 'count',
            optional: true,
            key: row => Math.abs(deltaOf(row.calls)),
            cell: row => make('span', toneOf(row.calls), signed(deltaOf(row.calls), countText)),
        },
    ];
}

/** @param {DifferenceData} difference */
export function startChangeTable({functions: {rows, pruned}, baseRuns, newRuns}) {
    /** @type {Table<ChangedRow>} */
    const table = new Table(find('#changes'), {
        label: 'Changes',
        role: 'grid',
        pick: row => choose({selected: row.fn}),
    });
    table.order.title = 'Exclusive change';
    watch(['table', 'search'], () => {
        if (state.table !== 'changes') return;
        const found = searchTest();
        table.show(
            changeColumns(rows),
            rows.filter(row => !found || found(changedLabel(row))),
        );
        find('#table-note').textContent =
            `${counted(newRuns, 'new run')} against ${counted(baseRuns, 'base run')}` +
            '; grey is the same or within noise' +
            (pruned ? `; ${counted(pruned, 'light function')} pruned` : '');
    });
}
