/* Decides which frames get a box of their own in the flame graph. Only those do that are wide
 * enough to see at the current zoom, so the size of the tree does not matter. */
import {pathTo, sortedChildren} from '../model/frames.js';
import {counted} from '../model/numbers.js';

const LEAST_BOX_PIXELS = 3;
const MAX_BOXES = 4000,
    MAX_FLAME_ROWS = 250,
    SHOWN_ANCESTORS = 3;

export class Boxes {
    /**
     * Makes the boxes row by row, so that the deepest ones are left out if there are too many.
     * @param {Graph} graph
     * @param {Frame} top the frame that fills the width
     * @param {Frame[] | undefined} only those of its children that fill the width instead
     * @param {number} pixels
     */
    constructor(graph, top, only, pixels) {
        this.graph = graph;
        /** @type {Box[]} */
        this.all = [];
        /** @type {Map<Frame, Box>} */
        this.byFrame = new Map();
        const whole = this.widthOfAll(only ?? [top]);
        this.leastWidth = (whole * LEAST_BOX_PIXELS) / pixels;
        this.top = this.addAncestors(top, whole);
        for (let at = this.all.length - 1; at < this.all.length; at++) {
            const box = this.all[at],
                [frame] = box.frames;
            if (box.isMerged) continue;
            const children = (box === this.top && only) || sortedChildren(frame, graph.widthOf);
            if (this.widthOfAll(children) < whole / pixels) continue;
            if (this.all.length < MAX_BOXES && frame.depth < top.depth + MAX_FLAME_ROWS)
                this.addChildren(box, children, this.leastWidth, 'narrow frame');
            else this.addChildren(box, children, Infinity, 'deeper frame');
        }
    }

    /** @param {Frame[]} frames */
    widthOfAll(frames) {
        return frames.reduce((sum, frame) => sum + this.graph.widthOf(frame), 0);
    }

    /**
     * @param {Box | null} parent
     * @param {Frame[]} frames
     * @param {string} name
     * @param {number} value
     */
    add(parent, frames, name, value, isMerged = false) {
        /** @type {Box} */
        const box = {name, value, frames, isMerged, parent, children: []};
        parent?.children.push(box);
        this.all.push(box);
        for (const frame of frames) this.byFrame.set(frame, box);
        return box;
    }

    /**
     * Adds the boxes from the root down to the zoomed frame, and returns the last of them.
     * @param {Frame} top
     * @param {number} whole
     */
    addAncestors(top, whole) {
        const path = pathTo(top),
            root = this.graph.root();
        const hidden = path.length > SHOWN_ANCESTORS + 2 ? path.length - SHOWN_ANCESTORS - 1 : 0;
        let last = this.add(null, [root], root.label, whole);
        if (hidden)
            last = this.add(last, [path[hidden - 1]], `… ${counted(hidden, 'level')} …`, whole);
        for (const frame of path.slice(hidden)) last = this.add(last, [frame], frame.label, whole);
        return last;
    }

    /**
     * @param {Box} box
     * @param {Frame[]} children the widest first
     * @param {number} least width for a box of its own
     * @param {string} noun for the others
     */
    addChildren(box, children, least, noun) {
        const {widthOf} = this.graph,
            wide = children.filter(child => widthOf(child) >= least),
            others = children.slice(wide.length).filter(widthOf);
        for (const child of wide) this.add(box, [child], child.label, widthOf(child));
        if (others.length)
            this.add(box, others, counted(others.length, noun), this.widthOfAll(others), true);
    }

    /**
     * Returns the boxes that stand in for frames which have no box of their own. Such a box is the
     * nearest that is wide enough to see.
     * @param {Frame[]} frames
     */
    hiding(frames) {
        /** @type {Set<Box>} */
        const found = new Set();
        const passed = new Set();
        for (const frame of frames) {
            if (this.byFrame.get(frame)?.isMerged === false) continue;
            for (
                let at = /** @type {Frame | null} */ (frame);
                at && !passed.has(at);
                at = at.parent
            ) {
                passed.add(at);
                const box = this.byFrame.get(at);
                if (box && box.value >= this.leastWidth) {
                    found.add(box);
                    break;
                }
            }
        }
        return found;
    }
}
