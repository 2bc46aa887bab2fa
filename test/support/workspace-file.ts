import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder } from './scratch';

const FILE_BYTES = 2048;

/**
 * A workspace whose folder can be swapped in a live window. VS Code reloads when the first folder changes, so that one
 * stays: it is empty and no repository, and the extension shows nothing for it.
 */
export function workspaceFile() {
  const anchor = scratchFolder('empty');
  const file = path.join(scratchFolder('workspace'), 'tests.code-workspace');
  writeFileSync(file, '');
  // Written over in place, at one length: caught between a truncation and a write, it has no first folder.
  const hold = (...folders) => {
    const text = JSON.stringify({ folders: [anchor, ...folders].map((it) => ({ path: it })) });
    writeFileSync(file, Buffer.alloc(FILE_BYTES, ' ').fill(text, 0, Buffer.byteLength(text)), { flag: 'r+' });
  };
  hold();
  return { file, hold };
}
