import type { Finding } from '../base/finding';

/** For each fresh finding, the index of the earlier one that reports the same defect. */
export function matchEarlier(earlier: readonly Finding[], fresh: readonly Finding[]): (number | undefined)[] {
  const key = (it: Finding) => JSON.stringify([it.criterion ?? [it.file_path, it.description]]);
  const indexes = new Map(earlier.map((it, index) => [key(it), index]));
  return fresh.map((it) => indexes.get(key(it)));
}
