import { build } from 'esbuild';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { projectRoot } from './install.mjs';

/** A plain `require` in place of import() can meet a local variable of that name, as it does in tree-sitter's loader. */
const importedBuiltins = {
  name: 'imported-builtins',
  setup({ onResolve, onLoad }) {
    const namespace = 'builtin';
    onResolve({ filter: /^[a-z]/ }, ({ kind, path: name }) =>
      kind === 'dynamic-import' && isBuiltin(name) ? { path: name, namespace } : undefined,
    );
    onLoad({ filter: /./, namespace }, ({ path: name }) => ({
      contents: `module.exports = require(${JSON.stringify(name)});`,
    }));
  },
};

/** Bundles the CLI as the function that src/cli/start.ts calls, and writes the bytecode of all of it. */
export async function buildCliBundle(options) {
  const outfile = path.join(projectRoot, 'dist/cli-bundle.js');
  const bytecode = `${outfile}.cache`;
  // V8 would take it for that of any source of the same length.
  rmSync(bytecode, { force: true });
  const result = await build({
    ...options,
    entryPoints: ['src/cli/main.ts'],
    outfile,
    banner: { js: '(function (require, __filename, __dirname) {' },
    footer: { js: '})' },
    // A script that is not a module has no import().
    supported: { 'dynamic-import': false },
    plugins: [...options.plugins, importedBuiltins],
  });
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(outfile, 'utf8'));
  // Bytecode is accepted only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  writeFileSync(bytecode, script.createCachedData());
  return result;
}
