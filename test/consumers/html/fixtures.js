/* Makes traces and reports, and runs the command line. Each is made once. */
import {execFileSync, spawnSync} from 'node:child_process';
import {mkdirSync, rmSync} from 'node:fs';
import {fileURLToPath} from 'node:url';

export const BUILD = process.env.BUILD ?? `${process.cwd()}/build`;
export const BROWSER = process.env.TEST_BROWSER ?? 'chromium';
export const SCRATCH = `${BUILD}/html/scratch-${BROWSER}`;
export const PROJECT = fileURLToPath(new URL('../../..', import.meta.url));
export const PROGRAMS = `${PROJECT}test/consumers/html/programs`;
export const WITH_HOOKS = [
    '-finstrument-functions',
    `-L${BUILD}/lib`,
    `-Wl,-rpath,${BUILD}/lib`,
    '-ltrace',
];

rmSync(SCRATCH, {recursive: true, force: true});
mkdirSync(SCRATCH, {recursive: true});

/** @type {Map<string, any>} */
const made = new Map();

/**
 * @template Result
 * @param {string} key
 * @param {() => Result} make
 * @returns {Result}
 */
export function once(key, make) {
    if (!made.has(key)) made.set(key, make());
    return made.get(key);
}

/**
 * @param {string} program
 * @param {...string} words
 */
export function run(program, ...words) {
    return execFileSync(program, words, {
        cwd: SCRATCH,
        encoding: 'utf8',
        stdio: 'pipe',
        maxBuffer: 1 << 28,
    });
}

/** @param {...string} words */
export function analyze(...words) {
    return once(JSON.stringify(words), () => run(`${BUILD}/bin/trace-analyze`, ...words));
}

/**
 * Returns the path of the page.
 * @param {string[]} words for trace-analyze
 */
export function pageOf(words) {
    const file = once(`page ${JSON.stringify(words)}`, () => `${SCRATCH}/page-${made.size}.html`);
    analyze(...words, '-o', file);
    return file;
}

/**
 * One of traces.c or awkward_traces.c.
 * @param {string} name
 */
export function built(name) {
    once(name, () => run(`${BUILD}/test/html-traces`, name, `${name}.trc`));
    return `${name}.trc`;
}

/**
 * Compiles programs/work.c, and returns the program.
 * @param {string} name
 * @param {...string} flags
 */
export function work(name, ...flags) {
    once(name, () =>
        run('gcc', '-O2', '-g', `${PROGRAMS}/work.c`, '-pthread', ...flags, '-o', name),
    );
    return `./${name}`;
}

/**
 * Runs a command, which may get killed, and returns its trace.
 * @param {string} name
 * @param {Record<string, string>} settings
 * @param {string[]} command
 */
export function recorded(name, settings, [program, ...words] = [work('hooked', ...WITH_HOOKS)]) {
    const env = {...process.env, TRACE_OUT: `${name}.trc`, ...settings};
    once(`${name}.trc`, () => spawnSync(program, words, {cwd: SCRATCH, env}));
    return `${name}.trc`;
}

/**
 * @param {...string} words
 * @returns {Record<string, any>[]}
 */
export function jsonRows(...words) {
    return JSON.parse(analyze(...words, '--format', 'json')).rows;
}
