/* Starts the page. */
import {startChangeTable} from './change_table.js';
import {startControls} from './controls.js';
import {startDetails} from './details.js';
import {find} from './dom.js';
import {boundsOf, rankOf} from './figure.js';
import {startFlame} from './flame.js';
import {startFunctionTable} from './function_table.js';
import {startHeader} from './header.js';
import {NO_FUNCTION, loadReport, report} from './report.js';
import {currentScope} from './scope.js';
import {choose, state, watch} from './state.js';
import {startTimeline} from './timeline.js';
import {startTreeTable} from './tree_table.js';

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
