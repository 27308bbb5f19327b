/* The timeline, and what its range does to the other views. */
import assert from 'node:assert/strict';
import {analyze, built, jsonRows} from './fixtures.js';
import {
    assertFunctions,
    dragRange,
    flameOf,
    press,
    rowsOf,
    select,
    test,
    textOf,
    totalOf,
    type,
    visit,
} from './harness.js';

/** @typedef {import('./harness.js').Page} Page */

const SHOP = built('shop');

/**
 * The options that the page gives for its range.
 * @param {Page} page
 */
async function windowOf(page) {
    return (await textOf(page, '#range-note code')).split(' ');
}

await test('a range has the raw figures of --from and --to, also where it cuts calls', () =>
    visit([SHOP, '--raw'], async page => {
        await dragRange(page, 0.132, 0.787);
        assert.match(await textOf(page, '#range-text'), /^1\.3\d+ ms to 7\.8\d+ ms/);
        const expected = jsonRows(SHOP, ...(await windowOf(page)));
        await assertFunctions(page, expected, '_ns');
        await press(page, 'Running');
        await assertFunctions(page, expected, '_ns', true);
        await page.locator('#functions .row', {hasText: 'draw'}).click();
        assert.match(await textOf(page, '#callees'), /layout\s+1.20 ms\s+6/);

        await dragRange(page, 0.9, 0.8);
        await press(page, 'Total');
        assert.deepEqual(await flameOf(page), ['all 100', 'main 100', 'nap 100']);
        await press(page, 'Whole run');
        assert.equal(await totalOf(page), 12e6);
    }));

