/* Draws the flame graph with the library d3-flame-graph, and lets the user zoom into it, move
 * through it and step through the matches of a search. */
import {clamp, find, make, onKeys, onWidth} from '../model/dom.js';
import {NO_FIGURE, legendNode, marksIn} from '../model/figure.js';
import {Boxes} from './flame_boxes.js';
import {counterpart, framesWhere, sortedChildren, walkFrames} from '../model/frames.js';
import {currentGraph} from './graphs.js';
import {fittedName} from './names.js';
import {countText} from '../model/numbers.js';
import {functionsById, report} from '../model/report.js';
import {currentScope} from '../model/scope.js';
import {currentSearch, noMatchText} from '../model/search.js';
import {chooseFrame, state, watch} from '../model/state.js';
import {hideTooltip, showTooltip} from './tooltip.js';

const FLAME_ROW_PIXELS = 19,
    LABEL_PADDING_PIXELS = 8,
    LEAST_LABEL_PIXELS = 26;

/** Measures the labels. */
const ruler = make('canvas', '').getContext('2d');

/**
 * Where the user has zoomed to. After a click on a box of merged frames, `only` those children of
 * the frame fill the width. The frames may be of an earlier range or switch, so that the zoom comes
 * back when they have time again.
 * @type {{frame: Frame, only?: Frame[]} | undefined}
 */
let zoomed;
/**
 * The box that the keyboard is on, which may be of an earlier drawing too.
 * @type {Box | undefined}
 */
let cursorBox;
/** @type {Boxes | undefined} */
let boxes;
/** @type {Frame[]} */
let matches = [];
/** Which of the matches the user has stepped to, or -1. */
let matchIndex = -1;

/** Returns the box of the present drawing that stands where the cursor was left. */
function cursorNow() {
    if (!boxes || !cursorBox) return boxes?.top;
    let frame = counterpart(boxes.all[0].frames[0], cursorBox.frames[0]);
    while (frame.parent && !boxes.byFrame.has(frame)) frame = frame.parent;
    return boxes.byFrame.get(frame);
}

/**
 * @param {Box} box
 * @param {SVGGElement} element
 * @param {Boxes} all
 */
function finishBox(box, element, {graph, top}) {
    const [frame] = box.frames,
        pixels = Number(element.getAttribute('width')),
        rect = find('rect', element),
        label = find('div', element),
        isPlain = box.isMerged || frame.fn < 0;
    box.element = element;
    rect.setAttribute('width', String(pixels));
    if (!isPlain) rect.style.setProperty('--color', graph.colorOf(frame));
    element.classList.toggle('plain', isPlain);
    element.classList.toggle('library', !isPlain && !!functionsById.get(frame.fn)?.isLibrary);
    const isAncestor = frame.depth < top.frames[0].depth + (zoomed?.only ? 1 : 0);
    element.classList.toggle('ancestor', isAncestor);
    label.style.display = pixels < LEAST_LABEL_PIXELS ? 'none' : 'flex';
    if (pixels < LEAST_LABEL_PIXELS) return;
    const sure = isPlain || isAncestor ? 1 : (graph.surePartOf?.(frame) ?? 1);
    label.classList.toggle('doubtful', sure < 1);
    label.style.setProperty('--doubt', `${100 * (1 - sure)}%`);
    const name = ruler ? fittedName(ruler, box.name, pixels - LABEL_PADDING_PIXELS) : box.name;
    label.append(make('span', '', name), make('small', '', graph.figureOf(box.frames)));
}

/** @param {Graph} graph */
function makeBoxes(graph) {
    const root = graph.root();
    let top = zoomed ? counterpart(root, zoomed.frame) : root;
    while (top.parent && !graph.widthOf(top)) top = top.parent;
    const places = new Set(zoomed?.only?.map(frame => frame.place));
    const only = sortedChildren(top, graph.widthOf).filter(
        frame => places.has(frame.place) && graph.widthOf(frame),
    );
    find('#flame-reset').hidden = top === root && !only.length;
    if (!graph.widthOf(top)) return undefined;
    return new Boxes(graph, top, only.length ? only : undefined, find('#flame').clientWidth);
}

