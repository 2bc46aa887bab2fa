import { posix } from 'node:path';
import type { Change } from '../gate';
import { isSource } from './module';
import { exportsOf } from './registry';
import { filesHolding, type Snapshot } from './snapshot';

/** The word by which other files import this one. */
const importedAs = (file: string) => posix.basename(file.replace(/(\/(index|__init__))?(\.d)?\.\w+$/, ''));

/** The unchanged files that may import what a change has removed. A change that removes no export searches nothing. */
export async function possibleCallers(change: Change, before: Snapshot, after: Snapshot): Promise<string[]> {
  const edited = change.files.filter((it) => it.before && isSource(it.path)).map((it) => it.path);
  await Promise.all([before.modules(edited), after.modules(edited)]);
  const words = new Set<string>();
  for (const file of edited) {
    const [old, now] = [await exportsOf(before, [file]), await exportsOf(after, [file])];
    if (!after.has(file)) words.add(importedAs(file));
    else if (now.open) continue;
    // A name with no signature is one that the file only imported, such as `os`, and is found everywhere.
    for (const [name, signature] of old.names)
      if (!now.names.has(name)) words.add(name === 'default' || !signature ? importedAs(file) : name);
  }
  words.delete('');
  if (words.size === 0) return [];
  const changed = new Set(change.files.map((it) => it.path));
  return (await filesHolding(change.place, change.tree, [...words])).filter(
    (file) => isSource(file) && !changed.has(file) && !/(^|\/)node_modules\//.test(file),
  );
}
