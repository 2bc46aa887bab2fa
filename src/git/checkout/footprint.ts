import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { rawFile } from './on-disk';
import { listFolder, stampOf, unlessMissing } from '../../base/files';
import { currentBranch } from './checkout';
import { gitLines } from '../plumbing';
import type { Repository } from '../repository';
import { asText } from '../trees';
import { uncommittedEntries } from './uncommitted';

/** Each thing's name, with a value that differs once the thing has changed. */
type Marks = Record<string, string>;

/** What an agent can reach from its worktree and no snapshot shows: the user's checkout, and git's shared state. */
export interface Footprint {
  files: Marks;
  git: Marks;
}

/** Files below `ownFolder`, and the run branches, are Shardyard's to change. */
export async function takeFootprint(repo: Repository, ownFolder: string): Promise<Footprint> {
  const format = '--format=%(refname) %(objectname)';
  const [uncommitted, refs, branch] = await Promise.all([
    uncommittedEntries(repo),
    gitLines(repo, ['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/stash']),
    currentBranch(repo),
  ]);
  // `git status` says the same after a second edit to a file, so each has its stamp.
  const files = uncommitted
    .map(({ name, status }): [string, string] => [
      asText(name),
      `${status} ${stampOf(rawFile(repo.workTree, name))}`,
    ])
    .filter(([file]) => !file.startsWith(`${ownFolder}/`));
  const tips = refs
    .filter((line) => !line.startsWith('refs/heads/shardyard/'))
    .map((line) => line.split(' ') as [string, string]);
  const hooks = listFolder(path.join(repo.commonDir, 'hooks')).map((name) => `hooks/${name}`);
  const settings = ['config', 'info/exclude', 'info/attributes', ...hooks].map((name): [string, string] => [
    `.git/${name}`,
    contentMark(path.join(repo.commonDir, name)),
  ]);
  return {
    files: Object.fromEntries(files),
    git: Object.fromEntries([['HEAD', branch], ...tips, ...settings]),
  };
}

function contentMark(file: string): string {
  const content = unlessMissing(() => (statSync(file).isFile() ? readFileSync(file) : undefined));
  return createHash('sha256')
    .update(content ?? '')
    .digest('hex');
}

export function changedMarks(before: Marks, after: Marks): string[] {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((name) => old.get(name) !== now.get(name))
    .sort();
}
