import { accessSync, constants, copyFileSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { rawFields, rawFile, rawInput, rawStatus } from './on-disk';
import { unlessMissing } from '../../base/files';
import { commitTree, updatedTree, withSpareIndex } from '../objects';
import { gitLine } from '../plumbing';
import { headCommit, type Repository } from '../repository';
import { asText, treeOf } from '../trees';

/** Smaller files go first, so that an untracked data set neither fills the git folder nor crowds out the rest. */
const MAX_BYTES = 256 * 1024 * 1024;

export interface UncommittedWork {
  /** Shaped like a stash: it has the files on disk, and its second parent has the index. */
  commit: string;
  /** The same for the same work. */
  id: string;
  /** Too large, unreadable, or a repository of its own. */
  leftOut: string[];
}

/** Commits what is staged, unstaged and untracked outside `ownFolder`. No ref, file or index is touched. */
export async function commitUncommitted(
  repo: Repository,
  ownFolder: string,
): Promise<UncommittedWork | undefined> {
  const own = Buffer.from(`${ownFolder}/`).toString('latin1');
  const names = [...new Set((await uncommittedEntries(repo)).map((it) => it.name))].filter(
    (name) => !name.startsWith(own),
  );
  if (names.length === 0) return undefined;
  let room = MAX_BYTES;
  const [taken, leftOut]: [string[], string[]] = [[], []];
  const sized = names.map((name) => ({ name, size: sizeOf(repo, name) })).sort((a, b) => a.size - b.size);
  for (const { name, size } of sized) ((room -= size) >= 0 ? taken : leftOut).push(name);

  const head = await headCommit(repo);
  const staged = await withSpareIndex(async (env) => {
    unlessMissing(() => copyFileSync(path.join(repo.gitDir, 'index'), env.GIT_INDEX_FILE));
    // An index with conflicts has no tree.
    return (await gitLine(repo, ['write-tree'], { env, accept: [128] })) || treeOf(repo, head);
  });
  const update = ['--add', '--remove', '--replace', '--stdin'];
  const tree = await updatedTree(repo, staged, update, rawInput(taken), ['-c', 'core.safecrlf=false']);
  const index = await commitTree(repo, staged, [head], 'Staged at dispatch');
  return {
    commit: await commitTree(repo, tree, [head, index], 'Uncommitted at dispatch'),
    id: tree.slice(0, 6) + staged.slice(0, 6),
    leftOut: leftOut.map(asText),
  };
}

/** What `git status` lists, and the files whose edits it has been told to overlook. Names are Latin-1. */
export async function uncommittedEntries(repo: Repository): Promise<{ name: string; status: string }[]> {
  const [status, tracked] = await Promise.all([rawStatus(repo), rawFields(repo, ['ls-files', '-v', '-z'])]);
  const overlooked = tracked.filter((it) => /^[a-zS]/.test(it)).map((it) => it.slice(2));
  // A sparse checkout lacks such files without having deleted them.
  const present = overlooked.filter((name) => unlessMissing(() => lstatSync(rawFile(repo.workTree, name))));
  return [
    ...present.map((name) => ({ name, status: '' })),
    ...status.map((it) => ({ name: it.slice(3), status: it.slice(0, 2) })),
  ];
}

/** Infinite for what git cannot take. */
function sizeOf(repo: Repository, name: string): number {
  const file = rawFile(repo.workTree, name);
  try {
    const stats = unlessMissing(() => lstatSync(file));
    if (!stats || stats.isSymbolicLink()) return 0;
    if (stats.isDirectory())
      return unlessMissing(() => lstatSync(rawFile(repo.workTree, `${name}/.git`))) ? Infinity : 0;
    accessSync(file, constants.R_OK);
    return stats.isFile() ? stats.size : Infinity;
  } catch {
    return Infinity;
  }
}
