/* Shows the page's single tooltip beside the pointer. */
import {clamp, facts, find, make} from '../model/dom.js';
import {legendNode, marksIn} from '../model/figure.js';

/**
 * @param {MouseEvent} event
 * @param {string} title
 * @param {Facts} pairs
 */
export function showTooltip(event, title, pairs) {
    const tip = find('#tooltip'),
        gap = 14;
    tip.replaceChildren(make('strong', '', title), facts('', pairs));
    tip.append(legendNode(marksIn(tip)));
    tip.hidden = false;
    const {clientWidth, clientHeight} = document.documentElement;
    const below = event.clientY + gap + tip.offsetHeight < clientHeight;
    tip.style.left = `${clamp(event.clientX + gap, 0, clientWidth - tip.offsetWidth - 4)}px`;
    tip.style.top = `${event.clientY + (below ? gap : -gap - tip.offsetHeight)}px`;
}

export function hideTooltip() {
    find('#tooltip').hidden = true;
}
