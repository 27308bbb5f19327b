/* Holds every figure and mark of the page against the command line's tables, for each kind of
 * trace, over the whole run and over random ranges, under each switch and at each width. */
import assert from 'node:assert/strict';
import {BUILD, PROJECT, WITH_HOOKS, analyze, built, recorded, work} from './fixtures.js';
import {WIDTHS, dragRange, resize, test, visit} from './harness.js';
import {readEverything} from './page_reader.js';

/** @typedef {Record<string, string>} Cells */
/** @typedef {Awaited<ReturnType<typeof readEverything>>} Shown */

const MEDLEY = built('medley');
const SWITCHES = [[], ['--running'], ['--raw'], [], ['--raw', '--running']];

/**
 * For each kind: the number of ranges to try, and what to give trace-analyze.
 * @type {Record<string, () => [number, ...string[]]>}
 */
const KINDS = {
    'a trace with every mark': () => [5, MEDLEY],
    'two processes': () => [2, MEDLEY, built('other-medley')],
    '--focus': () => [2, MEDLEY, '--focus', 'bee;fox'],
    '--exclude': () => [2, MEDLEY, '--exclude', 'loop;cat'],
    '--label and --thread': () => [2, MEDLEY, '--label', 'kind=big*', '--thread', '1002'],
    'a window': () => [2, MEDLEY, '--from', '100123ns', '--to', '901234ns'],
    'a real run': () => [4, recorded('default', {})],
    'a run whose hooks were removed': () => [1, recorded('skipped', {TRACE_TINY: 'skip'})],
    'a killed run': () => [2, recorded('killed', {}, [work('hooked', ...WITH_HOOKS), 'kill'])],
    'a summary with folded paths': () => [
        0,
        recorded('folded', {TRACE_MODE: 'summary', TRACE_MAX_PATHS: '4'}),
    ],
    'a flight recorder of version 2': () => [1, `${PROJECT}test/samples/version2-ring.trc`],
    samples: () => [2, built('samples')],
    'Windows, with a PDB': () => [2, `${BUILD}/html/windows/pdb.trc`],
};

/**
 * The page has typographic signs where a terminal has ASCII.
 * @param {string} text
 */
function plain(text) {
    return text.replace(/[–−]/g, '-').replaceAll('µ', 'u');
}

/**
 * Reads a table of the command line. A figure ends where its title does, and its marks follow.
 * Each row also gets its `path`.
 * @param {string[]} words
 */
function tableOf(...words) {
    const [heading, ...lines] = (analyze(...words, '--top', 'all').split('\n\n')[1] ?? '')
        .trimEnd()
        .split('\n');
    if (!heading.includes(' share ')) return [];
    const titles = [...heading.matchAll(/\S+/g)],
        nameStart = titles.pop()?.index;
    /** @type {string[]} */
    const stack = [];
    return lines.map(line => {
        const name = line.slice(nameStart);
        stack.splice(name.search(/\S/) / 2, Infinity, name.trim());
        const cells = titles.map(({0: title, index}) => {
            const end = index + title.length,
                [figure] = /\S+( [num]?s)?$/.exec(line.slice(0, end)) ?? [];
            return [title, `${figure}${/^\S*/.exec(line.slice(end))}`];
        });
        return /** @type {Cells} */ ({...Object.fromEntries(cells), path: stack.join(' > ')});
    });
}

/**
 * Each figure that both sides have must be the same, and that must be more than the path.
 * @param {string} place
 * @param {Cells[]} shown
 * @param {Cells[]} expected
 */
function assertSame(place, shown, expected, isComplete = true) {
    const paths = (/** @type {Cells[]} */ rows) => rows.map(({path}) => path).sort();
    if (isComplete) assert.deepEqual(paths(shown), paths(expected), place);
    for (const row of shown) {
        const other = expected.find(({path}) => path === row.path) ?? {},
            titles = Object.keys(row).filter(title => title in other);
        assert.ok(titles.length > 1, `${place}: ${row.path}`);
        for (const title of titles)
            assert.equal(
                `${place}: ${title} of ${row.path} is ${plain(row[title])}`,
                `${place}: ${title} of ${row.path} is ${other[title]}`,
            );
    }
}

/**
 * @param {Shown} shown
 * @param {string[]} words
 * @returns {void}
 */
function assertViews(shown, words) {
    const place = words.join(' '),
        text = analyze(...words, '--top', 'all'),
        paths = tableOf(...words, '--by-path');
    assertSame(`functions of ${place}`, shown.functions, tableOf(...words));
    assertSame(`tree of ${place}`, shown.tree, paths);
    assertSame(`flame graph of ${place}`, shown.flame, paths, false);
    assertSame(
        `panel of ${place}`,
        shown.panels.map(({figures}) => figures),
        tableOf(...words),
        false,
    );
    const [, bound, calls, time] =
        /: (at least )?(?:([\d,]+) calls? in|.*samples,) (.*?) (?:net|raw|of )/.exec(text) ?? [];
    assert.equal(plain(shown.time), time, place);
    assert.equal(shown.calls?.replace('*', ''), calls && calls + (bound ? '+' : ''), place);
    for (const legend of shown.legends) assert.ok(text.includes(legend), legend);
    for (const {figures, callers, callees} of shown.panels) {
        assertSame(
            `callers of ${figures.path}, ${place}`,
            callers,
            tableOf(...words, '--callers', figures.path),
        );
        assertSame(
            `callees of ${figures.path}, ${place}`,
            callees,
            tableOf(...words, '--callees', figures.path),
        );
    }
}

/**
 * Checks the parts that do not follow a range.
 * @param {Shown} shown
 * @param {string[]} words
 */
function assertWholeRun(shown, words) {
    const {warnings} = JSON.parse(analyze(...words, '--format', 'json'));
    for (const warning of warnings) assert.ok(shown.warnings.includes(warning), warning);
    if (!words.includes('--focus') && !words.includes('--exclude'))
        assertSame('threads', shown.threads, tableOf(...words, '--by-thread', '--running'), false);
    for (const {figures, percentiles, slowest} of shown.panels) {
        if (percentiles.max)
            assertSame('percentiles', [percentiles], tableOf(...words, '--percentiles'), false);
        if (!slowest.length) continue;
        const listed = analyze(...words, '--slowest', figures.path, '--top', '3').matchAll(
            /^\d\. (.*?) in /gm,
        );
        assert.deepEqual(
            slowest.map(plain),
            [...listed].map(([, time]) => time.replace('at least ', '>')),
        );
    }
}

let seed = 1,
    turn = 0;
const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

for (const [kind, make] of Object.entries(KINDS)) {
    await test(`the page agrees with the command line: ${kind}`, async () => {
        const [ranges, ...words] = make(),
            files = words.filter(word => word.endsWith('.trc'));
        await visit(words, async page => {
            for (let round = 0; round <= ranges; round++, turn++) {
                const switches = SWITCHES[turn % SWITCHES.length],
                    from = 0.9 * random();
                await resize(page, WIDTHS[turn % WIDTHS.length]);
                if (round) await dragRange(page, from, from + 0.04 + (0.96 - from) * random() ** 2);
                const shown = await readEverything(page, switches, Math.floor(1000 * random()));
                assert.equal(shown.options.length > 0, round > 0);
                assertViews(shown, [
                    ...(round ? [...files, ...shown.options] : words),
                    ...switches,
                ]);
                if (!round) assertWholeRun(shown, [...words, ...switches]);
            }
        });
    });
}
