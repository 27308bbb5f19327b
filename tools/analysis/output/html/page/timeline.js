/* Draws the timeline, which has a row for each busy thread and one folded row for the waiting ones.
 * The range that the user selects here narrows all other views. */
import {addCost, costAt, noCost, withoutWaiting} from './cost.js';
import {button, clamp, find, make, onKeys, onWidth} from './dom.js';
import {MAX_CALL_ROWS, callAt, callsInView, drawLane} from './lane.js';
import {counted, durationText, momentText, shareText} from './numbers.js';
import {costText, labelOf, report} from './report.js';
import {currentScope, wholeRunScope} from './scope.js';
import {choose, state, watch} from './state.js';
import {hideTooltip, showTooltip} from './tooltip.js';

const LEAST_DRAG_PIXELS = 4,
    KEY_STEPS = 20;

/**
 * Merges several lanes into one row.
 * @param {LaneData[]} lanes
 * @returns {LaneData}
 */
function foldLanes(lanes) {
    const cost = noCost(),
        sum = (/** @type {(lane: LaneData) => number} */ of) =>
            lanes.reduce((all, lane) => all + of(lane), 0);
    lanes.forEach(lane => addCost(cost, costAt(lane.cost)));
    const threads = sum(lane => lane.threads);
    return {
        name: counted(threads, 'waiting thread'),
        threads,
        isWaiting: true,
        cost: [
            cost.calls,
            cost.raw,
            cost.net,
            cost.waiting,
            cost.preempted,
            cost.below,
            cost.above,
            cost.aboveWaiting,
        ],
        activity: lanes[0].activity.map((_, at) => sum(lane => lane.activity[at])),
        calls: [],
    };
}

