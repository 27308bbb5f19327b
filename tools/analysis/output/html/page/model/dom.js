/* Makes and finds elements. Text enters the page only as text nodes, so a name can never become
 * markup. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(string | Node)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children);
    return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function find(selector, within = document) {
    const element = within.querySelector(selector);
    if (!element) throw new Error(`the page has no ${selector}`);
    return /** @type {HTMLElement} */ (element);
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...(string | Node)} children
 */
export function button(className, action, ...children) {
    const element = make('button', className, ...children);
    element.type = 'button';
    element.addEventListener('click', action);
    return element;
}

/**
 * Makes a bar. Each part has a class name, and a fraction of the bar's width.
 * @param {...[string, number]} parts
 */
export function meter(...parts) {
    return make(
        'span',
        'meter',
        ...parts.map(([className, fraction]) => {
            const part = make('i', className);
            part.style.width = `${Math.min(100, 100 * fraction || 0)}%`;
            return part;
        }),
    );
}

/**
 * Makes a list of terms and their values.
 * @param {string} className
 * @param {Facts} pairs
 */
export function facts(className, pairs) {
    return make(
        'dl',
        className,
        ...pairs.map(([term, value]) =>
            make('div', '', make('dt', '', term), make('dd', '', value)),
        ),
    );
}

/**
 * Calls `actions[key]` for a key pressed in the element.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(element, actions) {
    element.addEventListener('keydown', event => {
        if (event.target !== element || event.ctrlKey || event.metaKey || !actions[event.key])
            return;
        event.preventDefault();
        actions[event.key](event);
    });
}

/**
 * Calls `redraw` whenever the element's width has changed.
 * @param {Element} element
 * @param {() => void} redraw
 */
export function onWidth(element, redraw) {
    let width = element.clientWidth;
    new ResizeObserver(() => {
        if (element.clientWidth !== width && element.clientWidth) requestAnimationFrame(redraw);
        width = element.clientWidth;
    }).observe(element);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
    return Math.max(least, Math.min(most, value));
}
