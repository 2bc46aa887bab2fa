import { renamesBetween } from '../git/history';
import { isRegularFile } from '../git/objects';
import { gitLine, type GitPlace } from '../git/plumbing';
import type { Change } from './gate';

export interface Version {
  path: string;
  oid: string;
}

/** Lines from `start` up to `end`, which is not included. */
export interface Span {
  start: number;
  end: number;
}

export interface Hunk {
  before: Span;
  after: Span;
}

/** What each changed file was at the base, by its present path and through renames. New files are absent. */
export async function findOrigins({ place, base, tree, files }: Change): Promise<Map<string, Version>> {
  const origins = new Map<string, Version>();
  for (const { path, before } of files) {
    if (isRegularFile(before)) origins.set(path, { path, oid: before.oid });
  }
  if (files.some((file) => !file.before) && files.some((file) => !file.after)) {
    for (const [from, to] of await renamesBetween(place, base, tree)) {
      const origin = origins.get(from);
      if (origin) origins.set(to, origin);
    }
  }
  for (const { path, after } of files) if (!after) origins.delete(path);
  return origins;
}

/** The runs of lines that differ between two blobs in more than white space. */
export async function diffBlobs(place: GitPlace, from: string, to: string): Promise<Hunk[]> {
  const plain = ['--no-ext-diff', '--no-textconv', '--no-color', '--text', '--inter-hunk-context=0'];
  const diff = await gitLine(place, ['diff', ...plain, '--histogram', '--ignore-all-space', '-U0', from, to]);
  return Array.from(diff.matchAll(/\n@@ -(\S+) \+(\S+) @@/g), ([, before = '', after = '']) => ({
    before: parseSpan(before),
    after: parseSpan(after),
  }));
}

function parseSpan(text: string): Span {
  const [line = 0, length = 1] = text.split(',').map(Number);
  // An empty span is named by the line above it.
  const start = length === 0 ? line + 1 : line;
  return { start, end: start + length };
}
