/* A table of any length, which has elements only for the rows in sight. It sorts by a click on a
 * heading, and the arrow keys move through it. When it is narrow, columns give way to the names. */
import {button, clamp, find, make, onKeys} from '../model/dom.js';
import {figureNode, legendNode, marksIn} from '../model/figure.js';

const TABLE_ROW_PIXELS = 24,
    TABLE_GAP_PIXELS = 8,
    TABLE_PADDING_PIXELS = 24;

/** The names get at least this part of a table's width, unless that is more than they can use. */
const NAME_PART = 0.45,
    AMPLE_NAME_PIXELS = 300;

/** A column grows by this much for each letter of a text that is too long for it. */
const LETTER_PIXELS = 8;

/** @type {Record<Column<never>['kind'], number>} */
const COLUMN_PIXELS = {name: 0, time: 78, count: 92, share: 60, bar: 70};

/**
 * Makes a column that shows a figure, and sorts by it.
 * @template Item
 * @param {string} title
 * @param {Column<Item>['kind']} kind
 * @param {number} need
 * @param {(item: Item) => Figure} figureOf
 * @returns {Column<Item>}
 */
export function figureColumn(title, kind, need, figureOf) {
    return {
        title,
        kind,
        need,
        key: item => figureOf(item).rank,
        cell: item => figureNode(figureOf(item)),
    };
}

/** @template Item */
export class Table {
    /**
     * @param {HTMLElement} element
     * @param {{label: string, role: string, pick: (item: Item) => void,
     *          decorate?: (element: HTMLElement, item: Item) => void}} options
     */
    constructor(element, options) {
        this.element = element;
        this.options = options;
        /** @type {Column<Item>[]} */
        this.columns = [];
        /**
         * The columns that there is room for.
         * @type {Column<Item>[]}
         */
        this.fitting = [];
        this.namePixels = 0;
        /**
         * The columns that have grown, by their titles.
         * @type {Map<string, number>}
         */
        this.grown = new Map();
        /** @type {Item[]} */
        this.unsorted = [];
        /** @type {Item[]} */
        this.rows = [];
        /** @type {Item | undefined} */
        this.current = undefined;
        this.order = {title: '', falling: true};
        /** The marks of all figures that have been in sight. */
        this.marks = 0;
        this.head = make('div', 'row head');
        this.body = make('div', 'body');
        this.head.setAttribute('role', 'row');
        this.body.setAttribute('role', 'rowgroup');
        element.append(this.head, this.body);
        element.tabIndex = 0;
        element.setAttribute('role', options.role);
        element.setAttribute('aria-label', options.label);
        element.addEventListener('scroll', () => this.draw());
        new ResizeObserver(() => requestAnimationFrame(() => this.layOut())).observe(element);
        const page = () => Math.floor(element.clientHeight / TABLE_ROW_PIXELS) - 2;
        onKeys(element, {
            ArrowDown: () => this.move(1),
            ArrowUp: () => this.move(-1),
            PageDown: () => this.move(page()),
            PageUp: () => this.move(-page()),
            Home: () => this.move(-Infinity),
            End: () => this.move(Infinity),
        });
    }

    /**
     * @param {Column<Item>[]} columns
     * @param {Item[]} rows
     */
    show(columns, rows) {
        this.columns = columns;
        this.unsorted = rows;
        this.marks = 0;
        const key = columns.find(column => column.title === this.order.title)?.key;
        const sign = this.order.falling ? -1 : 1;
        this.rows = !key
            ? rows
            : rows
                  .map(row => ({row, value: key(row)}))
                  .sort((a, b) => (a.value < b.value ? -sign : a.value > b.value ? sign : 0))
                  .map(({row}) => row);
        this.element.setAttribute('aria-rowcount', String(rows.length + 1));
        this.body.style.height = `${rows.length * TABLE_ROW_PIXELS}px`;
        this.fitting = [];
        this.layOut();
    }

    /** @param {Column<Item>} column */
    pixelsOf(column) {
        return this.grown.get(column.title) ?? COLUMN_PIXELS[column.kind];
    }

    /** Widens the columns whose figures in sight do not fit. Returns whether there were any. */
    grow() {
        let hasGrown = false;
        for (const line of this.body.querySelectorAll('.row')) {
            this.fitting.forEach((column, i) => {
                const pixels = LETTER_PIXELS * String(line.children[i].textContent).length;
                if (column.kind === 'name' || pixels <= this.pixelsOf(column)) return;
                this.grown.set(column.title, pixels);
                hasGrown = true;
            });
        }
        return hasGrown;
    }

