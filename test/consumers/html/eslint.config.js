/* ESLint's recommended rules, and some to keep names out of markup. tsc finds unknown names. */
import js from '@eslint/js';

const MARKUP = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
    js.configs.recommended,
    {
        rules: {
            'no-undef': 'off',
            eqeqeq: 'error',
            'max-len': ['error', 100],
            'no-eval': 'error',
            'no-shadow': 'error',
            'no-var': 'error',
            'prefer-const': 'error',
            'no-restricted-properties': ['error', ...MARKUP.map(property => ({property}))],
        },
    },
];
