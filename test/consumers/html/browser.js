/* Starts the system's Chromium, or the one that CHROMIUM names. */
import {chromium} from 'playwright-core';

/** What is on the page once all of it has been drawn. */
export const READY = '#details > *';

export function startBrowser() {
    return chromium.launch({executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium'});
}
