/* Draws the flame graph with the library d3-flame-graph. The library gets only the frames that are
 * wide enough to see at the current zoom, so the size of the tree does not matter. */
import {changeColor, frameColor} from './colors.js';
import {boundsOf, isWide, timeOf, waitingOf} from './cost.js';
import {changeFacts, changedWidth, differenceTree, relativeText, strengthOf} from './difference.js';
import {clamp, find, make, onKeys, onWidth} from './dom.js';
import {childrenOf, counterpart, pathTo, walkFrames} from './frames.js';
import {counted, shareText} from './numbers.js';
import {
    PRUNED,
    callsText,
    costShareText,
    costText,
    markedTime,
    report,
    timeText,
} from './report.js';
import {currentScope, currentTree} from './scope.js';
import {choose, searchTest, state, watch} from './state.js';
import {hideTooltip, showTooltip} from './tooltip.js';

const FLAME_ROW_PIXELS = 19,
    LEAST_BOX_PIXELS = 3,
    LEAST_LABEL_PIXELS = 26;
const MAX_BOXES = 4000,
    MAX_FLAME_ROWS = 250,
    SHOWN_ANCESTORS = 3;

/** @type {Frame | null} */
let zoomed = null;
/**
 * After a click on a box that stands for narrow frames, these children of the zoomed frame fill the
 * width.
 * @type {Frame[] | undefined}
 */
let zoomedOthers;
/** @type {Box[]} */
let boxes = [];
/**
 * The box that the keyboard is on.
 * @type {Box | undefined}
 */
let cursorBox;

function flameRoot() {
    const {difference} = report;
    return state.direction === 'difference' && difference
        ? differenceTree(difference)
        : currentTree();
}

/** @param {Frame} frame */
function widthOf(frame) {
    return frame.changed ? changedWidth(frame) : timeOf(frame.inclusive);
}

/**
 * @param {Box | null} parent
 * @param {Frame | null} frame
 * @param {string} name
 * @param {number} value
 */
function addBox(parent, frame, name, value) {
    /** @type {Box} */
    const box = {name, value, frame, parent, children: []};
    parent?.children.push(box);
    boxes.push(box);
    return box;
}

/**
 * Adds the boxes from the root down to the zoomed frame, and returns the last of them.
 * @param {Frame} top
 * @param {number} whole
 */
function addAncestors(top, whole) {
    const path = pathTo(top);
    const hidden = path.length > SHOWN_ANCESTORS + 2 ? path.length - SHOWN_ANCESTORS - 1 : 0;
    let last = addBox(null, flameRoot(), flameRoot().label, whole);
    if (hidden) last = addBox(last, path[hidden - 1], `… ${counted(hidden, 'level')} …`, whole);
    for (const frame of path.slice(hidden)) last = addBox(last, frame, frame.label, whole);
    return last;
}

/** @param {Frame[]} frames */
function widthOfAll(frames) {
    return frames.reduce((sum, frame) => sum + widthOf(frame), 0);
}

/**
 * @param {Box} box
 * @param {Frame[]} children the widest first
 * @param {number} least width for a box of its own
 * @param {string} noun for the others
 */
function addChildren(box, children, least, noun) {
    const wide = children.filter(child => widthOf(child) >= least);
    const others = children.slice(wide.length).filter(widthOf);
    for (const child of wide) addBox(box, child, child.label, widthOf(child));
    if (others.length)
        addBox(box, null, counted(others.length, noun), widthOfAll(others)).others = others;
}

/**
 * Makes the boxes row by row, so that the deepest ones are left out if there are too many.
 * @param {Frame} top
 * @param {number} pixels
 */
function makeBoxes(top, pixels) {
    const whole = zoomedOthers ? widthOfAll(zoomedOthers) : widthOf(top);
    const least = (whole * LEAST_BOX_PIXELS) / pixels;
    boxes = [];
    const last = addAncestors(top, whole);
    for (let at = boxes.length - 1; at < boxes.length; at++) {
        const box = boxes[at];
        if (!box.frame) continue;
        const children = (box === last && zoomedOthers) || childrenOf(box.frame, widthOf);
        if (widthOfAll(children) < whole / pixels) continue;
        if (boxes.length < MAX_BOXES && box.frame.depth < top.depth + MAX_FLAME_ROWS)
            addChildren(box, children, least, 'narrow frame');
        else addChildren(box, children, Infinity, 'deeper frame');
    }
    return last;
}

