/* Runs the report's tests in the browser that TEST_BROWSER names. Arguments pick files. */
import {BROWSER} from './fixtures.js';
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

await inBrowser(BROWSER, async () => {
    for (const suite of process.argv.length > 2 ? process.argv.slice(2) : SUITES)
        await import(`./${suite}.test.js`);
});
