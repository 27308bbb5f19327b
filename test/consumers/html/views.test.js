/* The flame graph, the tables and the switches, on a trace whose times are known. */
import assert from 'node:assert/strict';
import {built, jsonRows} from './fixtures.js';
import {
    assertFunctions,
    flameOf,
    frameOf,
    isChromium,
    press,
    rowsOf,
    test,
    textOf,
    type,
    visit,
} from './harness.js';

/** @typedef {import('./harness.js').Page} Page */

const SHOP = built('shop');

/**
 * @param {Page} page
 * @param {string} section
 */
async function linesOf(page, section) {
    const lines = await page.locator(`${section} .neighbour`).allInnerTexts();
    return lines.map(line => line.replace(/\s+/g, ' '));
}

await test('the preempted part of waiting is in the table and in the totals', () =>
    visit(
        [SHOP],
        async page => {
            const nap = (await rowsOf(page, '#functions')).find(row => row.Function === 'nap');
            assert.deepEqual([nap?.Waiting, nap?.Preempted], ['3.00 ms', '1.00 ms']);
            assert.match(await textOf(page, '#totals'), /of it preempted\s+1\.00 ms/i);
        },
        1500,
    ));

await test('the functions have the figures of the JSON report, under each switch', () =>
    visit([SHOP], async page => {
        const expected = jsonRows(SHOP);
        assert.ok(expected.some(row => row.exclusive_ns !== row.exclusive_net_ns));
        await assertFunctions(page, expected, '_net_ns');
        await press(page, 'Running');
        await assertFunctions(page, expected, '_net_ns', true);
        await press(page, 'Raw');
        await assertFunctions(page, expected, '_ns', true);
        await press(page, 'Total');
        await assertFunctions(page, expected, '_ns');

        const names = async () =>
            (await rowsOf(page, '#functions')).map(row => row.Function).join(' ');
        assert.equal(await names(), 'token nap draw work layout parse main');
        await press(page, 'Function');
        assert.equal(await names(), 'draw layout main nap parse token work');
        await type(page, 'Enter');
        assert.equal(await names(), 'work token parse nap main layout draw');
    }));

await test('the flame graph zooms, searches and turns upside down', () =>
    visit([SHOP, '--raw'], async page => {
        assert.deepEqual((await flameOf(page)).slice(0, 3), [
            'all 100',
            'main 83, work 17',
            'parse 33, draw 25, nap 25, token 4',
        ]);
        await frameOf(page, 'parse').hover();
        assert.match(
            await textOf(page, '#tooltip'),
            /parse\s+inclusive\s+4.00 ms \(33.3%\)\s+exclusive\s+1.00 ms/,
        );
        await frameOf(page, 'parse').click();
        assert.deepEqual(await flameOf(page), ['all 100', 'main 100', 'parse 100', 'token 75']);
        assert.equal(await textOf(page, '#details h2'), 'parse');
        await press(page, 'Zoom out');

        await page.fill('#search', 'TOK');
        assert.equal(await textOf(page, '#matches'), '29.2% in matches');
        assert.equal(await page.locator('#flame .match').count(), 2);
        assert.equal((await rowsOf(page, '#functions')).length, 1);
        await page.fill('#search', '/^(draw|layout)$/');
        assert.equal(await textOf(page, '#matches'), '25.0% in matches');

        await press(page, 'Bottom-up');
        await frameOf(page, 'token').click();
        assert.deepEqual(await flameOf(page), [
            'all 100',
            'token 100',
            'parse 86, work 14',
            'main 86',
        ]);
    }));

