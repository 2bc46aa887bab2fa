import { gitLines, runGit, type GitPlace } from '../plumbing';
import { listRefs, setRef } from '../refs';
import { resolveCommit, type Repository } from '../repository';

/* Work that an agent put in its private git's stash, or on a branch that it then left. A reset would delete it. */

export const shelvedBeside = (repo: Repository, ref: string): Promise<string[]> =>
  listRefs(repo, `${ref}-shelved-*`);

/** Copies what is new to the user's repository, and gives its refs there, which lie beside the snapshot's `ref`. */
export async function saveShelved(own: GitPlace, repo: Repository, ref: string): Promise<string[]> {
  // What HEAD has is in the snapshot. It has nothing on a new orphan branch.
  const elsewhere = (await resolveCommit(own, 'HEAD')) ? ['--no-merged=HEAD'] : [];
  const found = [
    ...(await gitLines(own, ['stash', 'list', '--format=%H'])),
    ...(await gitLines(own, ['for-each-ref', '--format=%(objectname)', ...elsewhere, 'refs/heads'])),
  ];
  if (found.length === 0) return [];
  const input = `${found.join('\n')}\n`;
  const known = await gitLines(repo, ['cat-file', '--batch-check=%(objectname)'], { input });
  const shelved: string[] = [];
  for (const oid of new Set(found.filter((it) => !known.includes(it)))) {
    // Without what the user's refs reach, which spares a walk through the whole history.
    const had = await gitLines(repo, ['for-each-ref', '--format=^%(objectname)']);
    const pack = ['pack-objects', '--quiet', '--revs', '--local', '--stdout'];
    const { stdout } = await runGit(own, pack, { input: `${[oid, ...had].join('\n')}\n` });
    await runGit(repo, ['unpack-objects', '-q'], { input: stdout });
    const saved = `${ref}-shelved-${shelved.length + 1}`;
    await setRef(repo, saved, oid);
    shelved.push(saved);
  }
  return shelved;
}
