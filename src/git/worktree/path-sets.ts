import { readdirSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../base/files';
import { ancestors } from '../trees';

/* Lists of paths as git gives them, in which a name that ends with a slash stands for all that the folder holds. */

const foldersAbove = (file: string) => ancestors(file.replace(/\/$/, '')).map((folder) => `${folder}/`);

export function coveredBy(paths: readonly string[]): (file: string) => boolean {
  const all = new Set(paths);
  return (file) => all.has(file) || foldersAbove(file).some((folder) => all.has(folder));
}

/** `paths` without `others`. A folder that holds some of those gives way to the rest of what it holds. */
export function without(workTree: string, paths: readonly string[], others: readonly string[]): string[] {
  const isOther = coveredBy(others);
  const mixed = new Set(others.flatMap(foldersAbove));
  const rest = (it: string): string[] => {
    if (isOther(it)) return [];
    if (!mixed.has(it)) return [it];
    const entries = unlessMissing(() => readdirSync(path.join(workTree, it), { withFileTypes: true })) ?? [];
    return entries.flatMap((entry) => rest(`${it}${entry.name}${entry.isDirectory() ? '/' : ''}`));
  };
  return [...new Set(paths.flatMap(rest))];
}
