/* Reads all the figures that the page shows. It works inside the page, because a click from outside
 * for every row would take too long. */

/** @typedef {Record<string, string>} Cells */

/**
 * Sets the switches, and reads every view. Two functions, chosen by `pick`, are also read from the
 * panel. Each row has its `path`, and its figures under the titles of the command line's columns.
 * @param {import('playwright-core').Page} page
 * @param {string[]} switches
 * @param {number} pick
 */
export function readEverything(page, switches, pick) {
    return page.evaluate(readInPage, {switches, pick});
}

/** @param {{switches: string[], pick: number}} wanted */
function readInPage({switches, pick}) {
    const all = (/** @type {string} */ selector, /** @type {ParentNode} */ within = document) =>
        /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
    const text = (/** @type {string} */ selector, /** @type {ParentNode} */ within = document) =>
        all(selector, within)[0]?.textContent ?? '';
    const click = (/** @type {string} */ name) =>
        all('.switch button')
            .find(button => button.textContent === name)
            ?.click();
    const terms = (/** @type {string} */ selector) =>
        Object.fromEntries(
            all(`${selector} > div`).map(pair => [text('dt', pair), text('dd', pair)]),
        );

    /**
     * Scrolls through a table, and calls `visit` for each row.
     * @param {HTMLElement} table
     * @param {(row: HTMLElement, index: number) => void} visit
     */
    function eachRow(table, visit) {
        for (let index = 0; index + 1 < Number(table.getAttribute('aria-rowcount')); index++) {
            const selector = `[aria-rowindex="${index + 2}"]`;
            if (!table.querySelector(selector)) {
                table.scrollTop = 24 * index;
                table.dispatchEvent(new Event('scroll'));
            }
            visit(all(selector, table)[0], index);
        }
    }

    /** @param {HTMLElement} table */
    function readTable(table) {
        const titles = all('[role=columnheader]', table).map(cell =>
            String(cell.textContent).toLowerCase(),
        );
        /** @type {string[]} */
        const stack = [];
        /** @type {Cells[]} */
        const rows = [];
        eachRow(table, row => {
            stack.splice(
                Number(row.getAttribute('aria-level') ?? 1) - 1,
                Infinity,
                text('.cut', row),
            );
            const cells = [...row.children].map((cell, i) => [titles[i], cell.textContent]);
            rows.push({...Object.fromEntries(cells.slice(1)), path: stack.join(' > ')});
        });
        return rows;
    }

    /** @param {string} path */
    function readPanel(path) {
        const neighbours = (/** @type {string} */ side) => {
            all(`${side} .more`)[0]?.click();
            return all(`${side} .neighbour`).map(line => ({
                path: text('.cut', line),
                inclusive: text('.time', line),
                ...(text('.count', line) && {calls: text('.count', line)}),
            }));
        };
        /** @type {Cells} */
        const figures = {path};
        for (const [term, value] of Object.entries(terms('#summary .figures'))) {
            const [title, share] = term.split(' ');
            Object.assign(figures, {[title]: value}, title === 'exclusive' && {share});
        }
        return {
            figures,
            percentiles: /** @type {Cells} */ ({...terms('.quantiles'), path}),
            slowest: all('#slowest .time').map(time => String(time.textContent)),
            callers: neighbours('#callers'),
            callees: neighbours('#callees'),
        };
    }

    /** @param {any} box as d3 keeps it with its element */
    function pathOfBox(box) {
        const names = [];
        for (let at = box; at.parent; at = at.parent) names.unshift(at.data.name);
        return names.join(' > ');
    }

    click(switches.includes('--raw') ? 'Raw' : 'Net');
    click(switches.includes('--running') ? 'Running' : 'Total');
    click('Functions');
    const [functionTable, treeTable] = all('.table'),
        functions = readTable(functionTable),
        legends = all('#table-marks .marks span').map(legend => String(legend.textContent)),
        named = functions.filter(({path}) => /^\w+$/.test(path)),
        picked = [named[0], named[pick % named.length]];
    /** @type {ReturnType<typeof readPanel>[]} */
    const panels = [];
    eachRow(functionTable, (row, index) => {
        if (!picked.includes(functions[index])) return;
        row.click();
        panels.push(readPanel(functions[index].path));
    });

    click('Call tree');
    eachRow(
        treeTable,
        row =>
            row.getAttribute('aria-expanded') === 'false' &&
            all('.handle', row)[0].dispatchEvent(new Event('click')),
    );
    const totals = terms('#totals');
    return {
        time: Object.values(totals)[0],
        calls: totals.calls,
        functions,
        legends,
        panels,
        tree: readTable(treeTable),
        flame: all('#flame g:not(.plain)')
            .filter(box => text('.figure', box))
            .map(box => ({
                path: pathOfBox(Reflect.get(box, '__data__')),
                inclusive: text('.figure', box),
            })),
        threads: all('.lane-name')
            .map(lane => ({path: text('.cut', lane), time: text('.figure', lane)}))
            .filter(({path}) => !/^[\d,]+ \w+ threads?$/.test(path)),
        warnings: all('#warnings li').map(item => item.textContent),
        options: [...text('#range-note code').matchAll(/'([^']*)'|\S+/g)].map(
            ([word, quoted]) => quoted ?? word,
        ),
    };
}
