/* Finding things among long names, deep paths and narrow frames, and keeping one's place. */
import assert from 'node:assert/strict';
import {built} from './fixtures.js';
import {
    WIDTHS,
    dragRange,
    flameOf,
    frameOf,
    press,
    resize,
    rowsOf,
    test,
    textOf,
    type,
    visit,
} from './harness.js';

/** @typedef {import('./harness.js').Page} Page */

const MAZE = built('maze'),
    SHOP = built('shop');

/**
 * The letters in each first cell of a table that can really be seen.
 * @param {Page} page
 * @param {string} table
 */
function visibleNames(page, table) {
    return page.locator(`${table} .body .row > :first-child`).evaluateAll(cells =>
        cells.map(cell => {
            const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT),
                letter = document.createRange();
            let seen = '';
            for (let node; (node = texts.nextNode()); ) {
                const frames = [cell, node.parentElement ?? cell].map(box =>
                    box.getBoundingClientRect(),
                );
                for (let i = 0; i < String(node.textContent).length; i++) {
                    letter.setStart(node, i);
                    letter.setEnd(node, i + 1);
                    const {left, right} = letter.getBoundingClientRect();
                    if (frames.every(box => left >= box.left - 1 && right <= box.right + 1))
                        seen += letter.toString();
                }
            }
            return seen;
        }),
    );
}

/** @param {Page} page */
async function highlighted(page) {
    const row = page.locator('#tree [aria-selected=true] [title]');
    return (await row.count()) ? row.first().getAttribute('title') : null;
}

await test('long names keep both ends, and other columns give way first', () =>
    visit([MAZE], async page => {
        for (const width of WIDTHS) {
            await resize(page, width);
            const names = (await visibleNames(page, '#functions')).filter(name =>
                name.startsWith('Rep'),
            );
            assert.deepEqual(
                names.map(name => name.slice(-7)),
                ['ms_open', 'ms_read', 'ms_seek', 'ms_shut'],
                `${width} px`,
            );
            assert.ok(names[0].length >= 20, `${names[0]} at ${width} px`);
            assert.equal(
                await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
                true,
            );
        }
    }));

await test('the tree shows names at any depth', () =>
    visit([MAZE], async page => {
        await type(page, 'c');
        for (const width of WIDTHS) {
            await resize(page, width);
            for (const level of [13, 21, 24, 48]) {
                await page.locator('#tree').evaluate(
                    (tree, top) => {
                        tree.scrollTop = top;
                        tree.dispatchEvent(new Event('scroll'));
                    },
                    24 * (level - 1),
                );
                assert.match(
                    (await visibleNames(page, '#tree'))[0],
                    new RegExp(`level_${level}$`),
                    `${width} px`,
                );
            }
        }
    }));

await test('a search marks the boxes that hide a match, and steps through the matches', () =>
    visit([MAZE], async page => {
        for (const width of WIDTHS) {
            await resize(page, width);
            await page.fill('#search', 'needle');
            assert.equal(await page.locator('#flame .hides-match').count(), 4);
            await type(page, 'Enter');
            assert.match((await flameOf(page)).join(), /_shut 100,needle 100$/);
            await type(page, 'Enter', 'Enter', 'Shift+Enter');
            assert.match((await flameOf(page)).join(), /_seek 100,needle 100$/);
            assert.equal(await textOf(page, '#match-index'), '2 of 4');

            await page.fill('#search', 'level_55');
            await press(page, 'Next match');
            const [box, holder] = [
                await frameOf(page, 'level_55').boundingBox(),
                await page.locator('#flame').boundingBox(),
            ];
            assert.ok(
                box &&
                    holder &&
                    box.y >= holder.y &&
                    box.y + box.height <= holder.y + holder.height,
            );
            await press(page, 'Zoom out');
        }
    }));

await test('the highlighted row of the tree is of the selected function', () =>
    visit([SHOP], async page => {
        await type(page, 'c', 'Home');
        await frameOf(page, 'layout').click();
        assert.equal(await highlighted(page), 'layout');
        await page.fill('#search', 'token');
        assert.deepEqual(
            [await highlighted(page), await textOf(page, '#details h2')],
            ['token', 'token'],
        );
    }));

await test('/ selects the old search, and Esc leaves the field', () =>
    visit([SHOP], async page => {
        await type(page, '/', 'n', 'a', 'p', 'Escape');
        assert.notEqual(await page.evaluate(() => document.activeElement?.id), 'search');
        await type(page, 'f', '/', 'd');
        assert.equal(await page.inputValue('#search'), 'd');
    }));

await test('a search takes flags and stray spaces, and says why it finds nothing', () =>
    visit([SHOP, '--raw'], async page => {
        for (const [typed, answer] of /** @type {const} */ ([
            ['/TOKEN/i', /^29.2% in matches$/],
            ['token ', /^29.2% in matches$/],
            ['/(/', /^Not a regular expression: \w/],
            ['/token', /^No name matches. End a regular expression with \/$/],
            ['nothing', /^No name matches$/],
        ])) {
            await page.fill('#search', typed);
            assert.match(await textOf(page, '#matches'), answer);
        }
    }));

await test('a switch leaves the cursor where it is', () =>
    visit([SHOP], async page => {
        await type(page, 'g', 'ArrowDown', 'ArrowDown', 'r');
        assert.equal(await page.getAttribute('#flame .cursor', 'name'), 'parse');
    }));

await test('a range leaves the tree unfolded', () =>
    visit([SHOP], async page => {
        const paths = async () => (await rowsOf(page, '#tree')).map(row => row.Path).join(' ');
        await type(page, 'c', 'End', 'ArrowRight', 'Home');
        assert.match(await paths(), /work token$/);
        await dragRange(page, 0.05, 0.95);
        assert.match(await paths(), /work token$/);
    }));

await test('a double click zooms once', () =>
    visit([MAZE], async page => {
        // A driver's own double click becomes two single ones on a slow machine.
        await frameOf(page, 'level_7').evaluate(rect => {
            rect.scrollIntoView({block: 'nearest'});
            const {x, y} = rect.getBoundingClientRect();
            for (const detail of [1, 2])
                document
                    .elementFromPoint(x + 9, y + 9)
                    ?.dispatchEvent(new MouseEvent('click', {detail, bubbles: true}));
        });
        assert.equal(await textOf(page, '#details h2'), 'level_7');
    }));

await test('keys pan a zoomed timeline', () =>
    visit([SHOP], async page => {
        await type(page, 'l', 'ArrowRight', 'Enter');
        const before = await textOf(page, '#axis');
        await type(page, 'ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowRight');
        assert.equal(await textOf(page, '#range-text'), '0.100 ms to 0.600 ms (500 µs)');
        assert.notEqual(await textOf(page, '#axis'), before);
    }));

await test('Share sorts', () =>
    visit([SHOP], async page => {
        await press(page, 'Share');
        await press(page, 'Share ↓');
        assert.equal((await rowsOf(page, '#functions'))[0].Function, 'main');
    }));

await test('a zone gets no advice on compiling', () =>
    visit([MAZE], async page => {
        await page.fill('#search', 'zone');
        await page.locator('#functions .body .row').click();
        assert.match(await textOf(page, '#source'), /A zone has a name, and no lines/);
    }));
