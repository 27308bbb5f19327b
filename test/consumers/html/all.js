/* Runs the report's tests in each browser in turn. Arguments pick some of the files, and BROWSERS
 * some of the browsers. */
import {inBrowser} from './harness.js';

const SUITES = [
    'views',
    'ranges',
    'timeline',
    'finding',
    'changes',
    'data',
    'sources',
    'extremes',
    'agreement',
];

for (const browser of process.env.BROWSERS?.split(' ') ?? ['chromium', 'firefox']) {
    await inBrowser(browser, async () => {
        for (const suite of process.argv.length > 2 ? process.argv.slice(2) : SUITES)
            await import(`./${suite}.test.js?${browser}`);
    });
}
