import { build } from 'esbuild';
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { withBytecode } from './scripts/bytecode.mjs';
import { buildExtension } from './scripts/extension-bundle.mjs';
import { lazyLibraries } from './scripts/lazy-libraries.mjs';
import { leanSecretlint } from './scripts/lean-secretlint.mjs';
import { writeNotices } from './scripts/notices.mjs';
import { writeSchemas } from './scripts/schemas.mjs';

const inProject = (...names) => path.join(import.meta.dirname, ...names);
const lazy = lazyLibraries();
const shared = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20.19',
  minify: true,
  metafile: true,
  alias: {
    // Its default entry loads its parts in a way that cannot be bundled.
    'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
    // Its build for Node is CommonJS, which takes twice as long to load.
    yaml: './node_modules/yaml/browser/index.js',
  },
  // The libraries' files are CommonJS, whose names only `require` is sure to find.
  supported: { 'dynamic-import': false },
  plugins: [leanSecretlint, lazy.plugin],
  logLevel: 'warning',
};

const builds = await Promise.all([
  withBytecode(inProject('dist/cli-main.js'), () =>
    build({ ...shared, entryPoints: ['src/cli/main.ts'], outfile: 'dist/cli-main.js' }),
  ),
  build({
    ...shared,
    entryPoints: ['src/cli/start.ts'],
    outfile: 'dist/cli.js',
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({ ...shared, entryPoints: ['src/agents/guard/guard.ts'], outfile: 'dist/guard.js' }),
  build({ ...shared, entryPoints: ['src/run/runner/notify-main.ts'], outfile: 'dist/notify.js' }),
  build({ ...shared, entryPoints: ['src/mcp/delegate.ts'], outfile: 'dist/delegate.js' }),
  build({ ...shared, entryPoints: ['src/mcp/chat.ts'], outfile: 'dist/mcp.js' }),
  build({ ...shared, entryPoints: ['src/agents/cost/price-list.ts'], outfile: 'dist/prices.js' }),
  build({ ...shared, entryPoints: ['src/run/workers/temporal.ts'], outfile: 'dist/temporal.js' }),
  build({ ...shared, entryPoints: ['src/run/workers/worker/watchdog-main.ts'], outfile: 'dist/watchdog.js' }),
  buildExtension(shared),
  build({
    ...shared,
    entryPoints: {
      graph: 'src/editor/graph/webview/main.ts',
      decisions: 'src/editor/decisions/webview/main.ts',
    },
    outdir: 'dist',
    platform: 'browser',
    format: 'iife',
    target: 'es2023',
  }),
]);
builds.push(
  await build({
    ...shared,
    entryPoints: lazy.entryPoints,
    outdir: 'dist',
    plugins: [leanSecretlint],
    // tree-sitter declares a `require` of its own, and gets it with import().
    supported: {},
  }),
);
writeSchemas(path.join(import.meta.dirname, 'dist/schemas'));

writeNotices(builds, inProject('dist/NOTICES.txt'));
const wasmFiles = JSON.parse(readFileSync(inProject('src/gates/parsers/wasm-files.json'), 'utf8'));
mkdirSync(inProject('dist/grammars'), { recursive: true });
for (const [name, file] of Object.entries(wasmFiles)) {
  copyFileSync(inProject('node_modules', file), inProject('dist/grammars', `${name}.wasm`));
}
for (const name of ['@vscode/tree-sitter-wasm', 'tree-sitter-c-sharp']) {
  copyFileSync(
    inProject('node_modules', name, 'LICENSE'),
    inProject('dist/grammars', `${path.basename(name)}.LICENSE`),
  );
}
