import { build, transform } from 'esbuild';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './install.mjs';

/**
 * Activation only registers views and commands. Each of these modules of src/, with all that only it needs, is a file that is
 * loaded when one of its names is first read. So what activation loads must not read one at its top level.
 */
const LOADED_AT_FIRST_USE = `
  agents/adapters agents/call agents/editor-models/choice
  base/config base/process base/yaml-file
  editor/graph/requests editor/plans/suggestions
  git/checkout/checkout git/checkout/working-change git/objects git/pool/opened-worktrees git/pool/pool
  github/client
  plan/check plan/drafting/layout plan/manifest plan/readers/trackers/gsd plan/routing
  review/answers/fix-verdicts review/reading-tools review/report/markdown
  run run/actions/sync run/engine run/jobs/sync/merge run/proposal/backends run/store/review-record`
  .trim()
  .split(/\s+/);

/** The name of each such file, by what is imported. */
const PARTS = new Map([
  ...LOADED_AT_FIRST_USE.map((it) => [
    path.join(projectRoot, 'src', it),
    `editor-${it.replaceAll('/', '-')}`,
  ]),
  ['simple-git', 'editor-simple-git'],
]);

/** Has the names of `target`. They are on its prototype, since esbuild reads all own names at each import. */
const standIn = (target) => `
  const get = (known, name) => (known[name] ??= require(${JSON.stringify(target)})[name]);
  module.exports = Object.create(new Proxy({ __esModule: true }, { get }));`;

const standIns = {
  name: 'stand-ins',
  setup({ onResolve, onLoad }) {
    const namespace = 'stand-in';
    onResolve({ filter: /./, namespace }, ({ path: target }) => ({ path: target, external: true }));
    // Otherwise each file that imports it would copy its hundreds of names.
    onResolve({ filter: /^vscode$/ }, () => ({ path: 'vscode', namespace }));
    onResolve({ filter: /^[^:]+$/ }, ({ path: name, kind, resolveDir }) => {
      const part = PARTS.get(name.startsWith('.') ? path.resolve(resolveDir, name) : name);
      return part && kind === 'import-statement' ? { path: `./${part}.js`, namespace } : undefined;
    });
    onLoad({ filter: /./, namespace }, ({ path: target }) => ({ contents: standIn(target) }));
  },
};

/**
 * Writes dist/extension.js and dist/editor-*.js. esbuild splits only ES modules, which `require` cannot load in every
 * VS Code, so each file is then turned into CommonJS.
 */
export async function buildExtension(options) {
  const outdir = path.join(projectRoot, 'dist');
  const result = await build({
    ...options,
    entryPoints: {
      extension: 'src/editor/extension.ts',
      ...Object.fromEntries([...PARTS].map(([source, part]) => [part, source])),
    },
    outdir,
    write: false,
    format: 'esm',
    splitting: true,
    chunkNames: 'editor-[hash]',
    supported: {},
    plugins: [...options.plugins, standIns],
    // zod reads it to recognise Cloudflare's runtime, and the extension host logs an error at any read.
    define: { navigator: 'undefined' },
  });
  // With numbers for hashes, an edit leaves the package's list of files as it was.
  const hashed = /editor-[A-Z\d]{8}\.js/g;
  const chunks = result.outputFiles.flatMap((file) => path.basename(file.path).match(hashed) ?? []);
  const numbered = (text) => text.replace(hashed, (name) => `editor-${chunks.indexOf(name)}.js`);

  mkdirSync(outdir, { recursive: true });
  for (const name of readdirSync(outdir)) if (name.startsWith('editor-')) rmSync(path.join(outdir, name));
  const { platform, target, minify, supported } = options;
  await Promise.all(
    result.outputFiles.map(async (file) => {
      const { code } = await transform(numbered(file.text), {
        format: 'cjs',
        platform,
        target,
        minify,
        supported,
      });
      writeFileSync(numbered(file.path), code);
    }),
  );
  return result;
}
