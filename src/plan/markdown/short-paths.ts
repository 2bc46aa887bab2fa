import { posix } from 'node:path';
import { addToList } from '../../base/values';
import { patternsOf } from '../patterns';
import type { TrackedFiles } from '../tracked-files';
import { faultOfSyntax } from '../validate';
import { plain, type Block } from './blocks';
import type { NamedPath } from './file-list';

const STATES_BASE =
  /\b(?:paths?\b[^.\n]{0,40}\brelative to|working (?:directory|folder)(?: is)?:?)(?: the)? (?:\.\/)?([\w.@/-]*\w)/i;

const topOf = (path: string) => path.split('/')[0] ?? '';

/** The folder that a plan's paths start from: the one it states, or the one that holds the files it edits. */
export function baseOf(
  background: readonly Block[],
  listed: readonly NamedPath[],
  tracked: TrackedFiles,
): string {
  const stated = background.map(({ text }) => STATES_BASE.exec(plain(text))?.[1] ?? '');
  const folder = stated.find((it) => tracked.hasFolder(it));
  if (folder) return folder;
  const edited = listed.filter(({ access, path }) => access !== 'create' && path.includes('/'));
  if (edited.some(({ path }) => tracked.has(path))) return '.';
  const bases = new Set(
    edited.flatMap(({ path }) => tracked.complete(path)?.slice(0, -path.length - 1) ?? []),
  );
  const [only = '.'] = bases;
  return bases.size === 1 ? only : '.';
}

/**
 * Plans shorten paths, spell them from a subfolder, and get their letter case wrong.
 * The function returned is given each task's list in turn, and spells it as the repository does.
 */
export function pathCompleter(base: string, tracked: TrackedFiles): (list: NamedPath[]) => NamedPath[] {
  const planned = new Set<string>();
  const plannedByName = new Map<string, string[]>();

  function complete(path: string, isNew: boolean, list: NamedPath[]): string {
    if (/^[/~]|^\.\.\//.test(path) || planned.has(path)) return path;
    const below = posix.join(base, path);
    if (base !== '.' && tracked.has(below)) return below;
    if (tracked.has(path) || tracked.hasFolder(path.replace(/\/$/, ''))) return path;
    const isFromBase = tracked.hasFolder(posix.join(base, topOf(path)));
    if (base !== '.' && !path.startsWith(`${base}/`) && (isFromBase || !tracked.hasFolder(topOf(path))))
      return below;
    // A task that lists both spellings renames the file.
    const spelt = tracked.spelling(path);
    if (spelt) return list.some((it) => it.path === spelt) ? path : spelt;
    if (isNew || (path.includes('/') && tracked.hasFolder(posix.dirname(path)))) return path;
    const earlier = plannedByName.get(posix.basename(path))?.filter((it) => it.endsWith(`/${path}`)) ?? [];
    return earlier.length === 1 ? (earlier[0] ?? path) : (tracked.complete(path) ?? path);
  }

  return (list) =>
    list.flatMap((entry) => {
      const hasOptions = /\{.*,.*\}/.test(entry.path) && !faultOfSyntax(entry.path);
      const options = hasOptions ? patternsOf(entry.path).map(({ text }) => text) : [entry.path];
      const paths = options.map((path) => complete(path, entry.access === 'create', list));
      for (const path of entry.access === 'read' ? [] : paths.filter((it) => !planned.has(it))) {
        planned.add(path);
        addToList(plannedByName, posix.basename(path), path);
      }
      return paths.map((path) => ({ ...entry, path }));
    });
}
