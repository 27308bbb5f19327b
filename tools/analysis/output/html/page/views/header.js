/* Draws the top of the page: what was traced, what was left out, its totals and its warnings. */
import {facts, find, make} from '../model/dom.js';
import {callsFigure, figureNode, timeFigure, waitingFigure} from '../model/figure.js';
import {counted, durationText, typeset} from '../model/numbers.js';
import {report} from '../model/report.js';
import {currentScope} from '../model/scope.js';
import {state, watch} from '../model/state.js';

/** @type {Record<string, string>} */
const ENDINGS = {abrupt: 'ended abruptly', running: 'still running', unknown: 'cut short'};

/**
 * Writes options as a shell takes them.
 * @param {string[][]} options
 */
export function optionsText(options) {
    const quoted = (/** @type {string} */ word) =>
        /^[\w=.:,/@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
    return options.flat().map(quoted).join(' ');
}

function showIdentity() {
    const {processes, processCount, threadCount, startMs, from, to, hasClock} = report.overview;
    const title = [...new Set(processes.map(process => process.program || process.trace))].join(
        ', ',
    );
    const words = processes[0].arguments.slice(1);
    find('#title').textContent = find('#title').title = title;
    document.title = `${title} – trace`;
    find('#subtitle').textContent = [
        processCount > 1 && counted(processCount, 'process'),
        counted(threadCount, 'thread'),
        hasClock && to > from && `${durationText(to - from)} elapsed`,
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

/** Shows what a reader must know before trusting the page, or passing it on. */
function showCaveats() {
    const {narrowing, hasWindow, from, to, ended, complete, isSampled} = report.overview;
    const caveats = [
        narrowing.length > 0 && `only ${optionsText(narrowing)}`,
        hasWindow && `only from ${durationText(from)} to ${durationText(to)}`,
        isSampled && 'sampled, so times are estimates',
        !complete && 'events are missing',
        !(isSampled && ended === 'running') && ENDINGS[ended],
        ...(report.difference?.shortfalls ?? []),
    ];
    const box = find('#caveats');
    box.append(...caveats.flatMap(text => (text ? make('span', 'flag', text) : [])));
    if (report.functions.some(entry => entry.source?.lines.length))
        box.append(
            make('span', '', 'This file contains source code, which --no-source leaves out.'),
        );
    if (report.overview.hasValues)
        box.append(make('span', '', 'It has arguments and results of calls.'));
    if (report.difference)
        box.append(
            make(
                'span',
                '',
                `Against ${report.difference.base}: ${typeset(report.difference.totals)}`,
            ),
        );
    box.hidden = !box.children.length;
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
    const scope = currentScope(),
        {total} = scope,
        {waiting, preempted} = total.inclusive;
    const kind = `${state.raw ? 'raw' : 'net'} ${state.running ? 'running ' : ''}time`;
    /** @type {([string, Figure] | false)[]} */
    const figures = [
        [state.range ? `${kind} in range` : kind, timeFigure(total, 'inclusive', scope)],
        waiting > 0 &&
            !state.running && [
                'running',
                timeFigure(total, 'inclusive', scope, {...state, running: true}),
            ],
        waiting > 0 && ['waiting', waitingFigure(total, 'inclusive')],
        preempted > 0 && ['of it preempted', waitingFigure(total, 'inclusive', 'preempted')],
        !total.sampled && ['calls', callsFigure(total)],
    ];
    const list = facts(
        '',
        figures.filter(pair => pair !== false).map(([term, figure]) => [term, figureNode(figure)]),
    );
    find('#totals').replaceChildren(...list.children);
}

export function startHeader() {
    showIdentity();
    showCaveats();
    showWarnings();
    watch(['raw', 'running', 'range'], showTotals);
}
