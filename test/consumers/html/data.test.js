/* What the page says about its selection and its marks, and the data beyond calls and times. */
import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {BUILD, SCRATCH, built, recorded, work} from './fixtures.js';
import {frameOf, select, test, textOf, visit} from './harness.js';

const MEDLEY = built('medley');

await test('a page says what narrowed it', async () => {
    for (const option of [
        ['--label', 'kind=big*'],
        ['--thread', 'main'],
        ['--focus', 'bee'],
        ['--exclude', 'cat'],
    ]) {
        await visit([MEDLEY, ...option], async page => {
            const text = (await textOf(page, '#app')).replaceAll("'", '');
            assert.ok(text.includes(`only ${option.join(' ')}`));
            assert.doesNotMatch(text, /over all paths/);
        });
    }
});

await test('under --focus, no caller is invented, and threads have their focused time', () =>
    visit([built('shop'), '--raw', '--focus', 'token'], async page => {
        assert.deepEqual(await page.locator('.lane-name small').allInnerTexts(), [
            '3.00 ms',
            '500 µs',
        ]);
        assert.match(await textOf(page, '#callers'), /\(callers outside --focus\)/);
    }));

await test('a function on folded paths is not said to have no callees', () =>
    visit([recorded('one-path', {TRACE_MODE: 'summary', TRACE_MAX_PATHS: '1'})], async page => {
        await select(page, 'descend');
        assert.match(
            await textOf(page, '#callees'),
            /^Callees\s*unknown\s+A summary folded some paths/,
        );
    }));

await test('the marks are in the header, the graph and the panel, with their meaning', () =>
    visit([MEDLEY], async page => {
        assert.match(await textOf(page, '#totals'), /\d\+\*/);
        assert.match(await textOf(page, '#flame g[name="loop"]'), />\d/);
        await select(page, 'loop');
        assert.match(
            await textOf(page, '#details'),
            /max\s+[\d.]+ .s\?[^]*\? some calls have no duration/,
        );
        assert.match(await textOf(page, '#callees'), /\d\*[^]*\* untimed calls/);
    }));

await test('a frame with a wide range is hatched', () =>
    visit([built('doubts')], async page => {
        const hatched = page.locator('#flame g:has(.doubtful)');
        assert.deepEqual(
            await hatched.evaluateAll(boxes => boxes.map(box => box.getAttribute('name'))),
            ['main', 'dense'],
        );
    }));

await test('samples give hot lines, in a list and beside the source', () => {
    writeFileSync(
        `${SCRATCH}/hot.c`,
        'void crunch(void)\n{\n    often();\n    seldom();\n}\nint SECRET;\n',
    );
    return visit([built('samples')], async page => {
        assert.match(
            await textOf(page, '#lines'),
            /hot.c:3\s+300 ms\s+74.6%\s+hot.c:4\s+100 ms\s+24.9%/,
        );
        assert.deepEqual(await page.locator('.heat > span').allTextContents(), [
            ' ',
            ' ',
            '74.6%',
            '24.9%',
        ]);
        assert.match(await textOf(page, '.source code'), /seldom\(\);$/);
    });
});

await test("library calls are told from the program's own", () => {
    const command = [`${BUILD}/bin/trace-ctl`, 'run', '-o', 'library.trc', work('plain')];
    return visit([recorded('library', {}, command)], async page => {
        await select(page, 'nanosleep');
        assert.match(await textOf(page, '#functions .library'), /nanosleep\s*libc/);
        assert.match(await textOf(page, '#summary .place'), /^library call/);
        await page.keyboard.press(']');
        assert.equal(await page.locator('#flame .library').count(), 1);
        assert.ok(await frameOf(page, 'nap').isVisible());
    });
});
