import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { corpusFolder } from '../test/support/corpus';

// Real plans, with the commits that implemented them as the agent. Neither belongs to this repository.
const script = path.resolve(corpusFolder, '../replay/replay.mjs');
const words = process.argv.slice(2);
const clones = words.includes('--clones') ? [] : ['--clones', process.env.SHARDYARD_CLONES];

function replay(title, ...flags) {
  console.log(title);
  const { status } = spawnSync(process.execPath, [script, ...clones, ...flags, ...words], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}

if (!existsSync(script)) {
  console.log(`Not run: there is no ${script}. It lies beside the folder that SHARDYARD_CORPUS names.`);
} else if (clones.includes(undefined)) {
  console.log(
    `Not run: name a folder of clones with --clones FOLDER or SHARDYARD_CLONES. It holds each repository of ` +
      `${path.join(path.dirname(script), 'cases.json')} at OWNER+NAME/repo.`,
  );
} else {
  replay('Unattended', '--unattended');
  if (!words.includes('--unattended')) replay('\nWith the defaults');
}
