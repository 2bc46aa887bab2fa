import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

/* The ESLint rule that holds src/ to the imports that docs/architecture.md allows. */

const SRC = path.resolve(import.meta.dirname, '../src');

const ENGINE = ['base', 'plan', 'git', 'agents', 'gates', 'review', 'github'];
const MAY_IMPORT = {
  base: [],
  plan: ['base'],
  git: ['base'],
  agents: ['base'],
  gates: ['base', 'git'],
  review: ['base', 'git'],
  github: ['base'],
  run: ENGINE,
  cli: [...ENGINE, 'run'],
  editor: [...ENGINE, 'run'],
  mcp: [...ENGINE, 'run'],
};
/** Each folder of run/ may import those before it. */
const RUN_FOLDERS = 'model schedule view store attempt workers jobs stages runner proposal actions'.split(
  ' ',
);
const RUN_ENTRIES = ['index.ts', 'engine.ts'];

function resolve(file, name) {
  const stem = path.resolve(path.dirname(file), name.replace(/\.js$/, ''));
  return name.startsWith('.') ? [`${stem}.ts`, path.join(stem, 'index.ts')].find(existsSync) : undefined;
}

const scanned = new Map();
/** How long a file's imports are remembered. An editor keeps ESLint running while files change. */
const FRESH_MS = 30_000;

/** Imports of types count too. */
function importsOf(file) {
  if (!(scanned.get(file)?.until > Date.now())) {
    const { importedFiles } = ts.preProcessFile(readFileSync(file, 'utf8'));
    const files = importedFiles.flatMap((it) => resolve(file, it.fileName) ?? []);
    scanned.set(file, { files, until: Date.now() + FRESH_MS });
  }
  return scanned.get(file).files;
}

/** The chain of imports that leads from one file to another, if there is one. */
function chainTo(goal, file, seen) {
  if (file === goal) return [file];
  if (seen.has(file)) return undefined;
  seen.add(file);
  for (const next of importsOf(file)) {
    const rest = chainTo(goal, next, seen);
    if (rest) return [file, ...rest];
  }
}

const partsOf = (file) => path.relative(SRC, file).split(path.sep);

function faultOf(file, name, seen) {
  const [folder, part] = partsOf(file);
  if (name === 'vscode' && folder !== 'editor') return 'Only editor/ imports vscode.';
  const target = resolve(file, name);
  if (!target) return undefined;
  const [toFolder, toPart] = partsOf(target);
  if (folder !== toFolder && MAY_IMPORT[folder]?.includes(toFolder) === false)
    return `${folder}/ may import: ${MAY_IMPORT[folder].join(', ') || 'nothing else'}.`;
  if (toFolder === 'run' && folder !== 'run' && !RUN_ENTRIES.includes(toPart))
    return 'A front imports run/ through run/index.ts or run/engine.ts. Export this from one of them.';
  if (toFolder === 'run' && folder === 'run' && !RUN_ENTRIES.includes(part)) {
    const allowed = RUN_FOLDERS.slice(0, RUN_FOLDERS.indexOf(part) + 1);
    if (!allowed.includes(toPart))
      return `run/${part} may import, within run/: ${allowed.join(', ') || 'nothing'}.`;
  }
  const cycle = chainTo(file, target, seen);
  return cycle && `Import cycle: ${[file, ...cycle].map((it) => partsOf(it).join('/')).join(' > ')}.`;
}

export const importRule = {
  create(context) {
    const seen = new Set();
    return {
      'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration'({ source }) {
        const message = typeof source?.value === 'string' && faultOf(context.filename, source.value, seen);
        if (message) context.report({ node: source, message });
      },
    };
  },
};
