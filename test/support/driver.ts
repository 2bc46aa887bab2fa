import { buildSync } from 'esbuild';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { bundleCommand } from './programs';
import { projectRoot, scratchFolder } from './scratch';

function bundled(source) {
  const folder = scratchFolder('driver');
  const outfile = path.join(folder, 'driver.cjs');
  // The aliases are explained in esbuild.mjs.
  buildSync({
    entryPoints: [source],
    outfile,
    bundle: true,
    platform: 'node',
    alias: { 'zod/v4': 'zod', 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  });
  // Bundled code looks for these programs beside itself.
  for (const name of ['guard.js', 'delegate.js', 'prices.js'])
    copyFileSync(path.join(projectRoot, 'dist', name), path.join(folder, name));
  return outfile;
}

const bundles = {};

/** The command that runs a TypeScript program, which is bundled once. */
export const driverCommand = (source) => bundleCommand((bundles[source] ??= bundled(source)));
