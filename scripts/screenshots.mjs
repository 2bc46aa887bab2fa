import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './install.mjs';

// Takes every state of a run in both themes, and renews the pictures that the docs show.
const SHOWN = { running: 'running-dark', decision: 'halted-dark', findings: 'blocked-light' };

const { status } = spawnSync(process.execPath, ['scripts/test.mjs', 'test/editor/at-a-glance.test.ts'], {
  cwd: projectRoot,
  env: { ...process.env, SHARDYARD_SCREENSHOTS: '1' },
  stdio: 'inherit',
});
if (status !== 0) process.exit(status ?? 1);
for (const [name, state] of Object.entries(SHOWN))
  copyFileSync(
    path.join(projectRoot, `.cache/screenshots/state-${state}.png`),
    path.join(projectRoot, `media/${name}.png`),
  );
console.log('The pictures are .cache/screenshots/state-*.png.');