    /** Keeps the columns that are needed most, as long as they leave the names their room. */
    layOut() {
        if (this.element.hidden) return;
        const pixels = this.element.clientWidth - TABLE_PADDING_PIXELS,
            least = Math.min(NAME_PART * pixels, AMPLE_NAME_PIXELS);
        const need = (/** @type {Column<Item>} */ column) =>
            column.key && column.title === this.order.title ? Infinity : column.need;
        const kept = new Set();
        this.namePixels = pixels + TABLE_GAP_PIXELS;
        for (const column of [...this.columns].sort((a, b) => need(b) - need(a) || 0)) {
            const rest = this.namePixels - this.pixelsOf(column) - TABLE_GAP_PIXELS;
            if (rest < least && need(column) < Infinity) break;
            this.namePixels = rest;
            kept.add(column);
        }
        if (kept.size !== this.fitting.length) {
            this.fitting = this.columns.filter(column => kept.has(column));
            this.head.replaceChildren(...this.fitting.map(column => this.heading(column)));
        }
        this.draw();
    }

    /**
     * @param {Column<Item>} column
     * @param {string} role
     * @param {string | Node} content
     */
    cell(column, role, content) {
        const cell = make('div', `${column.kind}-cell`, content);
        if (column.kind !== 'name') cell.style.width = `${this.pixelsOf(column)}px`;
        cell.setAttribute('role', role);
        return cell;
    }

    /** @param {Column<Item>} column */
    heading(column) {
        const sorted = !!column.key && column.title === this.order.title;
        const sort = () => {
            this.order = {
                title: column.title,
                falling: sorted ? !this.order.falling : column.kind !== 'name',
            };
            this.element.scrollTop = 0;
            this.show(this.columns, this.unsorted);
            this.head.children[this.fitting.indexOf(column)].querySelector('button')?.focus();
        };
        const cell = this.cell(
            column,
            'columnheader',
            column.key ? button('', sort, column.title) : column.title,
        );
        if (sorted) cell.setAttribute('aria-sort', this.order.falling ? 'descending' : 'ascending');
        return cell;
    }

    /**
     * @param {Item} row
     * @param {number} index
     */
    line(row, index) {
        const cells = this.fitting.map(column => this.cell(column, 'gridcell', column.cell(row))),
            line = make('div', 'row', ...cells);
        line.style.top = `${index * TABLE_ROW_PIXELS}px`;
        line.setAttribute('role', 'row');
        line.setAttribute('aria-rowindex', String(index + 2));
        line.setAttribute('aria-selected', String(row === this.current));
        if (row === this.current)
            this.element.setAttribute(
                'aria-activedescendant',
                (line.id = `${this.element.id}-current`),
            );
        line.addEventListener('click', () => this.pick(row));
        this.options.decorate?.(line, row);
        return line;
    }

    draw() {
        if (this.element.hidden) return;
        const first = Math.floor(this.element.scrollTop / TABLE_ROW_PIXELS);
        const count = Math.ceil(this.element.clientHeight / TABLE_ROW_PIXELS) + 1;
        this.element.removeAttribute('aria-activedescendant');
        this.body.replaceChildren(
            ...this.rows.slice(first, first + count).map((row, i) => this.line(row, first + i)),
        );
        if (!this.rows.length) this.body.append(make('p', 'empty', 'Nothing to show.'));
        if (this.grow()) {
            this.fitting = [];
            this.layOut();
        }
        this.marks |= marksIn(this.body);
        find('#table-marks').replaceChildren(legendNode(this.marks));
        find('#table-marks').hidden = !this.marks;
    }

    /**
     * Makes a row the current one, and scrolls it into sight.
     * @param {Item | undefined} row
     */
    reveal(row) {
        const top = (row ? this.rows.indexOf(row) : -1) * TABLE_ROW_PIXELS,
            {element} = this;
        this.current = row;
        if (top >= 0)
            element.scrollTop = clamp(
                element.scrollTop,
                top + this.head.offsetHeight + TABLE_ROW_PIXELS - element.clientHeight,
                top,
            );
        this.draw();
    }

    /** @param {Item | undefined} row */
    pick(row) {
        if (!row) return;
        this.reveal(row);
        this.options.pick(row);
    }

    /** @param {number} step */
    move(step) {
        const at = this.current ? this.rows.indexOf(this.current) : -1;
        this.pick(this.rows[clamp(at + step, 0, this.rows.length - 1)]);
    }
}
