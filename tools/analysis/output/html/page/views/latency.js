/* Draws the histogram of a function's durations, on a logarithmic axis. */
import {facts, make} from '../model/dom.js';
import {MARK, figureNode, markedFigure} from '../model/figure.js';
import {countText, durationText, shareText} from '../model/numbers.js';
import {hideTooltip, showTooltip} from './tooltip.js';

const LEAST_BARS = 16;

/**
 * Returns where the next bar begins. As in the page's data, each doubling has four bars.
 * @param {number} low
 */
function nextBar(low) {
    return low + Math.max(1, 2 ** (Math.floor(Math.log2(low) + 1e-12) - 2));
}

/** @param {LatencyData} latency */
export function latencyChart(latency) {
    /** @type {Map<number, number>} */
    const calls = new Map();
    for (let at = 0; at < latency.bars.length; at += 2)
        calls.set(latency.bars[at], latency.bars[at + 1]);
    const {p99, max} = latency.percentiles;
    const most = Math.max(...calls.values()),
        all = [...calls.values()].reduce((a, b) => a + b);

    const chart = make('div', 'histogram');
    let low = latency.bars[0];
    for (; low <= max || chart.children.length < LEAST_BARS; low = nextBar(low)) {
        const count = calls.get(low) ?? 0,
            bar = make('i', low > p99 ? 'tail' : '');
        const title = `${durationText(low)} to ${durationText(nextBar(low))}`;
        bar.style.height = count ? `${Math.max(3, 100 * Math.sqrt(count / most))}%` : '0';
        const column = make('span', '', bar);
        column.addEventListener('mousemove', event =>
            showTooltip(event, title, [
                ['calls', `${countText(count)} (${shareText(count, all)})`],
            ]),
        );
        chart.append(column);
    }
    chart.addEventListener('mouseleave', hideTooltip);
    chart.setAttribute('role', 'img');
    chart.setAttribute('aria-label', 'Histogram of durations');

    const first = latency.bars[0],
        middle = Math.sqrt(Math.max(1, first) * low);
    return [
        chart,
        make('div', 'scale', ...[first, middle, low].map(ns => make('span', '', durationText(ns)))),
        facts(
            'figures quantiles',
            Object.entries(latency.percentiles).map(([name, ns]) => {
                const marks = name === 'max' && latency.withoutDuration ? MARK.noDuration : 0;
                return [name, figureNode(markedFigure(durationText(ns), marks, ns))];
            }),
        ),
    ];
}
