import { gitLine, runGit, type GitPlace } from './plumbing';
import { setRef } from './refs';
import { resolveCommit, type Repository } from './repository';

/* Work that an agent put in its private git's stash, or on a branch that it then left. A reset would delete it. */

export interface Shelved {
  /** As the agent's git calls it, such as `stash@{0}` or a branch's name. */
  name: string;
  /** Where the user's repository has it now. */
  ref: string;
}

const linesOf = async (place: GitPlace, args: string[], input?: string) =>
  (await gitLine(place, args, { input })).split('\n').filter(Boolean);

/** Copies each to the user's repository, under a name that starts with `ref`. */
export async function saveShelved(own: GitPlace, repo: Repository, ref: string): Promise<Shelved[]> {
  const format = '--format=%(objectname) %(refname:lstrip=2)';
  // What HEAD has is in the snapshot. It has nothing on a new orphan branch.
  const elsewhere = (await resolveCommit(own, 'HEAD')) ? ['--no-merged=HEAD'] : [];
  const found = [
    ...(await linesOf(own, ['stash', 'list', '--format=%H %gd'])),
    ...(await linesOf(own, ['for-each-ref', format, ...elsewhere, 'refs/heads'])),
  ].map((line) => line.split(' '));
  if (found.length === 0) return [];
  const input = found.map(([oid = '']) => `${oid}\n`).join('');
  const known = await linesOf(repo, ['cat-file', '--batch-check=%(objectname)'], input);
  const shelved: Shelved[] = [];
  for (const [oid = '', name = ''] of found.filter(([it = '']) => !known.includes(it))) {
    // Without what the user's refs reach, which spares a walk through the whole history.
    const had = await linesOf(repo, ['for-each-ref', '--format=^%(objectname)']);
    const pack = ['pack-objects', '--quiet', '--revs', '--local', '--stdout'];
    const { stdout } = await runGit(own, pack, { input: `${[oid, ...had].join('\n')}\n` });
    await runGit(repo, ['unpack-objects', '-q'], { input: stdout });
    const saved = { name, ref: `${ref}-shelved-${shelved.length + 1}` };
    await setRef(repo, saved.ref, oid);
    shelved.push(saved);
  }
  return shelved;
}
