/* Starts the page. */
import {startChangeTable} from './views/change_table.js';
import {startControls} from './views/controls.js';
import {startDetails} from './views/details.js';
import {find} from './model/dom.js';
import {boundsOf, rankOf} from './model/figure.js';
import {startFlame} from './views/flame.js';
import {startFunctionTable} from './views/function_table.js';
import {startHeader} from './views/header.js';
import {NO_FUNCTION, loadReport, report} from './model/report.js';
import {currentScope} from './model/scope.js';
import {choose, state, watch} from './model/state.js';
import {startTimeline} from './views/timeline.js';
import {startTreeTable} from './views/tree_table.js';

/**
 * Returns the function to select at first: the one that took the most time, or under --diff the one
 * that changed most.
 */
function firstSelection() {
    if (report.difference && !state.range)
        return report.difference.functions.rows[0]?.fn ?? NO_FUNCTION;
    const scope = currentScope();
    return scope.rows
        .map(({fn, row}) => ({fn, size: rankOf(boundsOf(row, 'exclusive', scope))}))
        .reduce((best, next) => (next.fn >= 0 && next.size > best.size ? next : best), {
            fn: NO_FUNCTION,
            size: -1,
        }).fn;
}

try {
    await loadReport();
} catch (error) {
    find('#loading').textContent =
        'The report cannot be read: the file is cut short or damaged, ' +
        `or this browser is too old (${error}).`;
    throw error;
}
choose({raw: report.overview.raw, running: report.overview.running});
choose({
    selected: firstSelection(),
    ...(report.difference && {direction: 'difference', table: 'changes'}),
});
find('#loading').remove();
find('#app').hidden = false;
startControls();
startHeader();
const timelineView = startTimeline();
startFlame();
startFunctionTable();
startTreeTable();
if (report.difference) startChangeTable(report.difference);
startDetails(timelineView);
watch(['range'], () => {
    const isThere = currentScope().rows.some(({fn}) => fn === state.selected);
    if (state.range && !isThere && state.call?.fn !== state.selected)
        choose({selected: firstSelection()});
});
