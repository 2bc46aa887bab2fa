import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { shellWord } from '../../base/text';
import type { WriteRule } from './write-rule';

/** Beside the bundle, or in the last build when this runs from source. */
export const GUARD_PROGRAM = path.join(
  __dirname,
  __filename.endsWith('.ts') ? '../../../dist' : '',
  'guard.js',
);

/** Under the editor, our Node is Electron. */
export const AS_NODE = { ELECTRON_RUN_AS_NODE: '1' };

/** Saves the rule in `folder`, and gives the program and arguments that hold a tool call to it. They need `AS_NODE`. */
export function guardCommand(rule: WriteRule, folder: string): string[] {
  const file = path.join(folder, 'write-rule.json');
  writeFileSync(file, JSON.stringify(rule));
  return [process.execPath, GUARD_PROGRAM, file];
}

/** For a POSIX shell. Any exit code but 2, as from a crash, would let the write through. */
export const guardLine = (guard: string[]): string =>
  `ELECTRON_RUN_AS_NODE=1 ${guard.map(shellWord).join(' ')} || exit 2`;
