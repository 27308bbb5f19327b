/* Source lines, from a real program with two files of one base name. */
import assert from 'node:assert/strict';
import {appendFileSync, mkdirSync, renameSync, utimesSync, writeFileSync} from 'node:fs';
import {dirname} from 'node:path';
import {test} from 'node:test';
import {BUILD, SCRATCH, run, textOf, visit} from './harness.js';

const FILES = {
    'main.c':
        'int left(int), right(int);\nint main(void) { return left(0) + right(0); }\nint after;\n',
    'left/part.c':
        '\nint left(int x)\n{\n\tif (x) {\n' +
        '\t\treturn 1; /* </script><!-- \x1b \xff */\n\t}\n\treturn 0;\n}\nint later;\n',
    'right/part.c': 'int right(int x) {\r\n    return 2 * x;\r\n}',
};

/**
 * Leaves its trace in out.trc.
 * @param {string} compiler
 * @param {...string} flags
 */
function buildAndRun(compiler, ...flags) {
    for (const [name, text] of Object.entries(FILES)) {
        mkdirSync(dirname(`${SCRATCH}/${compiler}/${name}`), {recursive: true});
        writeFileSync(`${SCRATCH}/${compiler}/${name}`, text, 'latin1');
    }
    run(
        compiler,
        '-gdwarf-5',
        '-finstrument-functions',
        ...flags,
        ...Object.keys(FILES).map(name => `${compiler}/${name}`),
        `-L${BUILD}/lib`,
        `-Wl,-rpath,${BUILD}/lib`,
        '-ltrace',
        '-o',
        'program',
    );
    run('./program');
}

/**
 * @param {import('./harness.js').Page} page
 * @param {string} name
 */
async function sourceOf(page, name) {
    await page.locator(`#functions [title="${name}"]`).click();
    return textOf(page, '#source');
}

/** @param {string} file */
function makeNewer(file) {
    const tomorrow = new Date(Date.now() + 86400e3);
    utimesSync(`${SCRATCH}/${file}`, tomorrow, tomorrow);
}

await test('each function shows its own lines, and a newer file is flagged', async () => {
    buildAndRun('gcc');
    makeNewer('gcc/right/part.c');
    await visit([], async page => {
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
    renameSync(`${SCRATCH}/gcc`, `${SCRATCH}/moved`);
    await visit([], async page =>
        assert.match(await sourceOf(page, 'left'), /could not be read.*--source-map/),
    );
    await visit(['--source-map', `${SCRATCH}/gcc=moved`], async page =>
        assert.match(await sourceOf(page, 'left'), /int left/),
    );
});

await test("Clang's checksums decide, whatever the files' times say", async () => {
    buildAndRun('clang', '-gz');
    makeNewer('clang/left/part.c');
    appendFileSync(`${SCRATCH}/clang/right/part.c`, '\n');
    utimesSync(`${SCRATCH}/clang/right/part.c`, 1, 1);
    await visit([], async page => {
        assert.match(await sourceOf(page, 'left'), /checksum matches/);
        assert.equal(await page.locator('#source .flag').count(), 0);
        assert.match(await sourceOf(page, 'right'), /changed after the build/);
    });
});