/** @param {Box} box */
function boxFacts({frame, value}) {
    const root = flameRoot();
    if (!frame) return [['time', `${timeText(value)} (${shareText(value, widthOf(root))})`]];
    if (frame.changed) return changeFacts(frame.changed);
    const withShare = (/** @type {'exclusive' | 'inclusive'} */ which) =>
        `${markedTime(frame, which)} (${costShareText(frame[which], root.inclusive, frame.marks)})`;
    const pairs = [[state.direction === 'up' ? 'time' : 'inclusive', withShare('inclusive')]];
    if (state.direction !== 'up' && frame.fn >= 0)
        pairs.push(['exclusive', withShare('exclusive')]);
    if (waitingOf(frame.inclusive)) pairs.push(['waiting', timeText(frame.inclusive.waiting)]);
    if (waitingOf(frame.inclusive) && frame.inclusive.preempted)
        pairs.push(['of it preempted', timeText(frame.inclusive.preempted)]);
    return [...pairs, ['calls', callsText(frame.inclusive.calls, frame.marks)]];
}

/**
 * @param {Box} box
 * @param {SVGGElement} element
 */
function finishBox(box, element) {
    const {frame} = box,
        pixels = Number(element.getAttribute('width'));
    const rect = find('rect', element),
        label = find('div', element);
    box.element = element;
    rect.setAttribute('width', String(pixels));
    if (!frame || frame.fn === PRUNED || (!frame.parent && !frame.changed))
        element.classList.add('plain');
    else if (frame.changed)
        rect.style.setProperty('--color', changeColor(strengthOf(frame.changed.inclusive)));
    else
        rect.style.setProperty(
            '--color',
            frameColor(frame.label, 2 * waitingOf(frame.inclusive) > widthOf(frame)),
        );
    element.classList.toggle(
        'ancestor',
        !!frame && frame.depth < (zoomed?.depth ?? 0) + (zoomedOthers ? 1 : 0),
    );
    label.style.display = pixels < LEAST_LABEL_PIXELS ? 'none' : 'block';
    if (pixels < LEAST_LABEL_PIXELS) return;
    const figure = frame?.changed
        ? relativeText(frame.changed.inclusive)
        : frame
          ? costText(frame.inclusive)
          : timeText(box.value);
    label.append(box.name, make('small', '', figure));
}

function flameNote() {
    const {difference} = report,
        {pruned, total} = currentScope();
    if (state.direction === 'difference' && difference) {
        const cut = difference.paths.pruned;
        return (
            `Red is slower than ${difference.base}, blue is faster, ` +
            'grey is the same or within noise. ' +
            'It is of whole runs, in the times that the command line chose.' +
            (cut ? ` ${counted(cut, 'light path')} are pruned, and count in their callers.` : '')
        );
    }
    const meaning =
        state.direction === 'up'
            ? 'Functions by exclusive time, each above its callers.'
            : 'Width is inclusive time. Click a frame to zoom in.';
    const shareOf = (/** @type {number} */ ns) => shareText(ns, timeOf(total));
    const mostlyWaits = 2 * waitingOf(total) > timeOf(total);
    return [
        meaning,
        isWide(boundsOf(total)) && 'A frame with a range may be far narrower untraced.',
        mostlyWaits && `${shareOf(total.waiting)} is waiting, in blue; Running leaves it out.`,
        (pruned.raw || pruned.calls) &&
            `Pruned paths, in grey, hold ${shareOf(timeOf(pruned))} of the time.`,
    ]
        .filter(Boolean)
        .join(' ');
}

function drawFlame() {
    const holder = find('#flame'),
        root = flameRoot();
    let top = zoomed ? counterpart(root, zoomed) : root;
    while (top.parent && !widthOf(top)) top = top.parent;
    const labels = new Set(zoomedOthers?.map(frame => frame.label));
    const others = childrenOf(top, widthOf).filter(frame => labels.has(frame.label));
    zoomedOthers = widthOfAll(others) ? others : undefined;
    zoomed = top;
    hideTooltip();
    find('#flame-reset').hidden = top === root && !zoomedOthers;
    find('#flame-note').textContent = flameNote();
    holder.replaceChildren();
    if (!widthOf(top)) {
        boxes = [];
        cursorBox = undefined;
        holder.append(make('p', 'empty', 'There is no time to show.'));
        return;
    }
    cursorBox = makeBoxes(top, holder.clientWidth);
    const noTooltip = Object.assign(() => {}, {show() {}, hide() {}});
    const chart = flamegraph
        .default()
        .width(holder.clientWidth)
        .cellHeight(FLAME_ROW_PIXELS)
        .inverted(true)
        .transitionDuration(0)
        .tooltip(noTooltip);
    // The library's fade-in is interrupted, or it would play again at every change of a switch.
    d3.select(holder).datum(boxes[0]).call(chart).selectAll('g *').interrupt();
    d3.select(holder)
        .selectAll('g')
        .each(function (node) {
            finishBox(node.data, this);
        });
    markBoxes();
}

