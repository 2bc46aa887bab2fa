import { commitTree, type ChangedFile } from '../objects';
import { gitLine, runGit, type GitPlace } from '../plumbing';
import { setRef } from '../refs';
import { GITLINK } from '../trees';

/*
 * A repository holds only the id of a submodule's commit, so an edit inside one cannot land. It becomes a commit
 * in the outer repository, and the snapshot points the submodule at that, where the gates find and refuse it.
 */

interface SavedEdit {
  ref: string;
  /** The submodule's commit before the edit. */
  base: string;
}

const SUBJECT = 'Edits inside a submodule';
const MESSAGE = new RegExp(`\n\n${SUBJECT}\n\nRef: (.+)\nBase: (\\w+)$`);

/** Saves the change between two trees of `submodule` in `repo`, without the submodule's history. */
export async function saveEdit(
  submodule: GitPlace,
  repo: GitPlace,
  { from, to, ref, base }: SavedEdit & { from: string; to: string },
): Promise<string> {
  const before = await commitTree(submodule, `${from}^{tree}`, [], `The submodule at ${base}`);
  const commit = await commitTree(submodule, to, [before], `${SUBJECT}\n\nRef: ${ref}\nBase: ${base}`);
  const pack = await runGit(submodule, ['pack-objects', '--quiet', '--revs', '--stdout'], {
    input: `${commit}\n`,
  });
  await runGit(repo, ['index-pack', '--stdin'], { input: pack.stdout });
  await setRef(repo, ref, commit);
  return commit;
}

export async function readEdit(repo: GitPlace, commit: string): Promise<SavedEdit | undefined> {
  const [, ref, base] =
    MESSAGE.exec(await gitLine(repo, ['cat-file', 'commit', commit], { accept: [128] })) ?? [];
  return ref && base ? { ref, base } : undefined;
}

/** The submodules among these files that were edited inside, each with the end of a sentence that says so. */
export async function editedSubmodules(
  repo: GitPlace,
  files: readonly ChangedFile[],
): Promise<Map<string, string>> {
  const reasons = new Map<string, string>();
  for (const { path, after } of files) {
    const edit = after?.mode === GITLINK && (await readEdit(repo, after.oid));
    if (edit)
      reasons.set(path, `is a submodule, so the edits inside it cannot land (they are saved at ${edit.ref})`);
  }
  return reasons;
}
