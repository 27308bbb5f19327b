/* Runs the report's tests in one browser. Arguments pick some of the files. */
import {browser} from './harness.js';

const SUITES = ['views', 'ranges', 'timeline', 'sources', 'extremes'];

try {
    for (const suite of process.argv.length > 2 ? process.argv.slice(2) : SUITES)
        await import(`./${suite}.test.js`);
} finally {
    await browser.close();
}