function drawFlame() {
    const holder = find('#flame'),
        {scrollTop} = holder,
        graph = currentGraph(),
        made = (boxes = makeBoxes(graph));
    hideTooltip();
    holder.replaceChildren(made ? '' : make('p', 'empty', graph.emptyText));
    if (made) {
        const noTooltip = Object.assign(() => {}, {show() {}, hide() {}});
        const chart = flamegraph
            .default()
            .width(holder.clientWidth)
            .cellHeight(FLAME_ROW_PIXELS)
            .inverted(true)
            .transitionDuration(0)
            .tooltip(noTooltip);
        // The library's fade-in is interrupted, or it would play again at every change of a switch.
        d3.select(holder).datum(made.all[0]).call(chart).selectAll('g *').interrupt();
        d3.select(holder)
            .selectAll('g')
            .each(function (node) {
                finishBox(node.data, this, made);
            });
    }
    find('#flame-note').replaceChildren(graph.note(), ' ', legendNode(marksIn(holder)));
    holder.scrollTop = scrollTop;
    markBoxes();
}

function markBoxes() {
    const {test} = currentSearch(),
        hiding = boxes?.hiding(matches),
        cursor = cursorNow();
    find('#flame').classList.toggle('searching', matches.length > 0);
    for (const box of boxes?.all ?? []) {
        const fn = box.isMerged ? -1 : box.frames[0].fn,
            classes = box.element?.classList;
        classes?.toggle('match', fn >= 0 && !!test?.(box.frames[0].label));
        classes?.toggle('hides-match', !!hiding?.has(box));
        classes?.toggle('selected', fn >= 0 && fn === state.selected);
        classes?.toggle('cursor', box === cursor);
    }
}

/** @param {(name: string) => boolean} test */
function matchesText(test) {
    const graph = currentGraph(),
        isListed = report.functions.some(({label}) => test(label));
    if (!matches.length && !isListed) return noMatchText();
    if (!matches.length)
        return state.range ? 'No match in this range' : 'No match on the paths drawn';
    /** @type {Frame[]} */
    const outermost = [];
    const found = new Set(matches);
    walkFrames(graph.root(), frame => !(found.has(frame) && outermost.push(frame)));
    const share = graph.shareOf(outermost),
        mayLack = currentScope().pruned || report.overview.hasFolded;
    if (share === NO_FIGURE.text) return 'The time of the matches is with their callers';
    const isLeast = mayLack && state.direction === 'down' && !share.startsWith('≥');
    return `${isLeast ? '≥' : ''}${share} in matches`;
}

function showMatchIndex() {
    const count = countText(matches.length);
    find('#match-steps').hidden = !matches.length;
    find('#match-index').textContent =
        matchIndex < 0 ? count : `${countText(matchIndex + 1)} of ${count}`;
}

function findMatches() {
    const {test, error} = currentSearch(),
        graph = currentGraph(),
        place = matches[matchIndex]?.place;
    matches = test ? framesWhere(graph.root(), ({label}) => test(label), graph.widthOf) : [];
    matchIndex = matches.findIndex(frame => frame.place === place);
    find('#matches').textContent = test ? matchesText(test) : error;
    find('#search').setAttribute('aria-invalid', String(!!error));
    showMatchIndex();
}

/**
 * @param {Frame | null | undefined} frame
 * @param {Frame[]} [only]
 */
function zoomFlame(frame, only) {
    if (!frame) return;
    zoomed = {frame, only};
    cursorBox = undefined;
    find('#flame').scrollTop = 0;
    drawFlame();
    if (frame.fn >= 0) chooseFrame(frame);
}

/** @param {Box | undefined} box */
function zoomToBox(box) {
    if (box?.isMerged) zoomFlame(box.frames[0].parent, box.frames);
    else zoomFlame(box?.frames[0]);
}

