/* For the benchmark: prints the milliseconds from opening a report until it is painted, and from
 * the key for Bottom-up until that is. The browser is already running, as a user's would be. */
import {pathToFileURL} from 'node:url';
import {READY, startBrowser} from './browser.js';

const browser = await startBrowser();
const page = await browser.newPage({viewport: {width: 1920, height: 1080}});
const painted = () =>
    page.evaluate(async () => {
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        return performance.now();
    });
await page.goto(pathToFileURL(process.argv[2]).href);
await page.waitForSelector(READY);
const openMs = await painted();
await page.keyboard.press('b');
console.log(openMs, (await painted()) - openMs);
await browser.close();
