import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const engine = ['base', 'plan', 'git', 'agents', 'gates', 'review', 'github'];
const mayImport = {
  base: [],
  plan: ['base'],
  git: ['base'],
  agents: ['base'],
  gates: ['base', 'git'],
  review: ['base', 'git'],
  github: ['base'],
  run: engine,
  cli: [...engine, 'run'],
  editor: [...engine, 'run'],
  mcp: [...engine, 'run'],
};

/** The import column of docs/architecture.md, for static and dynamic imports alike. */
function layer([folder, allowed]) {
  const closed = Object.keys(mayImport).filter((other) => other !== folder && !allowed.includes(other));
  const bans = [
    [`/^(\\.\\.\\x2f)+(${closed.join('|')})(\\x2f|$)/`, `${folder}/ may import: ${allowed.join(', ')}.`],
    ...(folder === 'editor' ? [] : [['"vscode"', 'Only editor/ imports vscode.']]),
  ];
  const imports =
    ':matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)';
  return {
    files: [`src/${folder}/**`],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...bans.map(([source, message]) => ({ selector: `${imports}[source.value=${source}]`, message })),
      ],
    },
  };
}

export default defineConfig(
  { ignores: ['dist', '.cache', '**/node_modules'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts', 'bench/**/*.ts'], extends: [tseslint.configs.recommended] },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  Object.entries(mayImport).map(layer),
);
