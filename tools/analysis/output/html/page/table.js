/* A table of any length, which has elements only for the rows in sight. It sorts by a click on a
 * heading, and the arrow keys move through it. */
import {button, clamp, make, onKeys} from './dom.js';

const TABLE_ROW_PIXELS = 24;

/** @template Row */
export class Table {
    /**
     * @param {HTMLElement} element
     * @param {{label: string, role: string, pick: (row: Row) => void,
     *          decorate?: (element: HTMLElement, row: Row) => void}} options
     */
    constructor(element, options) {
        this.element = element;
        this.options = options;
        /** @type {Column<Row>[]} */
        this.columns = [];
        /** @type {Row[]} */
        this.rows = [];
        /** @type {Row | undefined} */
        this.current = undefined;
        this.order = {title: '', falling: true};
        this.head = make('div', 'row head');
        this.body = make('div', 'body');
        this.head.setAttribute('role', 'row');
        this.body.setAttribute('role', 'rowgroup');
        element.append(this.head, this.body);
        element.tabIndex = 0;
        element.setAttribute('role', options.role);
        element.setAttribute('aria-label', options.label);
        element.addEventListener('scroll', () => this.draw());
        new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(element);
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
     * @param {Column<Row>[]} columns
     * @param {Row[]} rows
     */
    show(columns, rows) {
        this.columns = columns;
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
        this.head.replaceChildren(...columns.map(column => this.heading(column)));
        this.draw();
    }

    /**
     * @param {Column<Row>} column
     * @param {string} role
     * @param {string | Node} content
     */
    cell(column, role, content) {
        const cell = make('div', column.kind + (column.optional ? ' optional' : ''), content);
        cell.setAttribute('role', role);
        return cell;
    }

    /** @param {Column<Row>} column */
    heading(column) {
        const sorted = column.title === this.order.title;
        const sort = () => {
            this.order = {
                title: column.title,
                falling: sorted ? !this.order.falling : column.kind !== 'name',
            };
            this.element.scrollTop = 0;
            this.show(this.columns, this.rows);
            this.head.children[this.columns.indexOf(column)].querySelector('button')?.focus();
        };
        const cell = this.cell(
            column,
            'columnheader',
            column.key ? button('', sort, column.title) : column.title,
        );
        if (sorted) cell.setAttribute('aria-sort', this.order.falling ? 'descending' : 'ascending');
        return cell;
    }

    draw() {
        const first = Math.floor(this.element.scrollTop / TABLE_ROW_PIXELS);
        const count = Math.ceil(this.element.clientHeight / TABLE_ROW_PIXELS) + 1;
        this.element.removeAttribute('aria-activedescendant');
        this.body.replaceChildren(
            ...this.rows.slice(first, first + count).map((row, i) => {
                const line = make(
                    'div',
                    'row',
                    ...this.columns.map(column => this.cell(column, 'gridcell', column.cell(row))),
                );
                line.style.top = `${(first + i) * TABLE_ROW_PIXELS}px`;
                line.setAttribute('role', 'row');
                line.setAttribute('aria-rowindex', String(first + i + 2));
                line.setAttribute('aria-selected', String(row === this.current));
                if (row === this.current)
                    this.element.setAttribute(
                        'aria-activedescendant',
                        (line.id = `${this.element.id}-current`),
                    );
                line.addEventListener('click', () => this.pick(row));
                this.options.decorate?.(line, row);
                return line;
            }),
        );
        if (!this.rows.length) this.body.append(make('p', 'empty', 'Nothing to show.'));
    }

    /**
     * Makes a row the current one, and scrolls it into sight.
     * @param {Row | undefined} row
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

    /** @param {Row | undefined} row */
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
