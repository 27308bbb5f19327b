/* The Changes table, against the command line's. */
import assert from 'node:assert/strict';
import {mkdirSync} from 'node:fs';
import {PROJECT, SCRATCH, WITH_HOOKS, analyze, built, recorded, work} from './fixtures.js';
import {press, rowsOf, test, textOf, visit} from './harness.js';

/** @typedef {import('./harness.js').Page} Page */

const BEFORE = built('before'),
    AFTER = built('after'),
    SHOP = built('shop');

/**
 * @param {Page} page
 * @param {string} name
 */
async function changeOf(page, name) {
    await page.fill('#search', `/^${name}$/`);
    await page.locator('#changes .body .row').click();
    return {row: await textOf(page, '#changes .body'), panel: await textOf(page, '#details')};
}

await test('Changes has the order and the cells of the text', () =>
    visit([AFTER, '--diff', BEFORE], async page => {
        const rows = await rowsOf(page, '#changes'),
            lines = analyze(AFTER, '--diff', BEFORE).split('\n').slice(4);
        assert.deepEqual(
            rows
                .slice(0, 2)
                .map(row => row.Function)
                .sort(),
            ['added', 'skipped'],
        );
        rows.forEach((row, i) => {
            const cells = [
                    row.Base,
                    row.Exclusive,
                    row.Change,
                    row['Calls ±'],
                    row.Status,
                    row.Function,
                ],
                line = lines[i].trim().split(/ {2,}/);
            for (const cell of cells.filter(Boolean))
                assert.ok(
                    line.includes(cell.replace(/[–−]/, '-').replace('µ', 'u')),
                    `${cell}: ${lines[i]}`,
                );
        });
    }));

await test('a lower bound gives no exact change', () =>
    visit([AFTER, '--diff', BEFORE], async page => {
        const {row, panel} = await changeOf(page, 'skipped');
        assert.doesNotMatch(row, /3,480/);
        assert.match(panel, /3,500 → 20\+ \(\?\)/);
    }));

await test('what a cut baseline lacks is unknown, and not 0', () => {
    analyze(SHOP, '--top', '2', '-o', 'top.json');
    return visit([SHOP, '--diff', 'top.json'], async page => {
        await changeOf(page, 'parse');
        const [row] = await rowsOf(page, '#changes');
        assert.deepEqual(
            [row.Status, row.Base, row.Change, row.Relative],
            ['unknown', '?', '?', '?'],
        );
    });
});

await test('so are the calls of a sampled base', () =>
    visit([SHOP, '--diff', built('samples')], async page => {
        await changeOf(page, 'crunch');
        assert.equal((await rowsOf(page, '#changes'))[0]['Calls ±'], '?');
    }));

await test('a mean count keeps its fraction', () => {
    mkdirSync(`${SCRATCH}/runs`, {recursive: true});
    analyze(BEFORE, '-o', 'runs/1.json');
    analyze(AFTER, '-o', 'runs/2.json');
    return visit([BEFORE, '--diff', 'runs'], async page =>
        assert.match((await changeOf(page, 'added')).panel, /calls\s+1\.5 → 1 /),
    );
});

await test('the page says that the base ended abruptly', () => {
    const killed = recorded('killed', {}, [work('hooked', ...WITH_HOOKS), 'kill']);
    return visit([`${PROJECT}test/samples/version2.trc`, '--diff', killed], async page =>
        assert.match(
            await textOf(page, '#app'),
            /base is incomplete: killed\.trc .*did not reach exit/,
        ),
    );
});

await test('a vanished function has its base figures', () =>
    visit([SHOP, '--raw', '--diff', built('old-shop')], async page =>
        assert.match(
            (await changeOf(page, 'compress')).panel,
            /^compress[^]*exclusive\s+3.00 ms → –/,
        ),
    ));

await test('Relative sorts', () =>
    visit([SHOP, '--raw', '--diff', built('old-shop')], async page => {
        await press(page, 'Relative');
        const names = (await rowsOf(page, '#changes')).map(row => row.Function);
        assert.deepEqual(names.slice(0, 3), ['nap', 'parse', 'token']);
    }));
