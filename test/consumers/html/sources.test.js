/* Source lines, from real programs. */
import assert from 'node:assert/strict';
import {
    appendFileSync,
    mkdirSync,
    readFileSync,
    renameSync,
    utimesSync,
    writeFileSync,
} from 'node:fs';
import {dirname} from 'node:path';
import {inflateSync} from 'node:zlib';
import {BUILD, PROGRAMS, SCRATCH, WITH_HOOKS, once, pageOf, recorded, run} from './fixtures.js';
import {select, test, textOf, visit} from './harness.js';

/** Two of the files have one base name. */
const FILES = {
    'main.c':
        'int left(int), right(int);\nint main(void) { return left(0) + right(0); }\nint after;\n',
    'left/part.c':
        '\nint left(int x)\n{\n\tif (x) {\n' +
        '\t\treturn 1; /* </script><!-- \x1b \xff */\n\t}\n\treturn 0;\n}\nint later;\n',
    'right/part.c': 'int right(int x) {\r\n    return 2 * x;\r\n}',
};

/**
 * Builds the files in a folder, lets `change` work on them, and returns the trace of the program.
 * @param {string} folder
 * @param {string[]} compiler
 * @param {() => void} change
 */
function traceOfFiles(folder, [compiler, ...flags], change) {
    return once(folder, () => {
        const paths = Object.entries(FILES).map(([name, text]) => {
            mkdirSync(dirname(`${SCRATCH}/${folder}/${name}`), {recursive: true});
            writeFileSync(`${SCRATCH}/${folder}/${name}`, text, 'latin1');
            return `${folder}/${name}`;
        });
        run(compiler, '-gdwarf-5', ...flags, ...paths, ...WITH_HOOKS, '-o', `${folder}-program`);
        const trace = recorded(folder, {}, [`./${folder}-program`]);
        change();
        return trace;
    });
}

/**
 * @param {string} name
 * @param {string[]} compiler
 */
function traceOfExtents(name, [compiler, ...flags]) {
    once(name, () =>
        run(compiler, '-g', ...flags, `${PROGRAMS}/extents.cc`, ...WITH_HOOKS, '-o', name),
    );
    return recorded(name, {}, [`./${name}`]);
}

/**
 * The functions in the data of a page, whether it shows them or not.
 * @param {string[]} words
 * @returns {{label: string, source?: {lines: string[]}}[]}
 */
function functionsInPage(...words) {
    const [, data] = /id="data">([^<]*)/.exec(readFileSync(pageOf(words), 'utf8')) ?? [];
    return JSON.parse(inflateSync(Buffer.from(data, 'base64')).toString()).functions;
}

/**
 * @param {import('./harness.js').Page} page
 * @param {string} name
 */
async function sourceOf(page, name) {
    await select(page, name);
    return textOf(page, '#source');
}

/** @param {string} file */
function makeNewer(file) {
    const tomorrow = new Date(Date.now() + 86400e3);
    utimesSync(`${SCRATCH}/${file}`, tomorrow, tomorrow);
}

await test('each function shows its own lines, and a newer file is flagged', async () => {
    const trace = traceOfFiles('gcc', ['gcc'], () => makeNewer('gcc/right/part.c'));
    await visit([trace], async page => {
        assert.doesNotMatch(await sourceOf(page, 'left'), /newer|changed/);
        assert.equal(await textOf(page, '.source .numbers'), '2\n3\n4\n5\n6\n7\n8');
        assert.equal(
            await textOf(page, '.source code'),
            'int left(int x)\n{\n    if (x) {\n' +
                '        return 1; /* </script><!-- \\x1b \\xff */\n    }\n    return 0;\n}',
        );
        assert.match(
            await sourceOf(page, 'right'),
            /newer than the build[^]*{\n {4}return 2 \* x;\n}$/,
        );
        assert.match(await sourceOf(page, 'main'), /right\(0\); }$/);
    });
});

await test('moved source is found by --source-map', async () => {
    const trace = traceOfFiles('old', ['gcc'], () =>
        renameSync(`${SCRATCH}/old`, `${SCRATCH}/moved`),
    );
    await visit([trace], async page =>
        assert.match(await sourceOf(page, 'left'), /could not be read.*--source-map/),
    );
    await visit([trace, '--source-map', `${SCRATCH}/old=moved`], async page =>
        assert.match(await sourceOf(page, 'left'), /int left/),
    );
});

await test("Clang's checksums decide, whatever the files' times say", async () => {
    const trace = traceOfFiles('clang', ['clang', '-gz'], () => {
        makeNewer('clang/left/part.c');
        appendFileSync(`${SCRATCH}/clang/right/part.c`, '\n');
        utimesSync(`${SCRATCH}/clang/right/part.c`, 1, 1);
    });
    await visit([trace], async page => {
        assert.match(await sourceOf(page, 'left'), /checksum matches/);
        assert.equal(await page.locator('#source .flag').count(), 0);
        assert.match(await sourceOf(page, 'right'), /changed after the build/);
    });
});

/** @type {Record<string, () => string>} */
const BUILDS = {
    GCC: () => traceOfExtents('extents-gcc', ['g++']),
    'GCC -O2': () => traceOfExtents('extents-gcc-O2', ['g++', '-O2']),
    'Clang -O2': () => traceOfExtents('extents-clang-O2', ['clang++', '-O2']),
    'a PDB': () => `${BUILD}/html/windows/pdb.trc`,
    MinGW: () => `${BUILD}/html/windows/dwarf.trc`,
};

for (const [build, traceOf] of Object.entries(BUILDS)) {
    await test(`a function's source ends where its code does, with ${build}`, async () => {
        const functions = functionsInPage(traceOf());
        const linesOf = (/** @type {RegExp} */ name) =>
            String(functions.find(({label}) => name.test(label))?.source?.lines.join('\n'));
        assert.equal(linesOf(/^by_macro/), 'GETTER(by_macro, 7)');
        assert.match(linesOf(/Account$/), /end of Account(\s+})?$/);
        assert.match(linesOf(/^with_braces/), /end of with_braces(\s+})?$/);
        assert.match(linesOf(/operator\(\)/), /end of the lambda(\s+};)?$/);
        assert.match(linesOf(/^main$/), /end of main(\s+})?$/);
        assert.doesNotMatch(JSON.stringify(functions), /SECRET/);
    });
}

await test('the page says that it contains source, and can be made without', async () => {
    const trace = BUILDS.GCC();
    await visit([trace], async page =>
        assert.match(await textOf(page, '#app'), /contains source code/),
    );
    assert.ok(functionsInPage(trace, '--no-source').every(({source}) => !source));
    await visit([trace, '--no-source'], async page => {
        assert.doesNotMatch(await textOf(page, '#app'), /contains source code/);
        assert.match(await sourceOf(page, 'main'), /made with --no-source/);
    });
});
