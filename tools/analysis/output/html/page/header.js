/* Draws the top of the page: what was traced, its totals and its warnings. */
import {timeOf, withoutWaiting} from './cost.js';
import {relativeText} from './difference.js';
import {facts, find, make} from './dom.js';
import {countText, counted} from './numbers.js';
import {callsText, costText, report, timeText} from './report.js';
import {currentScope} from './scope.js';
import {state, watch} from './state.js';

/** @type {Record<string, string>} */
const ENDINGS = {abrupt: 'ended abruptly', running: 'still running', unknown: 'cut short'};

function showIdentity() {
    const {processes, processCount, threadCount, startMs, elapsed, ended, complete, isSampled} =
        report.overview;
    const title = [...new Set(processes.map(process => process.program || process.trace))].join(
        ', ',
    );
    const words = processes[0].arguments.slice(1);
    find('#title').textContent = find('#title').title = title;
    document.title = `${title} – trace`;
    find('#subtitle').textContent = [
        isSampled && 'sampled, so times are estimates',
        !complete && 'events are missing',
        ENDINGS[ended],
        processCount > 1 && counted(processCount, 'process'),
        counted(threadCount, 'thread'),
        elapsed && `${timeText(elapsed)} elapsed`,
        startMs && `${new Date(startMs).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
        processCount === 1 && words.length > 0 && [title, ...words].join(' '),
    ]
        .filter(Boolean)
        .join(' · ');
    find('#subtitle').title = processes
        .map(
            ({trace, pid, host, arguments: all}) =>
                `${trace}: ${all.join(' ')} (pid ${pid} on ${host})`,
        )
        .join('\n');
    find('#version').textContent = report.overview.version;
}

function showWarnings() {
    const {warnings} = report.overview,
        box = find('#warnings');
    const [first] = warnings;
    box.hidden = !first;
    if (!first) return;
    find('summary', box).append(
        make('strong', '', counted(warnings.length, 'warning')),
        make('span', '', first),
    );
    warnings.forEach(warning => find('ul', box).append(make('li', '', warning)));
}

function showTotals() {
    const {total} = currentScope(),
        {difference} = report;
    const kind = `${state.raw ? 'raw' : 'net'} ${state.running ? 'running ' : ''}time`;
    const list = facts('', [
        [state.range ? `${kind} in range` : kind, costText(total)],
        ...(total.waiting && !state.running ? [['running', costText(withoutWaiting(total))]] : []),
        ...(total.waiting ? [['waiting', timeText(total.waiting)]] : []),
        ...(total.preempted ? [['of it preempted', timeText(total.preempted)]] : []),
        ['calls', callsText(total.calls)],
        ...(difference ? [['against the base', relativeText(difference.exclusive)]] : []),
    ]);
    find('dd', list).title = `${countText(timeOf(total))} ns`;
    find('#totals').replaceChildren(...list.children);
}

export function startHeader() {
    showIdentity();
    showWarnings();
    watch(['raw', 'running', 'range'], showTotals);
}