await test('the keyboard and a double click set the range', () =>
    visit([SHOP, '--raw'], async page => {
        await type(page, 'l', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
        assert.equal(await textOf(page, '#range-text'), '0.500 ms to 1.500 ms (1.00 ms)');
        assert.equal(await totalOf(page), 2e6);
        await type(page, 'Enter');
        assert.equal(await page.locator('#axis span').first().innerText(), '0.5 ms');
        await type(page, 'Escape');

        await page.locator('.lane-name').first().click();
        const canvas = page.locator('.lane canvas').first();
        await canvas.dblclick({
            position: {x: 0.5 * (await canvas.evaluate(({clientWidth}) => clientWidth)), y: 44},
        });
        assert.equal(await textOf(page, '#range-text'), '4.000 ms to 7.000 ms (3.00 ms)');
        assert.equal(await textOf(page, '#details h2'), 'draw');
    }));

await test('a slow call of the selected function leads to its moment', () =>
    visit([SHOP, '--raw'], async page => {
        assert.match(
            await textOf(page, '#slowest'),
            /inside\s+main \[1001\]\s+1.02 ms\s+at 1.00 ms/,
        );
        await page.locator('#slowest button').first().click();
        assert.equal(await textOf(page, '#range-text'), '1.000 ms to 2.020 ms (1.02 ms)');
        assert.equal(await page.getAttribute('.lane-name', 'aria-expanded'), 'true');
    }));

await test('slow calls are ranked without the time of other fibers', () =>
    visit([built('fibers'), '--raw'], async page => {
        const calls = await page.locator('#slowest button .time').allInnerTexts();
        assert.deepEqual(calls, ['5.00 ms', '3.00 ms']);
    }));

await test('ranks stand in their order, on one wall clock', () =>
    visit([built('late-rank'), built('early-rank'), '--raw'], async page => {
        assert.match(await textOf(page, '#lanes'), /rank 0: main.*rank 1: main/s);
        await page.locator('#slowest button').first().click();
        assert.equal(await textOf(page, '#range-text'), '3.000 ms to 8.000 ms (5.00 ms)');
    }));

await test('a slow call that is cut shows its time as a lower bound', () =>
    visit([built('fibers'), '--raw', '--to', '7500us'], async page => {
        const calls = await page.locator('#slowest button .time').allInnerTexts();
        assert.deepEqual(calls, ['5.00 ms', '>2.50 ms']);
    }));

await test('the timeline follows the selection of the command line', async () => {
    const selection = [SHOP, '--raw', '--thread', 'main', '--exclude', 'layout'];
    await visit([...selection, '--from', '3ms', '--to', '8ms'], async page => {
        assert.equal(await page.locator('.lane').count(), 1);
        await dragRange(page, 0.1, 0.7);
        assert.match(await textOf(page, '#range-text'), /^3\.[45]\d+ ms to 6\.[45]\d+ ms/);
        await assertFunctions(page, jsonRows(SHOP, ...(await windowOf(page))), '_ns');
    });
});

await test('11,000 waiting threads fold into one row', () =>
    visit([built('crowd')], async page => {
        const names = () => page.locator('.lane .cut').allTextContents();
        assert.deepEqual(await names(), ['main [1001]', '11,000 waiting threads']);
        await page.getByTitle('11,000 waiting threads').click();
        assert.equal((await names()).at(-1), '10,952 more threads');
        await page.getByTitle('10,952 more threads').click();
        assert.equal((await names()).at(-1), '10,904 more threads');
        await page.getByTitle('11,000 waiting threads').click();
        await dragRange(page, 0, 0.899);
        assert.equal(await totalOf(page), 45e6 + 11000 * 40001000);
    }));

await test('a range has its own net times, and not a part of those of the whole run', () =>
    visit([built('spike')], async page => {
        await select(page, 'request');
        await page.locator('#slowest button').nth(1).click();
        await page.fill('#search', '');
        const rows = (await rowsOf(page, '#functions')).map(
            row => `${row.Function} ${row.Exclusive}`,
        );
        assert.deepEqual(rows.slice(0, 2), ['quick 20.0 ms', 'steady 10.0 ms']);
    }));

await test('the slowest call among 300 threads is listed first, and its thread has a row', () =>
    visit([built('requests')], async page => {
        assert.match(await textOf(page, '#slowest'), /inside\s+\S+ \[1290\]\s+300 ms/);
        assert.match(await textOf(page, '#lanes'), /\[1290\]/);
        await page.locator('#slowest button').first().click();
        assert.match(await textOf(page, '.lane-name[aria-expanded=true]'), /\[1290\]/);
    }));

/**
 * Whether the first lane is warm, grey or blue at a height, in each third of the run.
 * @param {Page} page
 * @param {number} y
 */
async function tonesAt(page, y) {
    await page.locator('.lane-name').click();
    return page.locator('.lane canvas').evaluate((/** @type {HTMLCanvasElement} */ canvas, top) => {
        const row = canvas.getContext('2d')?.getImageData(0, top, canvas.width, 1).data ?? [];
        return [0.25, 0.58, 0.92].map(part => {
            const [red, , blue] = row.slice(4 * Math.floor(part * canvas.width));
            return Math.abs(red - blue) < 20 ? 'grey' : red > blue ? 'warm' : 'blue';
        });
    }, y);
}

await test("a stall is drawn as the tracer's, and said to be", () =>
    visit([built('thirds')], async page => {
        assert.deepEqual(await tonesAt(page, 12), ['warm', 'grey', 'blue']);
        await select(page, 'stalled');
        assert.match(await textOf(page, '#slowest'), /the tracer stalled it for 10.0 ms/);
    }));

await test('a call that waits is blue, as in the graph', () =>
    visit([built('thirds')], async page =>
        assert.deepEqual(await tonesAt(page, 27), ['warm', 'grey', 'blue']),
    ));

await test('a summary has every view but the timeline, and says so', () => {
    analyze(SHOP, '--format', 'summary', '-o', 'summary.trc');
    return visit(['summary.trc'], async page => {
        assert.equal(
            await textOf(page, '#range-text'),
            'A summary has totals only, so there is no timeline.',
        );
        assert.ok(await page.isVisible('.histogram'));
        await assertFunctions(page, jsonRows(SHOP), '_net_ns');
    });
});
