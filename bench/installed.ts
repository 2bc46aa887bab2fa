import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { WorktreePool } from '../src/git/pool/pool';
import { openRepository } from '../src/git/repository';
import { scratchRepo } from '../test/support/scratch';

const [PACKAGES, FOLDERS, FILES, ROUNDS] = [600, 5, 10, 9];
const MADE = ['node_modules/'];

async function main() {
  const scratch = scratchRepo({ '.gitignore': 'node_modules/\n' });
  const lease = await new WorktreePool(await openRepository(scratch.dir)).lease(
    scratch.git('rev-parse', 'HEAD'),
  );
  for (let n = 0; n < PACKAGES * FOLDERS; n++) {
    const folder = path.join(lease.worktree.workTree, `node_modules/package-${n % PACKAGES}/dist/part-${n}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES; file++)
      writeFileSync(path.join(folder, `module-${file}.js`), 'export {};\n');
  }
  await lease.inventory.take(MADE);
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const started = process.cpuUsage();
    if (!(await lease.inventory.restore(MADE)))
      throw new Error('An untouched install was taken for a changed one.');
    const { user, system } = process.cpuUsage(started);
    times.push((user + system) / 1000);
  }
  const median = Math.round(times.sort((a, b) => a - b)[(ROUNDS - 1) / 2]);
  console.log(
    `Checking ${PACKAGES * FOLDERS * FILES} installed files takes ${median} ms of CPU (median of ${ROUNDS})`,
  );
}

void main();
