import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ensureInstalled, projectRoot } from './install.mjs';

// Runs each file in bench/, or only those named, one at a time so that none slows another.
ensureInstalled(projectRoot);
await import('../esbuild.mjs');
const all = readdirSync(path.join(projectRoot, 'bench')).flatMap(
  (file) => /^(.+)\.ts$/.exec(file)?.[1] ?? [],
);
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : all) {
  console.log(`\n== ${name}`);
  const args = ['--require', 'tsx/cjs', `bench/${name}.ts`];
  const { status } = spawnSync(process.execPath, args, { cwd: projectRoot, stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
