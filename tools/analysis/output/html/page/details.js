/* Draws the panel with the details of the selected function. */
import {boundsOf, costMeter, costRank, timeOf} from './cost.js';
import {changeFacts} from './difference.js';
import {button, facts, find, make} from './dom.js';
import {callsInView} from './lane.js';
import {latencyChart} from './latency.js';
import {counted} from './numbers.js';
import {
    NO_FUNCTION,
    callsText,
    functionsById,
    labelOf,
    costShareText,
    costText,
    markedTime,
    meanText,
    report,
    timeText,
} from './report.js';
import {currentScope} from './scope.js';
import {sourceView} from './source.js';
import {choose, state, watch} from './state.js';

/** @typedef {import('./timeline.js').Timeline} Timeline */

const SHOWN_NEIGHBOURS = 5;
const SHOWN_CALLS = 3;

/**
 * @param {string} id
 * @param {string} title
 * @param {string} hint
 * @param {...(string | Node)} content
 */
function detailSection(id, title, hint, ...content) {
    const section = make('section', '', make('h3', '', title, make('small', '', hint)), ...content);
    section.id = id;
    return section;
}

/**
 * @param {number} fn
 * @param {Cost} cost
 * @param {number} whole
 */
function neighbourLine(fn, cost, whole) {
    const name = fn === NO_FUNCTION ? '(start of a thread)' : labelOf(fn);
    const line = button(
        'neighbour',
        () => {
            choose({selected: fn});
            find('#details').focus();
        },
        make('span', fn < 0 ? 'name stand-in' : 'name', name),
        costMeter(cost, whole),
        make('span', 'time', cost.raw || boundsOf(cost).high ? costText(cost) : '–'),
        make('span', 'count', callsText(cost.calls)),
    );
    line.title = name;
    line.disabled = fn < 0;
    return line;
}

/**
 * @param {'caller' | 'callee'} side
 * @param {FunctionRow} row
 */
function neighbours(side, row) {
    const costOf = (/** @type {Edge} */ edge) =>
        side === 'caller' ? edge.asCaller : edge.asCallee;
    const edges = currentScope()
        .edges.filter(edge => edge[side === 'caller' ? 'callee' : 'caller'] === row.fn)
        .sort((a, b) => costRank(costOf(b)) - costRank(costOf(a)));
    const lineOf = (/** @type {Edge} */ edge) =>
        neighbourLine(edge[side], costOf(edge), timeOf(row.inclusive));
    const list = make('div', '', ...edges.slice(0, SHOWN_NEIGHBOURS).map(lineOf));
    if (edges.length > SHOWN_NEIGHBOURS) {
        const more = button(
            'more',
            () => {
                more.remove();
                edges.slice(SHOWN_NEIGHBOURS).forEach(edge => list.append(lineOf(edge)));
                /** @type {HTMLElement} */ (list.children[SHOWN_NEIGHBOURS]).focus();
            },
            `${edges.length - SHOWN_NEIGHBOURS} more`,
        );
        list.append(more);
    }
    const unexplained = edges.reduce(
        (calls, edge) => calls - edge.asCaller.calls,
        row.exclusive.calls,
    );
    if (side === 'caller' && unexplained > 0)
        list.append(
            make(
                'p',
                'hint',
                `${counted(unexplained, 'call')} came from pruned or folded callers.`,
            ),
        );
    if (side === 'callee' && report.prunedEdges && !state.range)
        list.append(
            make(
                'p',
                'hint',
                `Light ones may be among the ${counted(report.prunedEdges, 'pruned pair')}.`,
            ),
        );
    return detailSection(
        `${side}s`,
        side === 'caller' ? 'Callers' : 'Callees',
        edges.length ? 'time and calls' : 'none',
        list,
    );
}

/** @param {FunctionRow} row */
function rowFigures(row) {
    const {total} = currentScope();
    return facts('figures', [
        [
            `exclusive ${costShareText(row.exclusive, total, row.marks)}`,
            markedTime(row, 'exclusive'),
        ],
        [
            `inclusive ${costShareText(row.inclusive, total, row.marks)}`,
            markedTime(row, 'inclusive'),
        ],
        ['calls', callsText(row.exclusive.calls, row.marks)],
        ['mean', meanText(row)],
    ]);
}

/** @param {FunctionData} entry */
function latencySection({latency}) {
    const hint = `raw time per call${state.range ? ' in the whole run' : ''}; red is past p99`;
    return latency
        ? detailSection('latency', 'Latency', hint, ...latencyChart(latency))
        : detailSection('latency', 'Latency', 'no whole call was timed');
}

/**
 * @param {Timeline} timeline
 * @param {FunctionData} entry
 */
function slowestSection(timeline, entry) {
    const {lanes} = timeline.data;
    const slowest = lanes
        .flatMap(lane =>
            callsInView(lane, {from: 0, to: Infinity})
                .filter(call => call.fn === entry.id)
                .map(call => ({lane, call})),
        )
        .sort((a, b) => b.call.inclusive - a.call.inclusive)
        .slice(0, SHOWN_CALLS);
    if (!slowest.length) return '';
    const lines = slowest.map(({lane, call}) =>
        button(
            'neighbour',
            () => timeline.showCall(lane, call),
            make('span', 'name', lane.name ?? ''),
            make('span', 'time', (call.isCut ? '>' : '') + timeText(call.inclusive)),
            make('span', 'count', `at ${timeText(call.start)}`),
        ),
    );
    const isPartial = report.overview.hasSummary || lanes.some(lane => lane.name === null);
    const among = isPartial ? 'of those on the timeline; ' : '';
    return detailSection('slowest', 'Slowest calls', `${among}click to look inside`, ...lines);
}

/** @param {Timeline | null} timeline */
function drawDetails(timeline) {
    const panel = find('#details'),
        entry = functionsById.get(state.selected);
    if (!entry) {
        panel.replaceChildren(
            make(
                'p',
                'empty',
                'Select a function to see its callers, callees, latency and source.',
            ),
        );
        return;
    }
    const row = currentScope().rows.find(({fn}) => fn === entry.id);
    const changed = report.difference?.functions.rows.find(({fn}) => fn === entry.id);
    const place = [entry.file && `${entry.file}:${entry.line}`, entry.module]
        .filter(Boolean)
        .join(' · ');
    panel.replaceChildren(
        make(
            'section',
            '',
            make('h2', '', entry.label),
            entry.signature ? make('p', 'signature', entry.signature) : '',
            make('p', 'hint place', place),
            row
                ? rowFigures(row)
                : make('p', 'hint', state.range ? 'It is on no kept path in this range.' : ''),
        ),
        changed
            ? detailSection(
                  'change',
                  'Against the base',
                  'in a typical run',
                  facts('pairs', changeFacts(changed)),
              )
            : '',
        latencySection(entry),
        timeline ? slowestSection(timeline, entry) : '',
        ...(row ? [neighbours('caller', row), neighbours('callee', row)] : []),
        detailSection(
            'source',
            'Source',
            entry.source?.state === 'verified' ? 'its checksum matches the build' : '',
            ...sourceView(entry),
        ),
    );
}

/** @param {Timeline | null} timeline */
export function startDetails(timeline) {
    find('#details').tabIndex = -1;
    watch(['selected', 'raw', 'running', 'range'], () => drawDetails(timeline));
    watch(['selected'], () => find('#details').scrollTo(0, 0));
}
