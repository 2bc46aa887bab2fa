import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ensureInstalled, projectRoot } from './install.mjs';

// It downloads 1.5 GB and takes a quarter of an hour.
const ONLY_BY_NAME = ['syntax'];

// Runs the files in bench/, one at a time so that none slows another. What follows a name goes to that file.
const all = readdirSync(path.join(projectRoot, 'bench')).flatMap(
  (file) => /^(.+)\.ts$/.exec(file)?.[1] ?? [],
);
const words = process.argv.slice(2);
if (words.length > 0 && !all.includes(words[0])) {
  console.error(`There is no benchmark "${words[0]}". Name one of ${all.join(', ')}.`);
  process.exit(2);
}
const runs = [];
for (const word of words.length > 0 ? words : all.filter((name) => !ONLY_BY_NAME.includes(name))) {
  if (all.includes(word)) runs.push([word]);
  else runs.at(-1).push(word);
}

ensureInstalled(projectRoot);
await import('../esbuild.mjs');
for (const [name, ...own] of runs) {
  console.log(`\n== ${name}`);
  const args = ['--require', 'tsx/cjs', `bench/${name}.ts`, ...own];
  const { status } = spawnSync(process.execPath, args, { cwd: projectRoot, stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
if (words.length === 0) console.log(`\nLeft out unless named: ${ONLY_BY_NAME.join(', ')}.`);
