/* Draws the timeline. The range that the user selects here narrows all other views. */
import {callFacts, isSameCall} from '../model/calls.js';
import {button, clamp, find, make, onKeys, onWidth} from '../model/dom.js';
import {figureNode, timeFigure} from '../model/figure.js';
import {optionsText} from './header.js';
import {MAX_CALL_ROWS, callAt, drawLane} from './lane.js';
import {nameNode} from './names.js';
import {counted, durationText, momentText} from '../model/numbers.js';
import {labelOf, report} from '../model/report.js';
import {currentScope, prunedShareText, wholeRunScope} from '../model/scope.js';
import {choose, state, watch} from '../model/state.js';
import {hideTooltip, showTooltip} from './tooltip.js';
import {ACTIVITY_NUMBERS, activityOf, makeTracks, visibleTracks} from '../model/tracks.js';

const LEAST_DRAG_PIXELS = 4,
    KEY_STEPS = 20;

export class Timeline {
    /** @param {TimelineData} data */
    constructor(data) {
        this.data = data;
        /**
         * The steps in sight.
         * @type {Steps}
         */
        this.view = [0, data.steps.length];
        this.tracks = makeTracks(data);
        /**
         * The tracks that are drawn.
         * @type {Track[]}
         */
        this.drawn = [];
        this.band = make('div', 'band');
        this.dragged = false;
        this.isTooDeep = false;

        find('#range-zoom').addEventListener('click', () => this.zoom(state.range));
        find('#range-clear').addEventListener('click', () => this.clear());
        find('#tracks').addEventListener('pointerdown', event => this.drag(event));
        find('#tracks').addEventListener('mouseleave', hideTooltip);
        onKeys(find('#tracks'), {
            ArrowLeft: event => this.nudge(event, -1),
            ArrowRight: event => this.nudge(event, 1),
            Enter: () => this.zoom(state.range),
            '+': () => this.scale(1 / 2),
            '-': () => this.scale(2),
            Escape: () => this.clear(),
        });
        onWidth(find('#axis'), () => this.draw());
        watch(['dark', 'raw'], () => this.draw());
        watch(['selected', 'call', 'search'], () => this.showsCalls() && this.draw());
        watch(['range', 'raw', 'running'], () => this.showRange(state.range));
    }

    showsCalls() {
        return this.drawn.some(track => track.isOpen && track.calls.length);
    }

    /** @param {number} thread */
    threadName(thread) {
        return this.tracks.byThread.get(thread)?.name ?? '(a pruned thread)';
    }

    /** @param {number} step */
    startOf(step) {
        return this.data.from + step * this.data.step;
    }

    /** @param {number} step */
    momentOf(step) {
        return momentText(this.startOf(step), this.data.step, this.startOf(this.data.steps.length));
    }

    /**
     * Returns the step under the pointer, with a fraction for the position within it.
     * @param {MouseEvent} event
     */
    stepAt(event) {
        const {left, width} = find('#axis').getBoundingClientRect(),
            [first, end] = this.view;
        return first + clamp((event.clientX - left) / width, 0, 1) * (end - first);
    }

    /**
     * Returns the range of whole steps that covers both positions.
     * @param {number} a
     * @param {number} b
     * @returns {Steps}
     */
    snap(a, b) {
        const count = this.data.steps.length,
            first = clamp(Math.floor(Math.min(a, b)), 0, count - 1);
        return [first, clamp(Math.ceil(Math.max(a, b)), first + 1, count)];
    }

    /**
     * All steps together are the whole run, of which the page knows more than its steps tell.
     * @param {Steps} range
     */
    select(range) {
        const isAll = range[1] - range[0] === this.data.steps.length && !report.overview.hasSummary;
        choose({range: isAll ? null : range});
        this.placeBand(state.range);
    }

    /** @param {PointerEvent} down */
    drag(down) {
        this.dragged = false;
        if (down.button || !(/** @type {Element} */ (down.target).closest('canvas, #axis'))) return;
        const start = this.stepAt(down),
            ended = new AbortController(),
            {signal} = ended;
        addEventListener(
            'pointermove',
            event => {
                this.dragged ||= Math.abs(event.clientX - down.clientX) >= LEAST_DRAG_PIXELS;
                if (this.dragged) this.placeBand(this.snap(start, this.stepAt(event)));
            },
            {signal},
        );
        addEventListener(
            'pointerup',
            event => {
                ended.abort();
                if (this.dragged) this.select(this.snap(start, this.stepAt(event)));
            },
            {signal},
        );
        addEventListener(
            'pointercancel',
            () => {
                ended.abort();
                this.placeBand(state.range);
            },
            {signal},
        );
    }

