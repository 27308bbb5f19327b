/* Makes reports, opens them, and reads them as a user would. Each visit fails on a console message
 * or a request for anything but the file itself. */
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {existsSync, mkdirSync, rmSync} from 'node:fs';
import {pathToFileURL} from 'node:url';
import {READY, startBrowser} from './browser.js';

/** @typedef {import('playwright-core').Page} Page */

export const BUILD = process.env.BUILD ?? `${process.cwd()}/build`;
export const SCRATCH = `${BUILD}/html/scratch`;

rmSync(SCRATCH, {recursive: true, force: true});
mkdirSync(SCRATCH, {recursive: true});

export const browser = await startBrowser();

/** One serves all visits, since starting a renderer costs more than most tests. */
let tab = await browser.newPage();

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
    return run(`${BUILD}/bin/trace-analyze`, ...words);
}

/**
 * One of traces.c.
 * @param {string} name
 */
export function built(name) {
    const file = `${name}.trc`;
    if (!existsSync(`${SCRATCH}/${file}`)) run(`${BUILD}/test/html-traces`, name, file);
    return file;
}

/**
 * @param {...string} words
 * @returns {Record<string, any>[]}
 */
export function jsonRows(...words) {
    return JSON.parse(analyze(...words, '--format', 'json')).rows;
}

/**
 * @param {string[]} words for trace-analyze
 * @param {(page: Page) => Promise<void>} use
 * @param {{width?: number, colorScheme?: 'light' | 'dark'}} [options]
 */
export async function visit(words, use, {width = 1400, colorScheme = 'light'} = {}) {
    analyze(...words, '-o', 'report.html');
    const address = pathToFileURL(`${SCRATCH}/report.html`).href;
    if (tab.isClosed()) tab = await browser.newPage();
    const page = tab;
    await page.setViewportSize({width, height: 900});
    await page.emulateMedia({colorScheme});
    /** @type {string[]} */
    const faults = [];
    page.on('console', message => faults.push(message.text()));
    page.on('pageerror', error => {
        faults.push(error.stack || error.message);
        page.close();
    });
    page.on('dialog', dialog => faults.push(`dialog: ${dialog.message()}`));
    page.on('request', request => request.url() !== address && faults.push(request.url()));
    try {
        await page.goto(address);
        await page.waitForSelector(READY);
        await use(page);
    } finally {
        page.removeAllListeners();
        assert.deepEqual(faults, []);
    }
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
    return page.getByRole('button', {name, exact: true}).click();
}

/**
 * @param {Page} page
 * @param {...string} keys
 */
export async function type(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export function textOf(page, selector) {
    return page.locator(selector).innerText();
}

/**
 * The digits in a text.
 * @param {string | null} text
 */
export function numberIn(text) {
    return Number(String(text).replace(/\D/g, ''));
}

/**
 * The exact time at the top of the page.
 * @param {Page} page
 */
export async function totalOf(page) {
    return numberIn(await page.locator('#totals dd').first().getAttribute('title'));
}

/**
 * The rows in sight, by heading. A cell with a title gives that.
 * @param {Page} page
 * @param {string} table
 */
export function rowsOf(page, table) {
    return page.locator(table).evaluate(element => {
        const headings = [...element.querySelectorAll('[role=columnheader]')].map(cell =>
            String(cell.textContent),
        );
        return [...element.querySelectorAll('.body .row')].map(row =>
            Object.fromEntries(
                [...row.children].map((cell, i) => [
                    headings[i],
                    cell.querySelector('[title]')?.getAttribute('title') ??
                        String(cell.textContent),
                ]),
            ),
        );
    });
}

/**
 * Each row of the flame graph, as names and percent of the width.
 * @param {Page} page
 */
export function flameOf(page) {
    return page.locator('#flame svg').evaluate(svg => {
        /** @type {Map<number, string[]>} */
        const rows = new Map();
        for (const frame of svg.querySelectorAll('g')) {
            const {y, width} = /** @type {Element} */ (
                frame.querySelector('rect')
            ).getBoundingClientRect();
            const percent = Math.round((100 * width) / svg.clientWidth),
                row = Math.round(y / 19);
            rows.set(row, [...(rows.get(row) ?? []), `${frame.getAttribute('name')} ${percent}`]);
        }
        return [...rows.values()].map(row => row.join(', '));
    });
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function frameOf(page, name) {
    return page.locator(`#flame g[name="${name}"] rect`).first();
}

/**
 * Holds the rows in sight against those of --by-function.
 * @param {Page} page
 * @param {Record<string, any>[]} expected
 * @param {'_ns' | '_net_ns'} kind
 */
export async function assertFunctions(page, expected, kind, running = false) {
    const timeOf = (/** @type {Record<string, any>} */ row) =>
        row[`exclusive${kind}`] - (running ? row.waiting_ns : 0);
    const rows = await rowsOf(page, '#functions');
    assert.ok(rows.length >= Math.min(8, expected.length));
    for (const row of rows) {
        const json = expected.find(other => other.function === row.Function);
        assert.ok(json, row.Function);
        assert.deepEqual(
            [row.Function, ...[row.Calls, row.Exclusive, row.Inclusive].map(numberIn)],
            [
                json.function,
                json.calls,
                timeOf(json),
                json[`inclusive${kind}`] - (running ? json.inclusive_waiting_ns : 0),
            ],
        );
    }
    assert.equal(
        await totalOf(page),
        expected.reduce((sum, row) => sum + timeOf(row), 0),
    );
}

/**
 * @param {Page} page
 * @param {number} from
 * @param {number} to as fractions of the axis
 */
export async function dragRange(page, from, to) {
    const box = await page.locator('.lane canvas').first().boundingBox();
    assert.ok(box);
    await page.mouse.move(box.x + from * box.width, box.y + 5);
    await page.mouse.down();
    await page.mouse.move(box.x + to * box.width, box.y + 5, {steps: 2});
    await page.mouse.up();
}
