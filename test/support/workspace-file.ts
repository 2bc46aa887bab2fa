import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder } from './scratch';

/**
 * A workspace whose folder can be swapped in a live window. VS Code reloads when the first folder changes, so that one
 * stays: it is empty and no repository, and the extension shows nothing for it.
 */
export function workspaceFile() {
  const anchor = scratchFolder('empty');
  const file = path.join(scratchFolder('workspace'), 'tests.code-workspace');
  const hold = (...folders) =>
    writeFileSync(file, JSON.stringify({ folders: [anchor, ...folders].map((it) => ({ path: it })) }));
  hold();
  return { file, hold };
}
