import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './install.mjs';

const STAMP = path.join(projectRoot, '.cache/built');
const INPUTS = ['src', 'scripts', 'esbuild.mjs', 'package.json', 'package-lock.json', 'tsconfig.json'];

/** Each file in these places, with the time of its last change. */
function listing(...places) {
  return places.flatMap((place) => {
    const file = path.resolve(projectRoot, place);
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found?.isDirectory()) return `${place} ${found?.ctimeMs}`;
    return listing(...readdirSync(file).map((name) => path.join(place, name)));
  });
}

/** Calls `build`, which says whether it succeeded, unless neither its inputs nor `dist` changed since it last did. */
export async function buildIfStale(build) {
  const inputs = listing(...INPUTS);
  const stamp = () => [...inputs, ...listing('dist')].join('\n');
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === stamp()) return;
  if (!(await build())) return;
  mkdirSync(path.dirname(STAMP), { recursive: true });
  writeFileSync(STAMP, stamp());
}
