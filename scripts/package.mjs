import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ensureInstalled, projectRoot } from './install.mjs';
import { writeVsix } from './vsix.mjs';

const { name, version } = JSON.parse(readFileSync(path.join(projectRoot, 'package.json'), 'utf8'));

try {
  ensureInstalled(projectRoot);
  await import('../esbuild.mjs');
  process.stdout.write(writeVsix(path.join(projectRoot, `${name}-${version}.vsix`)));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
