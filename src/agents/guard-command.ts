import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { WriteRule } from './write-rule';

/** Beside the bundle, or in the last build when this runs from source. */
export const GUARD_PROGRAM = path.join(__dirname, __filename.endsWith('.ts') ? '../../dist' : '', 'guard.js');

export const quote = (word: string) => `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** Saves the rule in `folder`, and gives the POSIX shell line that holds a tool call to it. */
export function guardCommand(rule: WriteRule, folder: string): string {
  const file = path.join(folder, 'write-rule.json');
  writeFileSync(file, JSON.stringify(rule));
  // Under the editor, our Node is Electron. Any exit code but 2, as from a crash, would let the write through.
  return `ELECTRON_RUN_AS_NODE=1 ${[process.execPath, GUARD_PROGRAM, file].map(quote).join(' ')} || exit 2`;
}