await test('a function has a latency, and callers and callees that add up under recursion', () =>
    visit([SHOP, '--raw'], async page => {
        assert.equal(await textOf(page, '#details h2'), 'token');
        const quantiles = await page.locator('.quantiles dd').allInnerTexts();
        assert.deepEqual([quantiles[0], quantiles[5]], ['20.0 µs', '1.02 ms']);
        assert.equal(await page.locator('.histogram i:visible').count(), 3);
        await page.locator('.histogram span').first().hover();
        assert.match(await textOf(page, '#tooltip'), /calls\s+99 /);
        assert.deepEqual(await linesOf(page, '#callers'), ['parse 3.00 ms 100', 'work 500 µs 1']);

        await page.locator('#functions .row', {hasText: 'draw'}).click();
        assert.deepEqual(await linesOf(page, '#callers'), ['main 3.00 ms 1', 'layout – 5^']);
        assert.deepEqual(await linesOf(page, '#callees'), ['layout 1.20 ms 6^']);
        await page.locator('#callees .neighbour').click();
        assert.equal(await textOf(page, '#details h2'), 'layout');
    }));

await test('the keyboard reaches every view', () =>
    visit([SHOP], async page => {
        const selected = () => textOf(page, '#details h2');
        await type(page, 'n', 'g', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
        assert.deepEqual((await flameOf(page)).slice(0, 4), [
            'all 100',
            'main 100',
            'draw 100',
            'layout 90',
        ]);
        await type(page, 'Escape', 'f', 'Home', 'ArrowDown');
        assert.equal(await selected(), 'nap');

        const paths = async () =>
            (await rowsOf(page, '#tree')).map(row => `${row.Path} ${row.Inclusive}`).join(', ');
        await type(page, 'c');
        assert.equal(
            await paths(),
            'main 10.0 ms, parse 4.00 ms, draw 3.00 ms, nap 3.00 ms, work 2.00 ms',
        );
        await type(page, 'Home', 'ArrowLeft', 'ArrowDown', 'ArrowRight', 'ArrowRight');
        assert.equal(await paths(), 'main 10.0 ms, work 2.00 ms, token 500 µs');
        assert.equal(await selected(), 'token');

        await type(page, '?');
        await page.click('#help summary');
        assert.match(await textOf(page, '#help'), /Mike Bostock[^]*Apache License/);
        await type(page, 'Escape', '/', 'n', 'a', 'p');
        assert.equal(await textOf(page, '#matches'), '25.0% in matches');
    }));

await test('it follows the dark theme, and fits a narrow window', () =>
    visit(
        [SHOP],
        async page => {
            const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
            assert.equal(await scheme(), 'light');
            // Firefox's driver cannot change the system's theme.
            await (isChromium() ? page.emulateMedia({colorScheme: 'dark'}) : press(page, 'Dark'));
            await page.waitForSelector('.dark');
            assert.equal(await scheme(), 'dark');
            await press(page, 'Light');
            assert.equal(await scheme(), 'light');
            await page.emulateMedia({colorScheme: 'light'});
            assert.ok(
                await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
            );
        },
        400,
    ));

await test('--diff colours what changed, and can show what vanished', () =>
    visit([SHOP, '--raw', '--diff', built('old-shop')], async page => {
        const redness = async (/** @type {string} */ name) => {
            const fill = await frameOf(page, name).evaluate(rect => getComputedStyle(rect).fill);
            const [red, , blue] = fill.split(',').map(part => Number(part.replace(/\D/g, '')));
            return Math.sign(red - blue);
        };
        assert.deepEqual(
            [await redness('parse'), await redness('draw'), await redness('nap')],
            [1, 0, 1],
        );
        await frameOf(page, 'parse').hover();
        assert.match(await textOf(page, '#tooltip'), /2.00 ms → 4.00 ms \(\+2.00 ms, \+100%\)/);
        await page.locator('#switch-widths').getByText('Base').click();
        assert.equal(await redness('compress'), -1);
        const changes = (await rowsOf(page, '#changes')).map(
            row => `${row.Function} ${row.Change} ${row.Relative}`,
        );
        assert.deepEqual(changes.slice(0, 2).sort(), [
            'compress −3.00 ms vanished',
            'nap +3.00 ms appeared',
        ]);
        assert.equal(changes[2], 'token +1.49 ms +73.7%');
    }));