    /**
     * Moves the range, or its end. The view pans along when the range reaches its edge.
     * @param {KeyboardEvent} event
     * @param {number} sign
     */
    nudge(event, sign) {
        const [least, most] = this.view,
            count = this.data.steps.length,
            stride = event.altKey ? 1 : Math.ceil((most - least) / KEY_STEPS);
        const [first, end] = state.range ?? [least, least + stride],
            distance = state.range ? sign * stride : 0,
            moved = clamp(distance, -first, count - end);
        /** @type {Steps} */
        const range = event.shiftKey
            ? [first, clamp(end + distance, first + 1, count)]
            : [first + moved, end + moved];
        const edge = sign > 0 || event.shiftKey ? range[1] : range[0],
            pan = edge - clamp(edge, least, most);
        this.select(range);
        if (pan) this.zoom(this.viewFrom(least + pan, most - least));
    }

    /**
     * Returns a view of so many steps that lies within the run.
     * @param {number} first
     * @param {number} length
     * @returns {Steps}
     */
    viewFrom(first, length) {
        const count = this.data.steps.length,
            steps = clamp(Math.round(length), 1, count),
            start = clamp(Math.round(first), 0, count - steps);
        return [start, start + steps];
    }

    /**
     * Zooms around the middle of the range.
     * @param {number} factor
     */
    scale(factor) {
        const [first, end] = state.range ?? this.view,
            length = factor * (this.view[1] - this.view[0]);
        this.zoom(this.viewFrom((first + end - length) / 2, length));
    }

    /** @param {Steps | null} view */
    zoom(view) {
        this.view = view ?? this.view;
        this.draw();
        find('#tracks').focus();
    }

    /** @param {Call} call */
    rangeOf({start, end}) {
        const {from, step} = this.data;
        return this.snap((start - from) / step, (end - from) / step);
    }

    /**
     * Selects a call as the range, and zooms so that its neighbours are visible too.
     * @param {Call} call
     */
    showCall(call) {
        const range = this.rangeOf(call),
            margin = 2 * (range[1] - range[0]),
            track = this.tracks.byThread.get(call.thread);
        for (const other of this.tracks.byThread.values()) other.isOpen = other === track;
        if (track && !track.calls.some(drawn => isSameCall(drawn, call))) track.calls.push(call);
        choose({call});
        this.select(range);
        this.zoom(this.snap(range[0] - margin, range[1] + margin));
        if (track)
            find('#lanes').children[this.drawn.indexOf(track)].scrollIntoView({block: 'nearest'});
    }

    clear() {
        choose({range: null});
        this.zoom([0, this.data.steps.length]);
    }

    /** @param {State['range']} range */
    placeBand(range) {
        const [least, most] = this.view,
            hint = 'Drag across it to narrow the views below.';
        const fraction = (/** @type {number} */ step) =>
            String(clamp((step - least) / (most - least), 0, 1));
        this.band.hidden = !range;
        this.band.style.setProperty('--from', fraction(range?.[0] ?? 0));
        this.band.style.setProperty('--to', fraction(range?.[1] ?? 0));
        find('#range-text').classList.toggle('chosen', !!range);
        find('#range-text').textContent = !range
            ? hint
            : `${this.momentOf(range[0])} to ${this.momentOf(range[1])} ` +
              `(${durationText((range[1] - range[0]) * this.data.step)})`;
    }

    /**
     * Returns the options with which the command line gives the figures of a range.
     * @param {Steps} range
     */
    optionsOf(range) {
        const {narrowing, hasWindow, outside, from, to} = report.overview;
        const [first, end] = range.map(step => {
            const ns = hasWindow ? clamp(this.startOf(step), from, to) : this.startOf(step);
            return ns % this.data.step
                ? `${ns}ns`
                : momentText(ns, this.data.step, to).replace(' ', '').replace('µ', 'u');
        });
        return optionsText([
            ...narrowing,
            ['--from', first, '--to', end],
            outside ? ['--exclude', outside] : [],
        ]);
    }

    /** @param {Steps} range */
    rangeNote(range) {
        const scope = currentScope(),
            {hasSummary, outside} = report.overview;
        return [
            `Ranges snap to ${durationText(this.data.step)}. Calls count where they start. `,
            outside ? 'Time outside traced functions has no moment, and is left out. ' : '',
            scope.pruned
                ? `${prunedShareText()} of the time is on pruned paths, ` +
                  'and not with its functions. '
                : '',
            ...(hasSummary
                ? []
                : ['On the command line: ', make('code', '', this.optionsOf(range))]),
        ];
    }

