/* Starts the page. */
import {startChangeTable} from './change_table.js';
import {startControls} from './controls.js';
import {costRank} from './cost.js';
import {startDetails} from './details.js';
import {deltaOf} from './difference.js';
import {find} from './dom.js';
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
    const sizes =
        report.difference && !state.range
            ? report.difference.functions.rows.map(row => ({
                  fn: row.fn,
                  size: Math.abs(deltaOf(row.exclusive)),
              }))
            : currentScope().rows.map(row => ({fn: row.fn, size: costRank(row.exclusive)}));
    return sizes.reduce((best, next) => (next.fn >= 0 && next.size > best.size ? next : best), {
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
    if (state.range && !currentScope().rows.some(row => row.fn === state.selected))
        choose({selected: firstSelection()});
});
