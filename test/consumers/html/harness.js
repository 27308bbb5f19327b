/* Opens reports, and reads them as a user would. Each visit fails on a console message or a request
 * for anything but the file itself. */
import assert from 'node:assert/strict';
import {test as nodeTest} from 'node:test';
import {pathToFileURL} from 'node:url';
import {READY, startBrowser} from './browser.js';
import {pageOf} from './fixtures.js';

/** @typedef {import('playwright-core').Page} Page */

export const WIDTHS = [400, 1024, 1280];
const HEIGHT = 900,
    PATIENCE_MS = 30000;

/**
 * One tab serves all visits, since starting a renderer costs more than most tests.
 * @type {{name: string, tab: Page}}
 */
let current;

/**
 * @param {string} name
 * @param {() => Promise<void>} runTests
 */
export async function inBrowser(name, runTests) {
    const browser = await startBrowser(name);
    try {
        current = {name, tab: await browser.newPage()};
        await runTests();
    } finally {
        await browser.close();
    }
}

export function isChromium() {
    return current.name === 'chromium';
}

/**
 * @param {string} title
 * @param {() => Promise<void>} check
 */
export function test(title, check) {
    return nodeTest(`${current.name}: ${title}`, check);
}

/**
 * Changes the window's width, and waits until the page has followed.
 * @param {Page} page
 * @param {number} width
 */
export async function resize(page, width) {
    await page.setViewportSize({width, height: HEIGHT});
    await page.evaluate(async () => {
        scrollTo(0, 0);
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
}

/**
 * @param {string[]} words for trace-analyze
 * @param {(page: Page) => Promise<void>} use
 */
export async function visit(words, use, width = 1280) {
    const address = pathToFileURL(pageOf(words)).href;
    const page = current.tab;
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? PATIENCE_MS));
    if (page.viewportSize()?.width !== width || page.viewportSize()?.height !== HEIGHT)
        await page.setViewportSize({width, height: HEIGHT});
    /** @type {string[]} */
    const faults = [];
    page.on('console', message => faults.push(message.text()));
    page.on('pageerror', error => faults.push(error.stack || error.message));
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
 * Selects a function by a search and a click.
 * @param {Page} page
 * @param {string} name
 */
export async function select(page, name) {
    await page.fill('#search', `/^${name.replace(/\W/g, '\\$&')}$/`);
    await page.locator('#functions .body .row').click();
}

/**
 * The text as it reads. A long name is in two parts, which are joined here.
 * @param {Page} page
 * @param {string} selector
 */
export function textOf(page, selector) {
    return page.locator(selector).evaluate(element => {
        let text = element instanceof HTMLElement ? element.innerText : String(element.textContent);
        for (const tail of element.querySelectorAll('.tail')) {
            const head = tail.previousSibling?.textContent;
            text = text.replace(`${head}\n${tail.textContent}`, () => `${head}${tail.textContent}`);
        }
        return text;
    });
}

/**
 * The first number in a text.
 * @param {string | null} text
 */
export function numberIn(text) {
    return Number(/[\d,]+/.exec(String(text))?.[0].replaceAll(',', ''));
}

/**
 * The exact time at the top of the page.
 * @param {Page} page
 */
export async function totalOf(page) {
    return numberIn(await page.locator('#totals [title]').first().getAttribute('title'));
}

/**
 * The rows in sight, by heading. A name is taken from its title, and so is an exact figure.
 * @param {Page} page
 * @param {string} table
 */
export function rowsOf(page, table, isExact = false) {
    return page.locator(table).evaluate((element, exact) => {
        const headings = [...element.querySelectorAll('[role=columnheader]')].map(cell =>
            String(cell.textContent),
        );
        return [...element.querySelectorAll('.body .row')].map(row =>
            Object.fromEntries(
                [...row.children].map((cell, i) => [
                    headings[i],
                    ((exact || !i) && cell.querySelector('[title]')?.getAttribute('title')) ||
                        String(cell.textContent),
                ]),
            ),
        );
    }, isExact);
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
    const rows = await rowsOf(page, '#functions', true);
    assert.ok(rows.length >= Math.min(6, expected.length));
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