    /** @param {State['range']} range */
    showRange(range) {
        const {shortestCall, prunedLanes, steps} = this.data,
            showsCalls = this.showsCalls(),
            isZoomed = this.view[1] - this.view[0] < steps.length;
        this.placeBand(range);
        find('#range-zoom').hidden = !range || String(range) === String(this.view);
        find('#range-clear').hidden = !range && !isZoomed;
        find('#range-note').replaceChildren(
            showsCalls && shortestCall
                ? `Calls under ${durationText(shortestCall)} are not drawn. `
                : '',
            this.isTooDeep ? `Only ${MAX_CALL_ROWS} levels are drawn. ` : '',
            prunedLanes ? `The page has no room for ${counted(prunedLanes, 'light thread')}. ` : '',
            this.drawn.some(track => track.lanes.some(lane => lane.isCoarse))
                ? 'Some rows are averaged over several steps. '
                : '',
            showsCalls && !range ? 'Double-click a call to make it the range. ' : '',
            report.overview.hasSummary
                ? 'Part of the trace has totals only, and is not on the timeline. '
                : '',
            ...(range ? this.rangeNote(range) : []),
        );
        find('#range-note').hidden = !find('#range-note').textContent;
    }

    /** @param {Track} track */
    trackButton(track) {
        const running = timeFigure(track.row, 'inclusive', wholeRunScope(), {
            ...state,
            running: true,
        });
        const open = () => {
            track.isOpen = !track.isOpen;
            this.draw();
            find('#lanes').querySelectorAll('button')[this.drawn.indexOf(track)]?.focus();
        };
        const toggle = button(
            'lane-name',
            open,
            make('span', 'handle'),
            nameNode(track.name),
            make('small', '', figureNode(running)),
        );
        find('.figure', toggle).title =
            `running time in the whole run: ${find('.figure', toggle).title}`;
        toggle.disabled = !track.threads && !track.calls.length;
        toggle.setAttribute('aria-expanded', String(!!track.isOpen));
        return toggle;
    }

    /**
     * @param {Track} track
     * @param {number} step
     * @returns {Facts}
     */
    activityFacts(track, step) {
        const percents = activityOf(track, this.data.steps.length).slice(step * ACTIVITY_NUMBERS);
        const write = (/** @type {number} */ percent) =>
            track.lanes.length > 1
                ? `${(percent / 100).toFixed(1)} threads`
                : `${Math.min(100, percent)}%`;
        /** @type {Facts} */
        const pairs = ['running', 'waiting', 'tracer', 'not recorded'].map((term, i) => [
            term,
            write(percents[i]),
        ]);
        return [['at', this.momentOf(step)], ...pairs.filter((_, i) => i < 2 || percents[i])];
    }

    /**
     * @param {Track} track
     * @param {number} width
     */
    trackCanvas(track, width) {
        const view = {from: this.startOf(this.view[0]), to: this.startOf(this.view[1])},
            calls = track.isOpen
                ? track.calls.filter(call => call.start < view.to && call.end > view.from)
                : [],
            canvas = make('canvas', '');
        this.isTooDeep ||= calls.some(call => call.depth >= MAX_CALL_ROWS);
        drawLane(canvas, this.data, track, calls, view, width);
        const under = (/** @type {MouseEvent} */ event) =>
            callAt(
                calls,
                this.startOf(this.stepAt(event)),
                (2 * (view.to - view.from)) / width,
                event.offsetY,
            );
        canvas.addEventListener('mousemove', event => {
            const call = under(event),
                [step] = this.snap(this.stepAt(event), Infinity);
            if (call) showTooltip(event, labelOf(call.fn), callFacts(call));
            else showTooltip(event, track.name, this.activityFacts(track, step));
        });
        canvas.addEventListener('click', event => {
            const call = under(event);
            if (call && !this.dragged && event.detail === 1) choose({selected: call.fn, call});
            if (call && event.detail === 2) this.select(this.rangeOf(call));
        });
        return canvas;
    }

    draw() {
        const axis = find('#axis'),
            width = axis.clientWidth,
            [from, to] = this.view.map(step => this.startOf(step));
        const ticks = d3.ticks(from, to, Math.max(2, width / 130));
        axis.replaceChildren(
            ...ticks
                .filter(ns => ((to - ns) / (to - from)) * width > 50)
                .map(ns => {
                    const tick = make('span', '', momentText(ns, (ticks[1] ?? to) - ticks[0], to));
                    tick.style.left = `${(100 * (ns - from)) / (to - from)}%`;
                    return tick;
                }),
        );
        const visible = visibleTracks(this.tracks.top);
        this.drawn = visible.map(({track}) => track);
        this.isTooDeep = false;
        find('#lanes').replaceChildren(
            ...visible.map(({track, isInner}) =>
                make(
                    'div',
                    isInner ? 'lane unfolded' : 'lane',
                    this.trackButton(track),
                    this.trackCanvas(track, width),
                ),
            ),
            make('div', 'shade', this.band),
        );
        find('#tracks').classList.toggle(
            'opened',
            this.drawn.some(track => track.isOpen),
        );
        this.showRange(state.range);
    }
}

export function startTimeline() {
    if (report.timeline) return new Timeline(report.timeline);
    find('#range-text').textContent = `${report.noTimeline}, so there is no timeline.`;
    for (const part of ['#tracks', '#timeline-tools', '#range-note']) find(part).hidden = true;
    return null;
}
