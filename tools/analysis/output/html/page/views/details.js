/* Draws the panel with the details of the selected function. */
import {callFacts, callTimeText, isNotablyTracer, readCalls} from '../model/calls.js';
import {changeFacts} from '../model/difference.js';
import {button, facts, find, make} from '../model/dom.js';
import {
    callsFigure,
    figureNode,
    legendNode,
    marksIn,
    meanFigure,
    shareFigure,
    timeFigure,
    waitingFigure,
} from '../model/figure.js';
import {hotLineList} from './hot_lines.js';
import {latencyChart} from './latency.js';
import {nameNode} from './names.js';
import {neighbourList} from './neighbours.js';
import {durationText, shareText} from '../model/numbers.js';
import {functionsById, report} from '../model/report.js';
import {rowAt} from '../model/row.js';
import {currentScope} from '../model/scope.js';
import {sourceView} from './source.js';
import {state, watch} from '../model/state.js';
import {allocationList, lockList} from './usage.js';

/** @typedef {import('./timeline.js').Timeline} Timeline */

/**
 * Makes a section, which ends with the meaning of its marks.
 * @param {string} id
 * @param {string} title
 * @param {string} hint
 * @param {...(string | Node)} content
 */
function detailSection(id, title, hint, ...content) {
    const heading = title && make('h3', '', title, make('small', '', hint)),
        section = make('section', '', heading, ...content),
        marks = marksIn(section);
    if (marks) section.append(make('p', 'hint', legendNode(marks)));
    section.id = id;
    return section;
}

/** @param {Row} row */
function rowFigures(row) {
    const scope = currentScope();
    /** @type {(which: Which) => Facts[0]} */
    const time = which => [
        make('span', '', `${which} `, figureNode(shareFigure(row, which, scope))),
        figureNode(timeFigure(row, which, scope)),
    ];
    const pairs = [time('exclusive'), time('inclusive')];
    if (!row.sampled)
        pairs.push(
            ['calls', figureNode(callsFigure(row))],
            ['mean', figureNode(meanFigure(row, scope))],
        );
    if (row.exclusive.waiting) pairs.push(['waiting', figureNode(waitingFigure(row, 'exclusive'))]);
    if (row.exclusive.preempted)
        pairs.push(['preempted', figureNode(waitingFigure(row, 'exclusive', 'preempted'))]);
    return facts('figures', pairs);
}

/**
 * @param {FunctionData} entry
 * @param {Row | undefined} row
 */
function summarySection(entry, row) {
    const place = [
        entry.isLibrary && 'library call',
        entry.file && `${entry.file}:${entry.line}`,
        entry.module,
    ];
    const isPruned = currentScope().lacking.has(entry.id),
        absence = isPruned
            ? 'Its paths in this range were pruned.'
            : 'It has no call or time in this range.';
    return detailSection(
        'summary',
        '',
        '',
        make('h2', '', entry.label),
        entry.signature ? make('p', 'signature', entry.signature) : '',
        make('p', 'hint place', entry.note ?? place.filter(Boolean).join(' · ')),
        row ? rowFigures(row) : make('p', 'hint', state.range && entry.row ? absence : ''),
    );
}

/** Says that a section does not follow the range. */
function wholeRunHint() {
    return state.range ? ' in the whole run' : '';
}

/** @param {FunctionData} entry */
function latencySection({latency}) {
    const hint = `raw time per call${wholeRunHint()}; red is past p99`;
    return latency
        ? detailSection('latency', 'Latency', hint, ...latencyChart(latency))
        : detailSection(
              'latency',
              'Latency',
              'no call has a duration: untimed, or not recorded whole',
          );
}

/**
 * @param {Timeline} timeline
 * @param {Call} call
 */
function slowCallLine(timeline, call) {
    const remarks = [
        isNotablyTracer(call.stall, call.duration) &&
            `the tracer stalled it for ${durationText(call.stall)}`,
        state.running && `it ran for ${durationText(call.running)}`,
        ...call.notes.map(pair => pair.join(' ')),
    ].filter(Boolean);
    const line = button(
        'neighbour',
        () => timeline.showCall(call),
        make('span', 'function', nameNode(timeline.threadName(call.thread))),
        make('span', 'time', callTimeText(call)),
        make('span', 'count', `at ${durationText(call.start)}`),
    );
    return make(
        'div',
        '',
        line,
        remarks.length ? make('p', 'hint remarks', remarks.join('; ')) : '',
    );
}