/**
 * @param {string} name
 * @param {Frame[]} frames
 */
function describeFrames(name, frames) {
    const parts = currentGraph()
        .factsOf(frames)
        .flatMap(([term, value], i) => [`${i ? ',' : ':'} ${term} `, value]);
    const text = make('span', '', name, ...parts);
    find('#flame-note').replaceChildren(text, ' ', legendNode(marksIn(text)));
}

/**
 * Zooms to the next match or to the previous one. A match without time gets no box, so the graph
 * shows its nearest caller that has time.
 * @param {1 | -1} step
 */
export function stepToMatch(step) {
    if (!matches.length) return;
    matchIndex = (Math.max(matchIndex, step > 0 ? -1 : 0) + step + matches.length) % matches.length;
    const frame = matches[matchIndex];
    zoomFlame(frame);
    boxes?.top.element?.scrollIntoView({block: 'nearest'});
    describeFrames(frame.label, [frame]);
    showMatchIndex();
}

/** @param {Box | null | undefined} box */
function moveCursor(box) {
    if (!box) return;
    cursorBox = box;
    box.element?.scrollIntoView({block: 'nearest'});
    describeFrames(box.name, box.frames);
    if (!box.isMerged && box.frames[0].fn >= 0) chooseFrame(box.frames[0]);
    markBoxes();
}

/** @param {number} step */
function moveSideways(step) {
    const cursor = cursorNow(),
        siblings = cursor?.parent?.children ?? [];
    moveCursor(
        siblings[clamp(siblings.findIndex(box => box === cursor) + step, 0, siblings.length - 1)],
    );
}

/** @param {Event} event */
function boxAt(event) {
    const element = /** @type {Element} */ (event.target).closest('g');
    return boxes?.all.find(box => box.element === element);
}

export function startFlame() {
    const holder = find('#flame'),
        {fontSize, fontFamily} = getComputedStyle(holder);
    if (ruler) ruler.font = `${fontSize} ${fontFamily}`;
    // The click is handled in the capture phase. Otherwise the library would also zoom, using only
    // the frames that it has. The second click of a double click would hit another frame.
    holder.addEventListener(
        'click',
        event => {
            event.stopPropagation();
            if (event.detail <= 1) zoomToBox(boxAt(event));
        },
        true,
    );
    holder.addEventListener('mousemove', event => {
        const box = boxAt(event);
        if (!box) hideTooltip();
        else
            showTooltip(
                event,
                box.isMerged ? box.name : box.frames[0].label,
                currentGraph().factsOf(box.frames),
            );
    });
    holder.addEventListener('mouseleave', hideTooltip);
    find('#flame-reset').addEventListener('click', () => {
        zoomFlame(currentGraph().root());
        holder.focus();
    });
    find('#match-next').addEventListener('click', () => stepToMatch(1));
    find('#match-previous').addEventListener('click', () => stepToMatch(-1));
    onKeys(holder, {
        ArrowUp: () => moveCursor(cursorNow()?.parent),
        ArrowDown: () => moveCursor(cursorNow()?.children[0]),
        ArrowLeft: () => moveSideways(-1),
        ArrowRight: () => moveSideways(1),
        Enter: () => zoomToBox(cursorNow()),
        Backspace: () => zoomFlame(zoomed?.only ? zoomed.frame : boxes?.top.frames[0].parent),
        Escape: () => zoomFlame(currentGraph().root()),
    });
    watch(['direction'], () => {
        zoomed = cursorBox = undefined;
        holder.scrollTop = 0;
    });
    watch(['search'], () => (matchIndex = -1));
    watch(['search', 'raw', 'running', 'direction', 'widths', 'range'], findMatches);
    watch(['raw', 'running', 'direction', 'widths', 'range', 'dark'], drawFlame);
    watch(['search', 'selected'], markBoxes);
    onWidth(holder, drawFlame);
}
