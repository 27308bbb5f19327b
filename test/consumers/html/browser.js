/* Starts the system's browsers, or those that CHROMIUM and FIREFOX name. */
import playwright from 'playwright-core';

/** What is on the page once all of it has been drawn. */
export const READY = '#details > *';

/**
 * Playwright's usual driver for Firefox needs a patched build. This one speaks WebDriver BiDi.
 * @type {import('playwright-core').BrowserType}
 */
const plainFirefox = Reflect.get(playwright, '_bidiFirefox');

export function startBrowser(name = 'chromium') {
    return name === 'firefox'
        ? plainFirefox.launch({executablePath: process.env.FIREFOX ?? '/usr/bin/firefox-esr'})
        : playwright.chromium.launch({executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium'});
}