/**
 * @param {Timeline | null} timeline
 * @param {FunctionData} entry
 */
function slowestSection(timeline, {slowest, row}) {
    if (!timeline || !slowest || !row) return '';
    const {untimedCalls, lowerBound, inclusive} = rowAt(row),
        tracer = inclusive.raw - inclusive.net;
    const caveats = [
        isNotablyTracer(tracer, inclusive.raw) &&
            `The tracer took ${shareText(tracer, inclusive.raw)} of the time of all its calls.`,
        (untimedCalls || lowerBound) && 'Some calls were untimed, and may be missed here.',
        report.overview.hasSummary && 'The calls that have only totals cannot be seen here.',
    ].filter(Boolean);
    return detailSection(
        'slowest',
        'Slowest calls',
        `${state.running ? 'by running' : 'raw'} time${wholeRunHint()}; click to look inside`,
        ...readCalls(slowest[state.running ? 1 : 0]).map(call => slowCallLine(timeline, call)),
        caveats.length ? make('p', 'hint', caveats.join(' ')) : '',
    );
}

/**
 * @param {Timeline | null} timeline
 * @param {FunctionData} entry
 */
function callSection(timeline, entry) {
    const {call} = state;
    if (!timeline || call?.fn !== entry.id) return '';
    return detailSection(
        'call',
        'Selected call',
        timeline.threadName(call.thread),
        facts('pairs', callFacts(call)),
    );
}

/**
 * Makes a section of the whole run, unless there is nothing to list.
 * @param {string} id
 * @param {string} title
 * @param {string} hint
 * @param {(string | Node)[]} items
 */
function listSection(id, title, hint, items) {
    return items.length ? detailSection(id, title, hint + wholeRunHint(), ...items) : '';
}

/** @param {FunctionData} entry */
function changeSection(entry) {
    const changed = report.difference?.functions.rows.find(({fn}) => fn === entry.id);
    if (!changed) return '';
    return detailSection(
        'change',
        'Against the base',
        'in a typical run',
        facts('pairs', changeFacts(changed)),
    );
}

/** @param {Timeline | null} timeline */
function drawDetails(timeline) {
    const panel = find('#details'),
        entry = functionsById.get(state.selected);
    if (!entry) {
        const text = 'Select a function to see its callers, callees, latency and source.';
        panel.replaceChildren(make('p', 'empty', text));
        return;
    }
    const subject = currentScope().rows.find(({fn}) => fn === entry.id),
        hasCalls = !!entry.row && !entry.note && !report.overview.isSampled,
        isVerified = entry.source?.state === 'verified';
    panel.replaceChildren(
        summarySection(entry, subject?.row),
        callSection(timeline, entry),
        changeSection(entry),
        hasCalls ? latencySection(entry) : '',
        hasCalls ? slowestSection(timeline, entry) : '',
        listSection('lines', 'Hot lines', 'inclusive time', hotLineList(entry.id)),
        listSection('locks', 'Locks', 'its own waits', lockList(entry.id)),
        listSection('allocations', 'Allocations', 'its own', allocationList(entry.id)),
        subject ? detailSection('callers', 'Callers', ...neighbourList(subject, 'caller')) : '',
        subject ? detailSection('callees', 'Callees', ...neighbourList(subject, 'callee')) : '',
        entry.row && !entry.note
            ? detailSection(
                  'source',
                  'Source',
                  isVerified ? 'its checksum matches the build' : '',
                  ...sourceView(entry),
              )
            : '',
    );
}

/** @param {Timeline | null} timeline */
export function startDetails(timeline) {
    find('#details').tabIndex = -1;
    watch(['selected', 'call', 'raw', 'running', 'range'], () => drawDetails(timeline));
    watch(['selected'], () => find('#details').scrollTo(0, 0));
}
