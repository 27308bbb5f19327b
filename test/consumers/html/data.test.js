/* What the page says about its selection and its marks, and the data beyond calls and times. */
import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {
    BUILD,
    PROGRAMS,
    SCRATCH,
    WITH_HOOKS,
    analyze,
    built,
    once,
    recorded,
    run,
    work,
} from './fixtures.js';
import {flameOf, frameOf, press, select, test, textOf, visit} from './harness.js';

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

function watchedTrace() {
    once('watched', () =>
        run('gcc', '-g', `${PROGRAMS}/watched.c`, ...WITH_HOOKS, '-o', 'watched'),
    );
    return recorded('watched', {TRACE_VALUES: 'reserve', TRACE_WATCH: 'allocations,locks'}, [
        './watched',
    ]);
}

await test('a selected call has its values, and the holder of the lock that it waited for', () =>
    visit([watchedTrace()], async page => {
        await select(page, 'reserve');
        await page.locator('#slowest > div', {hasText: '3145728'}).locator('button').click();
        assert.match(
            await textOf(page, '#call'),
            /values\s+\(bytes=3145728\) = 1\s+called at\s+\S*watched\.c:\d+/,
        );

        await press(page, 'Whole run');
        await select(page, 'post');
        await page.locator('#slowest button').click();
        const [, lock] = /^ {2}lock +(.*)/m.exec(analyze('watched.trc', '--slowest', 'post')) ?? [];
        assert.match(lock, /for ledger, held by audit/);
        assert.ok((await textOf(page, '#call')).includes(lock));
        assert.match(await textOf(page, '#locks'), /in 1 wait for ledger, held by audit/);
    }));

await test('the flame graph can go by allocated bytes', () =>
    visit([watchedTrace()], async page => {
        await press(page, 'Allocated');
        assert.deepEqual((await flameOf(page)).slice(-1), ['reserve 75']);
        assert.match(await textOf(page, '#flame g[name="load"]'), /3.00 MiB/);
        await frameOf(page, 'reserve').click();
        assert.match(await textOf(page, '#allocations'), /allocated\s+4.00 MiB\s+allocations\s+2/);
    }));
