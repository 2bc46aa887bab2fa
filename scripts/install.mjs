import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';

export const projectRoot = path.resolve(import.meta.dirname, '..');

const packagesIn = (lockfile) => JSON.parse(readFileSync(lockfile, 'utf8')).packages;

/** npm keeps a lockfile of what it installed. Optional packages, mostly for other platforms, may be absent. */
function isInstalled(folder) {
  const record = path.join(folder, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(path.join(folder, 'package-lock.json'))).every(
    ([place, { version, optional }]) =>
      place === '' || (installed[place] ? installed[place].version === version : optional),
  );
}

/** Installs the locked dependencies of the package in `folder`, unless they are there already. */
export function ensureInstalled(folder) {
  if (isInstalled(folder)) return;
  console.error(`Installing dependencies in ${folder}`);
  const { status } = spawnSync(
    'npm ci --global=false --include=dev --include=optional --no-audit --no-fund',
    {
      cwd: folder,
      shell: true,
      stdio: ['ignore', process.stderr, process.stderr],
    },
  );
  if (status !== 0) throw new Error(`"npm ci" failed in ${folder}. Its output is above.`);
}
