import { lstatSync, lutimesSync, statSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../base/files';
import { asText, type Layout } from '../trees';

/** Fewer are read again sooner than git starts. */
const MANY = 100;

/**
 * Git compares whole seconds, so each command, an agent's too, reads again every file that is as new as the index. This
 * dates a first checkout's files back, and says whether it did. The index must then be refreshed, which reads them once.
 */
export function backdate(workTree: string, { folders }: Layout, index: string): boolean {
  const second = Math.floor(statSync(index).mtimeMs / 1000);
  const files = folders.flatMap(({ path: name, names }) => {
    const folder = path.join(workTree, name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || stats.mtimeMs < second * 1000) return [];
    return asText(names)
      .split('\0')
      .flatMap((it) => (it.endsWith('/') ? [] : `${folder}/${it}`));
  });
  if (files.length < MANY) return false;
  for (const file of files) unlessMissing(() => lutimesSync(file, second - 2, second - 2));
  return true;
}
