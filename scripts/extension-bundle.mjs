import { build, transform } from 'esbuild';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { require as requireTypeScript } from 'tsx/cjs/api';
import { projectRoot } from './install.mjs';

const [ENTRY, FEATURES] = ['src/editor/extension.ts', 'src/editor/features.ts'];
/** Each of these, with what it imports, is cut off from the rest. No part should take long to load. */
const CUTS = [
  'src/base/schemas.ts',
  'src/base/config.ts',
  'src/git/program.ts',
  'src/plan/markdown/blocks.ts',
  'src/plan/manifest.ts',
  'src/plan/check.ts',
  'src/plan/readers/superpowers.ts',
  'src/agents/call.ts',
  'src/review/prompts.ts',
  'src/run/view/status.ts',
  'src/run/store/requests.ts',
  'src/run/proposal/dispatch.ts',
  'src/editor/workspace/workspace.ts',
  'src/editor/commands/dispatch.ts',
  'src/editor/commands/index.ts',
  'src/editor/findings/index.ts',
  'src/editor/sidebar/runs-view.ts',
  'node_modules/yaml/dist/index.js',
];

/** Deriving these from zod's schemas would be the longest step of loading, so the build does it. */
const readyJsonSchemas = {
  name: 'ready-json-schemas',
  setup: ({ onLoad }) =>
    onLoad({ filter: /src[\\/]plan[\\/]json-schemas\.ts$/ }, ({ path: file }) => ({
      contents: JSON.stringify({ ...requireTypeScript(file, import.meta.url) }),
      loader: 'json',
    })),
};

/** The outputs that `file` reaches by imports of these kinds, each after those that it needs, and then itself. */
function reachedFrom(outputs, file, kinds, seen = new Set()) {
  if (seen.has(file)) return [];
  seen.add(file);
  const imports = outputs[file].imports.filter((it) => !it.external && kinds.includes(it.kind));
  return [...imports.flatMap((it) => reachedFrom(outputs, it.path, kinds, seen)), file];
}

/**
 * Writes dist/extension.js and its parts, dist/editor-*.js. esbuild splits only ES modules, and `vscode` is sure to
 * be found only by `require`, so each part is then turned into CommonJS.
 */
export async function buildExtension(options) {
  const outdir = path.join(projectRoot, 'dist');
  const result = await build({
    ...options,
    entryPoints: [{ in: ENTRY, out: 'extension' }, ...CUTS.map((it, at) => ({ in: it, out: `cut-${at}` }))],
    outdir,
    chunkNames: 'editor-[hash]',
    format: 'esm',
    splitting: true,
    write: false,
    external: ['vscode'],
    plugins: [...options.plugins, readyJsonSchemas],
    // zod looks at it to recognise Cloudflare's runtime, and the extension host logs an error at any look.
    define: { navigator: 'undefined' },
  });
  const { outputs } = result.metafile;
  const outputOf = (source) => Object.keys(outputs).find((it) => outputs[it].entryPoint === source);
  const parts = reachedFrom(outputs, outputOf(FEATURES), ['import-statement']);
  const define = { FEATURE_PARTS: JSON.stringify(parts.map((it) => `./${path.basename(it)}`)) };

  mkdirSync(outdir, { recursive: true });
  for (const name of readdirSync(outdir)) if (name.startsWith('editor-')) rmSync(path.join(outdir, name));
  const used = reachedFrom(outputs, outputOf(ENTRY), ['import-statement', 'dynamic-import']);
  await Promise.all(
    used.map(async (name) => {
      const file = path.join(projectRoot, name);
      const { code } = await transform(result.outputFiles.find((it) => it.path === file).text, {
        format: 'cjs',
        platform: 'node',
        target: options.target,
        minify: options.minify,
        supported: { 'dynamic-import': false },
        define,
      });
      writeFileSync(file, code);
    }),
  );
  return result;
}
