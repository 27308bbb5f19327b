/* Wide ranges and untimed calls, in each part of the page. */
import assert from 'node:assert/strict';
import {built} from './fixtures.js';
import {dragRange, frameOf, press, test, textOf, visit} from './harness.js';

const DOUBTS = built('doubts');

/**
 * The rows of a table as they read. They are found and read in one step, since a new layout
 * replaces them.
 * @param {import('./harness.js').Page} page
 * @param {string} table
 */
async function linesOf(page, table) {
    const lines = await page
        .locator(table)
        .evaluate(element =>
            [...element.querySelectorAll('.body .row')].map(row =>
                row instanceof HTMLElement ? row.innerText : '',
            ),
        );
    return lines.map(line => line.replace(/\s+/g, ' ').trim());
}

await test('the functions show wide ranges, and rank them low', () =>
    visit([DOUBTS], async page => {
        const [steady, holder, dense, ...rest] = await linesOf(page, '#functions');
        assert.match(steady, /^steady \d+–\d+% 6.00 ms 6.00 ms 1 6.00 ms$/);
        assert.match(holder, /^holder \d+–\d+% 4.00 ms' 4.00 ms 1 4.00 ms$/);
        assert.match(dense, /^dense 0–\d+% 0–16 ms 0–16 ms 100,000 0–160 ns$/);
        assert.ok(rest.includes('tiny – 0–3.0 ms 0–3.0 ms 3,000* –'), rest.join('\n'));
        assert.match(await textOf(page, '#totals'), /\d+–27 ms/);

        await press(page, 'Raw');
        assert.match((await linesOf(page, '#functions'))[0], /^dense 64.3% 18.0 ms 18.0 ms/);
    }));

await test('so do the flame graph, the tree and the details', () =>
    visit([DOUBTS], async page => {
        await frameOf(page, 'dense').hover();
        assert.match(await textOf(page, '#tooltip'), /inclusive\s+0–16 ms \(0–\d+%\)/);
        await frameOf(page, 'holder').click();
        assert.match(await textOf(page, '#details'), /4.00 ms'[^]*tiny\s+0–3.0 ms\s+3,000/);

        await press(page, 'Call tree');
        const lines = await linesOf(page, '#tree');
        assert.deepEqual(
            lines.map(line => line.split(' ')[0]),
            ['main', 'steady', 'holder', 'dense'],
        );
        assert.match(lines[2], /4.00 ms 4.00 ms' 1$/);
        assert.match(lines[3], /0–16 ms 0–16 ms 100,000$/);
    }));

await test('a stretch of the timeline keeps its part of a range', () =>
    visit([DOUBTS], async page => {
        await dragRange(page, 0.4, 0.6);
        assert.match(await textOf(page, '#table-note'), /in the range/);
        assert.match((await linesOf(page, '#functions'))[0], /^dense \S+ 0–[\d.]+ ms/);
    }));

await test('a comparison shows the ranges of both sides', () =>
    visit([DOUBTS, '--diff', DOUBTS], async page => {
        await frameOf(page, 'dense').hover();
        assert.match(await textOf(page, '#tooltip'), /inclusive\s+0–16 ms → 0–16 ms/);
    }));
