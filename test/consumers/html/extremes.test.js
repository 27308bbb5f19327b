/* Awkward names, and traces that are very large, very deep, cut or empty. */
import assert from 'node:assert/strict';
import {copyFileSync, statSync, truncateSync} from 'node:fs';
import {SCRATCH, built, jsonRows, once, pageOf} from './fixtures.js';
import {
    assertFunctions,
    dragRange,
    flameOf,
    isChromium,
    numberIn,
    press,
    rowsOf,
    test,
    textOf,
    totalOf,
    type,
    visit,
} from './harness.js';

const NAMES = [
    "</script><script>document.title='broken'</script>",
    '<!--<script>',
    '<img src=x onerror=alert(1)>',
    '"quoted" \'twice\' &amp; \\',
    'two\\x0alines\\x1b[31m',
    'bad\\xff\\xc0utf8',
    '__proto__',
];

await test('names stay text in every view', () =>
    visit([built('names')], async page => {
        assert.deepEqual(
            (await rowsOf(page, '#functions')).map(row => row.Function),
            NAMES,
        );
        assert.deepEqual(
            await page.locator('.lane .cut').allTextContents(),
            NAMES.map((name, i) => `${name} [${1001 + i}]`),
        );
        assert.ok((await textOf(page, '#warnings')).includes(NAMES[0]));
        await press(page, 'Call tree');
        assert.deepEqual(
            (await rowsOf(page, '#tree')).map(row => row.Path),
            NAMES,
        );
        for (const [i, name] of NAMES.entries()) {
            await page
                .locator('#flame rect')
                .nth(i + 1)
                .hover();
            assert.equal(await textOf(page, '#tooltip strong'), name);
            await page.locator('#tree .body .row').nth(i).click();
            assert.equal(await textOf(page, '#details h2'), name);
        }
        assert.equal(await page.locator('img, script').count(), 3);
    }));

await test('the policy stops any script but its own', () =>
    visit([built('shop')], async page => {
        page.removeAllListeners('console').removeAllListeners('pageerror');
        const policy = String(await page.getAttribute('meta[http-equiv]', 'content'));
        assert.match(policy, /^default-src 'none';/);
        assert.doesNotMatch(policy, /unsafe|\*/);
        const adding = page.evaluate(() => {
            const script = document.createElement('script');
            script.text = 'document.title = "ran"';
            document.body.append(script);
        });
        await (isChromium() ? assert.rejects(adding) : adding.catch(() => {}));
        assert.notEqual(await page.title(), 'ran');
    }));

await test('488,280 paths fit in 5 MB, with exact totals and what is pruned marked', () =>
    visit([built('forest')], async page => {
        assert.ok(statSync(pageOf(['forest.trc'])).size <= 5e6);
        const expected = jsonRows('forest.trc');
        await assertFunctions(page, expected, '_net_ns');
        assert.equal(numberIn(await page.locator('#totals dd').last().innerText()), 488280);
        assert.match(
            await textOf(page, '#flame-note'),
            /Pruned paths, in grey, hold \d+\.\d% of the time/,
        );

        await dragRange(page, 0.2, 0.8);
        const inRange = jsonRows(
            'forest.trc',
            ...(await textOf(page, '#range-note code')).split(' '),
        );
        assert.equal(
            await totalOf(page),
            inRange.reduce((sum, row) => sum + row.exclusive_net_ns, 0),
        );
        const [pruned, heaviest] = await rowsOf(page, '#functions');
        assert.equal(pruned.Function, '(pruned)');
        assert.match(`${heaviest.Exclusive} ${heaviest.Calls}`, /^≥.* ≥/);
    }));

await test('functions are pruned too, until the file fits', () =>
    visit([built('verbose')], async page => {
        assert.ok(statSync(pageOf(['verbose.trc'])).size <= 5e6);
        const rows = await rowsOf(page, '#functions');
        assert.match(rows[0].Function, /^\([\d,]+ pruned functions\)$/);
        assert.equal(
            numberIn(rows[0].Function) + numberIn(await textOf(page, '#table-note')),
            25000,
        );
        assert.equal(await totalOf(page), (25000 * (100 + 25099)) / 2);
    }));

await test('--depth prunes the tree, but not the functions', () =>
    visit([built('shop'), '--raw', '--depth', '1'], async page => {
        assert.deepEqual(await flameOf(page), [
            'all 100',
            'main 83, work 17',
            '(15 pruned paths) 83, (1 pruned path) 4',
        ]);
        await assertFunctions(page, jsonRows('shop.trc'), '_ns');
        await press(page, 'Bottom-up');
        assert.match((await flameOf(page))[2], /^\(on pruned or folded paths\) 29,/);
    }));

await test('frames too narrow to draw can be zoomed into', () =>
    visit([built('sliver')], async page => {
        await type(page, 'g', 'ArrowDown', 'ArrowRight');
        assert.match(await textOf(page, '#flame-note'), /^2 narrow frames: inclusive 16.0 µs/);
        await type(page, 'Enter', 'n');
        assert.deepEqual(await flameOf(page), ['all 100', 'crumb 75, speck 25']);
    }));

await test('a recursion 20,000 deep opens in both directions', () =>
    visit([built('abyss')], async page => {
        assert.match(String((await flameOf(page)).at(-1)), /^1 deeper frame/);
        await page.locator('#flame rect').last().click();
        assert.equal((await flameOf(page))[1], '… 246 levels … 100');
        await type(page, 'c', 'b', 'l', 'ArrowRight', 'Escape', 'f');
        await assertFunctions(page, jsonRows('abyss.trc'), '_net_ns');
    }));

await test('a cut trace and an empty one say what they lack', async () => {
    once('cut', () => {
        copyFileSync(`${SCRATCH}/${built('shop')}`, `${SCRATCH}/cut.trc`);
        truncateSync(`${SCRATCH}/cut.trc`, statSync(`${SCRATCH}/cut.trc`).size - 5);
    });
    await visit(['cut.trc'], async page => {
        assert.match(await textOf(page, '#caveats'), /cut short/);
        await page.click('#warnings summary');
        assert.match(await textOf(page, '#warnings ul'), /cut\.trc/);
    });
    await visit([built('nothing')], async page => {
        assert.match(await textOf(page, '#warnings'), /no calls were recorded/);
        await type(page, 'b', 'c', 'ArrowDown', 'ArrowRight', 'g', 'ArrowRight', 'Enter');
        assert.equal(await textOf(page, '#flame'), 'There is no time to show.');
    });
});