function markBoxes() {
    const found = searchTest();
    find('#flame').classList.toggle('searching', !!found);
    for (const box of boxes) {
        const {frame, element} = box;
        element?.classList.toggle(
            'match',
            !!frame?.parent && frame.fn !== PRUNED && !!found?.(box.name),
        );
        element?.classList.toggle('selected', state.selected >= 0 && frame?.fn === state.selected);
        element?.classList.toggle('cursor', box === cursorBox);
    }
}

function countMatches() {
    const found = searchTest(),
        root = state.direction === 'difference' ? flameRoot() : currentScope().topDown;
    let sum = 0;
    if (found) {
        walkFrames(root, frame => {
            const matches = frame !== root && frame.fn !== PRUNED && found(frame.label);
            sum += matches ? widthOf(frame) : 0;
            return !matches;
        });
    }
    const bound = currentScope().pruned.raw ? 'at least ' : '';
    find('#matches').textContent = found
        ? `${bound}${shareText(sum, widthOf(root))} in matches`
        : '';
}

/**
 * @param {Frame | null | undefined} frame
 * @param {Frame[]} [others]
 */
function zoomFlame(frame, others) {
    if (!frame) return;
    zoomed = frame;
    zoomedOthers = others;
    drawFlame();
    find('#flame').scrollTop = 0;
    if (frame.fn >= 0) choose({selected: frame.fn});
}

/** @param {Box | null | undefined} box */
function moveCursor(box) {
    if (!box) return;
    cursorBox = box;
    box.element?.scrollIntoView({block: 'nearest'});
    find('#flame-note').textContent = `${box.name}: ${boxFacts(box)
        .map(pair => pair.join(' '))
        .join(', ')}`;
    if (box.frame && box.frame.fn >= 0) choose({selected: box.frame.fn});
    markBoxes();
}

/** @param {number} step */
function moveSideways(step) {
    const siblings = cursorBox?.parent?.children ?? [];
    moveCursor(
        siblings[
            clamp(siblings.findIndex(box => box === cursorBox) + step, 0, siblings.length - 1)
        ],
    );
}

/** @param {Event} event */
function boxAt(event) {
    const element = /** @type {Element} */ (event.target).closest('g');
    return boxes.find(box => box.element === element);
}

export function startFlame() {
    const holder = find('#flame');
    // The click is handled in the capture phase. Otherwise the library would also zoom, using only
    // the frames that it has.
    holder.addEventListener(
        'click',
        event => {
            const box = boxAt(event);
            event.stopPropagation();
            zoomFlame(box?.frame ?? box?.parent?.frame, box?.others);
        },
        true,
    );
    holder.addEventListener('mousemove', event => {
        const box = boxAt(event);
        if (box) showTooltip(event, box.frame?.label ?? box.name, boxFacts(box));
        else hideTooltip();
    });
    holder.addEventListener('mouseleave', hideTooltip);
    find('#flame-reset').addEventListener('click', () => {
        zoomFlame(flameRoot());
        holder.focus();
    });
    onKeys(holder, {
        ArrowUp: () => moveCursor(cursorBox?.parent),
        ArrowDown: () => moveCursor(cursorBox?.children[0]),
        ArrowLeft: () => moveSideways(-1),
        ArrowRight: () => moveSideways(1),
        Enter: () => zoomFlame(cursorBox?.frame ?? cursorBox?.parent?.frame, cursorBox?.others),
        Backspace: () => zoomFlame(zoomedOthers ? zoomed : zoomed?.parent),
        Escape: () => zoomFlame(flameRoot()),
    });
    watch(['direction'], () => {
        zoomed = null;
        zoomedOthers = undefined;
        holder.scrollTop = 0;
    });
    watch(['raw', 'running', 'direction', 'widths', 'range', 'dark'], drawFlame);
    watch(['search', 'selected'], markBoxes);
    watch(['search', 'raw', 'running', 'direction', 'widths', 'range'], countMatches);
    onWidth(holder, drawFlame);
}
