/* Sets up the switches, the search, the theme, the help, and the keys that work anywhere on the
 * page. */
import {button, find, onKeys} from '../model/dom.js';
import {stepToMatch} from './flame.js';
import {report} from '../model/report.js';
import {choose, state, watch} from '../model/state.js';

/**
 * @template {keyof State} Key
 * @param {Key} key
 * @param {string} label
 * @param {[State[Key], string, string][]} choices value, text, hint
 */
function addSwitch(key, label, choices) {
    const group = find(`#switch-${key}`);
    group.className = 'switch';
    group.setAttribute('role', 'group');
    group.setAttribute('aria-label', label);
    for (const [value, text, hint] of choices) {
        const choice = button('', () => choose({[key]: value}), text);
        choice.title = hint;
        group.append(choice);
        watch([key], () => choice.setAttribute('aria-pressed', String(state[key] === value)));
    }
}

function addSwitches() {
    const absent = [
        !report.difference && 'difference',
        !report.difference && 'changes',
        !report.allocationTree && 'bytes',
    ];
    addSwitch('raw', 'Net or raw time', [
        [false, 'Net', 'Without the tracer’s own cost (n)'],
        [true, 'Raw', 'As measured (n)'],
    ]);
    addSwitch('running', 'Total or running time', [
        [false, 'Total', 'With waiting (r)'],
        [true, 'Running', 'Without waiting (r)'],
    ]);
    addSwitch(
        'direction',
        'Direction',
        /** @type {[Direction, string, string][]} */ ([
            ['down', 'Top-down', 'From callers to callees (b)'],
            ['up', 'Bottom-up', 'From where the time is spent to the callers (b)'],
            ['bytes', 'Allocated', 'By allocated bytes'],
            ['difference', 'Difference', 'Against the base'],
        ]).filter(([value]) => !absent.some(other => other === value)),
    );
    addSwitch('widths', 'Widths', [
        ['now', 'New', 'Widths as in the new runs'],
        ['base', 'Base', 'Widths as in the base, which shows what vanished'],
    ]);
    addSwitch(
        'table',
        'Table',
        /** @type {[State['table'], string, string][]} */ ([
            ['functions', 'Functions', '(f)'],
            ['tree', 'Call tree', '(c)'],
            ['changes', 'Changes', 'Against the base'],
        ]).filter(([value]) => !absent.some(other => other === value)),
    );
    watch(['direction'], () => {
        find('#switch-widths').hidden = state.direction !== 'difference';
    });
    watch(['table'], () => {
        for (const table of ['functions', 'tree', 'changes'])
            find(`#${table}`).hidden = table !== state.table;
    });
}

function addTheme() {
    const system = matchMedia('(prefers-color-scheme: dark)');
    choose({dark: system.matches});
    system.addEventListener('change', () => choose({dark: system.matches}));
    find('#theme').addEventListener('click', () => choose({dark: !state.dark}));
    watch(['dark'], () => {
        document.documentElement.classList.toggle('dark', state.dark);
        find('#theme').textContent = state.dark ? 'Light' : 'Dark';
    });
}

/** @param {boolean} enlarged */
function enlargeFlame(enlarged) {
    find('main').classList.toggle('enlarged', enlarged);
    find('#flame-enlarge').setAttribute('aria-pressed', String(enlarged));
}

/** @param {State['table']} table */
function goToTable(table) {
    enlargeFlame(false);
    choose({table});
    find(`#${table}`).focus();
}

export function startControls() {
    const search = /** @type {HTMLInputElement} */ (find('#search'));
    const help = /** @type {HTMLDialogElement} */ (find('#help'));
    addSwitches();
    addTheme();
    search.addEventListener('input', () => choose({search: search.value}));
    onKeys(search, {
        Enter: event => stepToMatch(event.shiftKey ? -1 : 1),
        ArrowDown: () => goToTable(state.table),
        Escape: () => find('#flame').focus(),
    });
    find('#help-open').addEventListener('click', () => help.showModal());
    find('#help-close').addEventListener('click', () => help.close());
    find('#flame-enlarge').addEventListener('click', () =>
        enlargeFlame(!find('main').classList.contains('enlarged')),
    );

    /** @type {Record<string, () => void>} */
    const shortcuts = {
        '/'() {
            search.focus();
            search.select();
        },
        ']': () => stepToMatch(1),
        '[': () => stepToMatch(-1),
        '?': () => help.showModal(),
        l: () => find('#tracks').focus(),
        g: () => find('#flame').focus(),
        f: () => goToTable('functions'),
        c: () => goToTable('tree'),
        n: () => choose({raw: !state.raw}),
        r: () => choose({running: !state.running}),
        b: () => choose({direction: state.direction === 'up' ? 'down' : 'up'}),
        e: () => find('#flame-enlarge').click(),
        t: () => find('#theme').click(),
    };
    addEventListener('keydown', event => {
        if (
            event.target === search ||
            help.open ||
            event.ctrlKey ||
            event.metaKey ||
            event.altKey ||
            !shortcuts[event.key]
        )
            return;
        event.preventDefault();
        shortcuts[event.key]();
    });
}