export class Timeline {
    /** @param {TimelineData} data */
    constructor(data) {
        this.data = data;
        /**
         * The buckets in sight.
         * @type {[number, number]}
         */
        this.view = [0, data.buckets.length];
        /**
         * The lanes that show their calls. The folded row is in this set while it shows its lanes.
         * @type {Set<LaneData>}
         */
        this.opened = new Set();
        this.waiting = data.lanes.filter(lane => lane.isWaiting);
        this.fold = this.waiting.length ? foldLanes(this.waiting) : null;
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
            Escape: () => this.clear(),
        });
        onWidth(find('#axis'), () => this.draw());
        watch(['dark', 'raw'], () => this.draw());
        watch(['selected', 'search'], () => this.opened.size && this.draw());
        watch(['range', 'raw'], () => this.showRange(state.range));
    }

    /** @param {number} bucket */
    startOf(bucket) {
        return this.data.from + bucket * this.data.step;
    }

    /** @param {number} bucket */
    momentOf(bucket) {
        return momentText(
            this.startOf(bucket),
            this.data.step,
            this.startOf(this.data.buckets.length),
        );
    }

    /**
     * Returns the bucket under the pointer, with a fraction for the position within it.
     * @param {MouseEvent} event
     */
    bucketAt(event) {
        const {left, width} = find('#axis').getBoundingClientRect(),
            [first, end] = this.view;
        return first + clamp((event.clientX - left) / width, 0, 1) * (end - first);
    }

    /**
     * Returns the range of whole buckets that covers both positions.
     * @param {number} a
     * @param {number} b
     * @returns {[number, number]}
     */
    snap(a, b) {
        const count = this.data.buckets.length,
            first = clamp(Math.floor(Math.min(a, b)), 0, count - 1);
        return [first, clamp(Math.ceil(Math.max(a, b)), first + 1, count)];
    }

    /** @param {PointerEvent} down */
    drag(down) {
        this.dragged = false;
        if (down.button || !(/** @type {Element} */ (down.target).closest('canvas, #axis'))) return;
        const start = this.bucketAt(down),
            ended = new AbortController(),
            {signal} = ended;
        addEventListener(
            'pointermove',
            event => {
                this.dragged ||= Math.abs(event.clientX - down.clientX) >= LEAST_DRAG_PIXELS;
                if (this.dragged) this.placeBand(this.snap(start, this.bucketAt(event)));
            },
            {signal},
        );
        addEventListener(
            'pointerup',
            event => {
                ended.abort();
                if (this.dragged) choose({range: this.snap(start, this.bucketAt(event))});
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
     * @param {KeyboardEvent} event
     * @param {number} sign
     */
    nudge(event, sign) {
        const [least, most] = this.view,
            stride = event.altKey ? 1 : Math.ceil((most - least) / KEY_STEPS);
        const [first, end] = state.range ?? [least, least + stride],
            step = state.range ? sign * stride : 0;
        const moved = clamp(step, least - first, most - end);
        choose({
            range: event.shiftKey
                ? [first, clamp(end + step, first + 1, most)]
                : [first + moved, end + moved],
        });
    }

    /** @param {[number, number] | null} view */
    zoom(view) {
        this.view = view ?? this.view;
        this.draw();
        find('#tracks').focus();
    }

    /** @param {DrawnCall} call */
    rangeOf({start, duration}) {
        const {from, step} = this.data;
        return this.snap((start - from) / step, (start + duration - from) / step);
    }

    /**
     * Selects a call as the range, and zooms so that its neighbours are visible too.
     * @param {LaneData} lane
     * @param {DrawnCall} call
     */
    showCall(lane, call) {
        const range = this.rangeOf(call),
            margin = 2 * (range[1] - range[0]);
        this.opened = new Set(lane.isWaiting && this.fold ? [this.fold, lane] : [lane]);
        choose({range});
        this.zoom(this.snap(range[0] - margin, range[1] + margin));
        [...find('#lanes').querySelectorAll('[aria-expanded=true]')]
            .at(-1)
            ?.parentElement?.scrollIntoView({block: 'nearest'});
    }

    clear() {
        choose({range: null});
        this.zoom([0, this.data.buckets.length]);
    }

    /** @param {State['range']} range */
    placeBand(range) {
        const [least, most] = this.view,
            hint = 'Drag across it to narrow the views below.';
        const fraction = (/** @type {number} */ bucket) =>
            String(clamp((bucket - least) / (most - least), 0, 1));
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
     * Returns a note on which figures of the range are exact, and which are estimates.
     * @param {[number, number]} range
     */
    rangeNote(range) {
        const {step, misplaced, hasFibers} = this.data,
            {pruned, total} = currentScope();
        const whole = wholeRunScope().total.raw;
        const isExact = !hasFibers && misplaced <= whole / 1000;
        const [from, to] = range.map(bucket =>
            this.momentOf(bucket).replace(' ', '').replace('µ', 'u'),
        );
        return [
            `Ranges snap to ${durationText(step)}. Calls count where they start`,
            report.functions.some(entry => entry.totals?.untimed)
                ? ', and untimed ones are left out. '
                : '. ',
            isExact ? 'Raw times are exact; net times are estimates. ' : 'Times are estimates. ',
            hasFibers ? 'A call on a fiber is spread evenly from its start to its end. ' : '',
            misplaced > whole / 1000
                ? `${shareText(misplaced, whole)} of the run's time has no exact moment. `
                : '',
            pruned.raw
                ? `${shareText(pruned.raw, total.raw)} of the raw time is on pruned paths, ` +
                  'and not with its functions. '
                : '',
            ...(report.overview.hasSummary
                ? []
                : ['For all paths: ', make('code', '', `--from ${from} --to ${to}`)]),
        ];
    }

    /** @param {State['range']} range */
    showRange(range) {
        const {shortestCall} = this.data,
            showsCalls = [...this.opened].some(lane => lane.calls.length);
        this.placeBand(range);
        find('#range-zoom').hidden = !range || String(range) === String(this.view);
        find('#range-clear').hidden = !range;
        find('#range-note').replaceChildren(
            showsCalls && shortestCall
                ? `Calls under ${durationText(shortestCall)} are not drawn. `
                : '',
            this.isTooDeep ? `Only ${MAX_CALL_ROWS} levels are drawn. ` : '',
            showsCalls && !range ? 'Double-click a call to make it the range. ' : '',
            report.overview.hasSummary
                ? 'Part of the trace has totals only, and is not on the timeline. '
                : '',
            ...(range ? this.rangeNote(range) : []),
        );
        find('#range-note').hidden = !find('#range-note').textContent;
    }

    /**
     * @param {LaneData} lane
     * @param {number} width
     */
    laneRow(lane, width) {
        const name = lane.name ?? counted(lane.threads, 'more thread'),
            isOpen = this.opened.has(lane);
        const view = {from: this.startOf(this.view[0]), to: this.startOf(this.view[1])};
        const calls = isOpen ? callsInView(lane, view) : [],
            canvas = make('canvas', '');
        const toggle = button(
            'lane-name',
            () => {
                const position = [...find('#lanes').querySelectorAll('button')].indexOf(toggle);
                if (!this.opened.delete(lane)) this.opened.add(lane);
                this.draw();
                find('#lanes').querySelectorAll('button')[position].focus();
            },
            make('span', 'handle'),
            make('span', 'name', name),
            make('small', '', costText(withoutWaiting(costAt(lane.cost)))),
        );
        toggle.title = `${name}, and the running time`;
        toggle.disabled = lane !== this.fold && !lane.calls.length;
        toggle.setAttribute('aria-expanded', String(isOpen));
        this.isTooDeep ||= calls.some(call => call.depth >= MAX_CALL_ROWS);
        drawLane(canvas, this.data, lane, calls, view, width);

        const under = (/** @type {MouseEvent} */ event) =>
            callAt(
                calls,
                this.startOf(this.bucketAt(event)),
                (2 * (view.to - view.from)) / width,
                event.offsetY,
            );
        canvas.addEventListener('mousemove', event => {
            const call = under(event),
                [bucket] = this.snap(this.bucketAt(event), Infinity);
            const [running, waiting, gap] = lane.activity
                .slice(3 * bucket, 3 * bucket + 3)
                .map(percent =>
                    lane.threads > 1
                        ? `${(percent / 100).toFixed(1)} threads`
                        : `${Math.min(100, percent)}%`,
                );
            if (call) {
                showTooltip(event, labelOf(call.fn), [
                    ['raw time', (call.isCut ? 'at least ' : '') + durationText(call.duration)],
                    ['from', momentText(call.start, this.data.step / 100, view.to)],
                ]);
            } else {
                showTooltip(event, name, [
                    ['at', this.momentOf(bucket)],
                    ['running', running],
                    ['waiting', waiting],
                    ...(lane.activity[3 * bucket + 2] ? [['not recorded', gap]] : []),
                ]);
            }
        });
        canvas.addEventListener('click', event => {
            const call = under(event);
            if (call && !this.dragged && event.detail === 1) choose({selected: call.fn});
            if (call && event.detail === 2) choose({range: this.rangeOf(call)});
        });
        return make(
            'div',
            lane.isWaiting && lane !== this.fold ? 'lane unfolded' : 'lane',
            toggle,
            canvas,
        );
    }

    draw() {
        const axis = find('#axis'),
            width = axis.clientWidth,
            [from, to] = this.view.map(bucket => this.startOf(bucket));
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
        const {fold} = this,
            lanes = this.data.lanes.filter(lane => !lane.isWaiting);
        this.isTooDeep = false;
        if (fold) lanes.push(fold, ...(this.opened.has(fold) ? this.waiting : []));
        find('#lanes').replaceChildren(
            ...lanes.map(lane => this.laneRow(lane, width)),
            make('div', 'shade', this.band),
        );
        find('#tracks').classList.toggle('opened', this.opened.size > 0);
        this.showRange(state.range);
    }
}

export function startTimeline() {
    if (report.timeline) return new Timeline(report.timeline);
    find('#range-text').textContent = `${report.noTimeline}, so there is no timeline.`;
    for (const part of ['#tracks', '#timeline-tools', '#range-note']) find(part).hidden = true;
    return null;
}
