import type { ReviewedTree } from '../placement/reviewed-tree';
import { fieldsOf, textOf, type Fields } from './fields';
import { tidyPath, withoutDiffPrefix } from './locations';

export interface Coverage {
  reviewed: string[];
  skipped: { path: string; reason: string }[];
  /** The share of the selected files that was reviewed. */
  rate: number;
}

/** A file that any part skipped is skipped. */
export function coverageOver(files: readonly string[], skips: Coverage['skipped']): Coverage {
  const reasons = new Map(skips.map(({ path, reason }) => [path, reason]));
  const reviewed = files.filter((path) => !reasons.has(path));
  const skipped = files.flatMap((path) => {
    const reason = reasons.get(path);
    return reason === undefined ? [] : { path, reason };
  });
  return { reviewed, skipped, rate: files.length > 0 ? reviewed.length / files.length : 1 };
}

/** The entries of `reviewed` or `skipped`, each a path or an object with one. Undefined for what is no list. */
export function filesListed(list: unknown): Coverage['skipped'] | undefined {
  if (!Array.isArray(list)) return undefined;
  return list.flatMap((entry: unknown) => {
    const fields = fieldsOf(entry) ?? { path: entry };
    const path = textOf(fields, 'path', 'file_path', 'file');
    return path === undefined ? [] : { path, reason: textOf(fields, 'reason') ?? 'unspecified' };
  });
}

/** What an answer says of these files. Its own `rate` is not believed. Undefined when it gives no list. */
export function readCoverage(
  objects: readonly Fields[],
  files: readonly string[],
  { resolve }: ReviewedTree,
): Coverage | undefined {
  const block = objects.map((it) => fieldsOf(it.coverage)).findLast(Boolean);
  const given = new Set(files);
  const listed = (list: unknown) =>
    filesListed(list)?.map(({ path, reason }) => ({
      path: given.has(path) ? path : (resolve(path) ?? withoutDiffPrefix(tidyPath(path))),
      reason,
    }));
  const [reviewed, skipped] = [listed(block?.reviewed), listed(block?.skipped)];
  if (!reviewed && !skipped) return undefined;
  const read = new Set(reviewed?.map((it) => it.path) ?? files);
  const unmentioned = files
    .filter((path) => !read.has(path))
    .map((path) => ({ path, reason: 'unspecified' }));
  return coverageOver(files, [...unmentioned, ...(skipped ?? [])]);
}
