import { readLog } from '../branch-merge';
import { changedFiles, listEntries } from '../objects';
import { gitFields } from '../plumbing';
import { resolveCommit, type Repository } from '../repository';
import { unfinishedOperation } from './checkout';
import { hasChanges, mergeDifference } from './merging';

/* Signs that the user has brought commits into their branch themselves. After a conflict, the content cannot tell. */

/** Gives whether the commits from `base` to `head` hold a cherry-pick or a squash of those from one commit to another. */
export async function copiesIn(repo: Repository, base: string, head: string) {
  const theirs = await readLog(repo, [head, `^${base}`]);
  // A cherry-pick keeps the author's time, and git's message for a squash lists every commit.
  const picks = new Set(theirs.map(({ time, subject }) => `${time} ${subject}`));
  const listed = new Set(
    theirs.flatMap(({ message }) => message.match(/(?<=^commit )[0-9a-f]{40,}$/gm) ?? []),
  );
  return async (from: string, to: string): Promise<boolean> => {
    const ours = theirs.length > 0 ? await readLog(repo, [to, `^${from}`], ['--no-merges']) : [];
    const rest = ours.filter(({ id, time, subject }) => !listed.has(id) && !picks.has(`${time} ${subject}`));
    if (rest.length === ours.length) return false;
    for (const { id, parent } of rest) if (!(await hasChanges(repo, head, parent, id))) return false;
    return true;
  };
}

/**
 * Whether `head` has what changed from one commit to a later one, but for conflicts that the user has just resolved.
 * The index remembers both sides of those until the next checkout, merge or reset.
 */
export async function wasJustResolved(
  repo: Repository,
  head: string,
  from: string,
  to: string,
): Promise<boolean> {
  const undone = await gitFields(repo, ['ls-files', '-z', '--resolve-undo']);
  if (undone.length === 0 || unfinishedOperation(repo) || head !== (await resolveCommit(repo, 'HEAD')))
    return false;
  const { tree, conflicts } = await mergeDifference(repo, head, from, to);
  if (!conflicts || (await changedFiles(repo, head, tree)).some((it) => !conflicts.includes(it.path)))
    return false;
  const uncommitted = await gitFields(repo, ['diff-index', '-z', '--cached', '--name-only', head]);
  const wanted = await listEntries(repo, to, conflicts);
  return conflicts.every((path) => {
    const sides = undone.filter((it) => it.slice(it.indexOf('\t') + 1) === path);
    const incoming = sides.find((it) => it.split(/[ \t]/)[2] === '3')?.split(' ')[1];
    return (
      sides.length > 0 &&
      incoming === wanted.find((it) => it.path === path)?.oid &&
      !uncommitted.includes(path)
    );
  });
}
