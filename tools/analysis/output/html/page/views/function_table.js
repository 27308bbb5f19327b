/* The table of functions. */
import {find} from '../model/dom.js';
import {
    NO_FIGURE,
    callsFigure,
    meanFigure,
    shareFigure,
    timeFigure,
    timeMeter,
    timeOf,
    waitingFigure,
} from '../model/figure.js';
import {functionNode} from './names.js';
import {counted} from '../model/numbers.js';
import {report} from '../model/report.js';
import {currentScope, scopeText} from '../model/scope.js';
import {currentSearch} from '../model/search.js';
import {choose, state, watch} from '../model/state.js';
import {Table, figureColumn} from './table.js';

/** Preemption gets a column if it is more than a 20th of the running time. */
const NOTABLE_PREEMPTED_SHARE = 20;

/**
 * @param {Scope} scope
 * @returns {Column<FunctionRow>[]}
 */
function functionColumns(scope) {
    const longest = scope.rows.reduce((most, {row}) => Math.max(most, timeOf(row.exclusive)), 0),
        {net, waiting, preempted} = scope.total.exclusive,
        isCounted = !report.overview.isSampled;
    /** @type {(Column<FunctionRow> | false)[]} */
    const columns = [
        {
            title: 'Function',
            kind: 'name',
            need: Infinity,
            key: ({label}) => label,
            cell: ({fn, label}) => functionNode(fn, label),
        },
        figureColumn('Share', 'share', 6, ({row}) => shareFigure(row, 'exclusive', scope)),
        {
            title: '',
            kind: 'bar',
            need: 2,
            cell: ({row}) => timeMeter(row, 'exclusive', scope, longest),
        },
        figureColumn('Exclusive', 'time', 7, ({row}) => timeFigure(row, 'exclusive', scope)),
        figureColumn('Inclusive', 'time', 5, ({row}) => timeFigure(row, 'inclusive', scope)),
        waiting > 0 &&
            figureColumn('Waiting', 'time', 3, ({row}) => waitingFigure(row, 'exclusive')),
        NOTABLE_PREEMPTED_SHARE * preempted > net - waiting &&
            figureColumn('Preempted', 'time', 0, ({row}) =>
                waitingFigure(row, 'exclusive', 'preempted'),
            ),
        isCounted && figureColumn('Calls', 'count', 4, ({row}) => callsFigure(row)),
        isCounted &&
            figureColumn('Mean', 'time', 1, ({fn, row}) =>
                fn < 0 ? NO_FIGURE : meanFigure(row, scope),
            ),
    ];
    return columns.filter(column => column !== false);
}

export function startFunctionTable() {
    /** @type {Table<FunctionRow>} */
    const table = new Table(find('#functions'), {
        label: 'Functions',
        role: 'grid',
        pick: ({fn}) => choose({selected: fn}),
    });
    const selectedRow = () => table.rows.find(({fn}) => fn === state.selected);
    table.order.title = 'Exclusive';
    watch(['search'], () => (table.element.scrollTop = 0));
    watch(['table', 'raw', 'running', 'range', 'search'], () => {
        if (state.table !== 'functions') return;
        const scope = currentScope(),
            {test} = currentSearch();
        table.show(
            functionColumns(scope),
            scope.rows.filter(({label}) => !test || test(label)),
        );
        table.current = selectedRow();
        table.draw();
        find('#table-note').textContent =
            (test ? `${table.rows.length} of ` : '') +
            `${counted(scope.rows.filter(({fn}) => fn >= 0).length, 'function')}, ${scopeText()}`;
    });
    watch(['selected'], () => table.reveal(selectedRow()));
}
