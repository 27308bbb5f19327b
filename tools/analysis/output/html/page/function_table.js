/* The table of functions. */
import {boundsOf, costMeter, costRank, isWide, noCost, rankOf, runningOf, timeOf} from './cost.js';
import {find, make} from './dom.js';
import {countText, counted} from './numbers.js';
import {
    callsText,
    costShareText,
    functionsById,
    markedTime,
    meanOf,
    meanText,
    sharesWithCallers,
    timeText,
} from './report.js';
import {currentScope} from './scope.js';
import {choose, searchTest, state, watch} from './state.js';
import {Table} from './table.js';

/** Preemption gets a column if it is more than a 20th of the running time. */
const NOTABLE_PREEMPTED_SHARE = 20;

/**
 * Makes a cell that shows a share as a number and as a bar.
 * @param {Cost} cost
 * @param {Cost} total
 * @param {number} longest
 * @param {Marks} [marks]
 */
export function shareCell(cost, total, longest, marks) {
    return make(
        'span',
        'figured',
        make('span', '', costShareText(cost, total, marks)),
        costMeter(sharesWithCallers(cost, marks) ? noCost() : cost, longest),
    );
}

/**
 * @param {number} fn
 * @param {string} label
 */
export function nameCell(fn, label) {
    const file = functionsById.get(fn)?.file;
    const cell = make(
        'span',
        fn < 0 ? 'stand-in' : '',
        label,
        make('small', '', file?.split('/').pop() ?? ''),
    );
    cell.title = label;
    return cell;
}

/**
 * Makes a cell with the rounded time. The exact time or range shows when the pointer rests on it.
 * @param {FunctionRow} row
 * @param {'exclusive' | 'inclusive'} which
 */
function timeCell(row, which) {
    const cell = make('span', '', markedTime(row, which));
    const bounds = boundsOf(row[which]),
        {low, time, high} = bounds;
    cell.title = `${countText(time)} ns`;
    if (isWide(bounds)) cell.title = `${countText(low)} to ${countText(high)} ns`;
    return cell;
}

/** @param {FunctionRow} row */
function meanRank(row) {
    const mean = meanOf(row);
    return mean ? rankOf(mean) : -1;
}

/**
 * @param {Scope} scope
 * @returns {Column<FunctionRow>[]}
 */
function functionColumns({total, rows}) {
    const longest = rows.reduce((most, row) => Math.max(most, timeOf(row.exclusive)), 0);
    /** @type {Column<FunctionRow>[]} */
    const columns = [
        {
            title: 'Function',
            kind: 'name',
            key: row => row.label,
            cell: row => nameCell(row.fn, row.label),
        },
        {
            title: 'Share',
            kind: 'share',
            cell: row => shareCell(row.exclusive, total, longest, row.marks),
        },
        {
            title: 'Exclusive',
            kind: 'time',
            key: row => costRank(row.exclusive),
            cell: row => timeCell(row, 'exclusive'),
        },
        {
            title: 'Inclusive',
            kind: 'time',
            key: row => costRank(row.inclusive),
            cell: row => timeCell(row, 'inclusive'),
            optional: true,
        },
        {
            title: 'Waiting',
            kind: 'time',
            key: row => row.exclusive.waiting,
            optional: true,
            cell: row => (row.exclusive.waiting ? timeText(row.exclusive.waiting) : ''),
        },
        {
            title: 'Preempted',
            kind: 'time',
            key: row => row.exclusive.preempted,
            optional: true,
            cell: row => (row.exclusive.preempted ? timeText(row.exclusive.preempted) : ''),
        },
        {
            title: 'Calls',
            kind: 'count',
            key: row => row.exclusive.calls,
            optional: true,
            cell: row => callsText(row.exclusive.calls, row.marks),
        },
        {title: 'Mean', kind: 'time', key: meanRank, cell: meanText, optional: true},
    ];
    const isMuchPreempted = NOTABLE_PREEMPTED_SHARE * total.preempted > runningOf(total);
    return columns
        .filter(column => column.title !== 'Waiting' || total.waiting)
        .filter(column => column.title !== 'Preempted' || isMuchPreempted);
}

export function startFunctionTable() {
    /** @type {Table<FunctionRow>} */
    const table = new Table(find('#functions'), {
        label: 'Functions',
        role: 'grid',
        pick: row => choose({selected: row.fn}),
    });
    const selectedRow = () => table.rows.find(row => row.fn === state.selected);
    table.order.title = 'Exclusive';
    watch(['table', 'raw', 'running', 'range', 'search'], () => {
        if (state.table !== 'functions') return;
        const scope = currentScope(),
            found = searchTest();
        table.element.scrollTop = 0;
        table.show(
            functionColumns(scope),
            scope.rows.filter(row => !found || found(row.label)),
        );
        table.current = selectedRow();
        table.draw();
        find('#table-note').textContent =
            (found ? `${table.rows.length} of ` : '') +
            counted(scope.rows.filter(row => row.fn >= 0).length, 'function') +
            (state.range ? ' in the range' : ', over all paths');
    });
    watch(['selected'], () => table.reveal(selectedRow()));
}
