import { copyFileSync, existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf, Refusal } from '../base/errors';
import { listSome } from '../base/text';
import { gitAsUser } from './as-user';
import { refuseOverlap, uncommittedFiles } from './checkout';
import { changedFiles, commitTree } from './objects';
import { gitFields, gitLine, runGit } from './plumbing';
import { headCommit, type Repository } from './repository';

/** A commit for the user's branch, with the tree that it should have. */
export interface NewCommit {
  tree: string;
  message: string;
  /** Its second parent. */
  merges?: string;
}

type OwnIndex = { GIT_INDEX_FILE: string };

const KEEP_EDITS = ['--no-squash', '--no-autostash', '--no-overwrite-ignore'];
const REFUSED = 'git did not commit the run. Nothing was changed.';

/** Unlike a true merge, it leaves unrelated staged changes staged. */
export async function fastForward(repo: Repository, target: string): Promise<void> {
  await refuseOverlap(repo, await headCommit(repo), [target]);
  await gitAsUser(repo, ['merge', '--ff-only', ...KEEP_EDITS, target], 'git refused the merge.');
}

/**
 * Makes all of these commits with the user's hooks and signing, or none. The hooks see the files in the checkout,
 * where their tools are, and an index of its own, which keeps what the user has staged out of the commits.
 */
export async function commitAll(repo: Repository, commits: NewCommit[]): Promise<void> {
  const start = await headCommit(repo);
  await refuseOverlap(
    repo,
    start,
    commits.map((it) => it.tree),
  );
  const edited = new Set(await uncommittedFiles(repo));
  const index = path.join(repo.gitDir, 'index');
  const env = { GIT_INDEX_FILE: path.join(repo.gitDir, `shardyard-index-${process.pid}`) };
  let previous = start;
  try {
    // A copy knows which files are unchanged, and which a sparse checkout leaves out.
    if (existsSync(index)) copyFileSync(index, env.GIT_INDEX_FILE);
    await runGit(repo, ['read-tree', '--reset', start], { env });
    for (const commit of commits) {
      await commitOne(repo, env, previous, commit);
      previous = commit.tree;
      await refuseSweptEdits(repo, start, edited);
    }
    await runGit(repo, ['read-tree', '-m', '-i', start, 'HEAD']);
  } catch (error) {
    const kept = await undo(repo, env, start, edited);
    if (!kept) throw error;
    throw new Refusal(
      `${messageOf(error)}\nThe run's files were edited meanwhile. "git show ${kept.slice(0, 12)}" shows how.`,
    );
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
    // Only so that the next "git status" is quick.
    await runGit(repo, ['update-index', '-q', '--refresh']).catch(() => undefined);
  }
}

async function commitOne(repo: Repository, env: OwnIndex, previous: string, commit: NewCommit) {
  const { tree, message, merges } = commit;
  await runGit(repo, ['update-index', '-q', '--refresh'], { env });
  const plain = ['--quiet', '--no-edit', '--cleanup=whitespace'];
  if (merges) {
    const args = ['merge', '--no-ff', '--commit', ...KEEP_EDITS, ...plain, '--message', message, merges];
    await gitAsUser(repo, args, REFUSED, { env });
    return;
  }
  // From `previous` and not from HEAD, so that what a hook has reformatted in other files stays so.
  await runGit(repo, ['read-tree', '-m', '-u', previous, tree], { env }).catch(async () => {
    const files = (await changedFiles(repo, previous, tree)).map((it) => it.path);
    throw new Refusal(
      `${REFUSED} A hook, or another program, edited a file that the next commit changes too: one of ` +
        `${listSome(files)}. If it was a hook, apply the run as one commit.`,
    );
  });
  await gitAsUser(repo, ['commit', ...plain, '--file=-'], REFUSED, { env, input: message });
}

async function refuseSweptEdits(repo: Repository, start: string, edited: Set<string>): Promise<void> {
  const swept = (await changedFiles(repo, start, 'HEAD')).map((it) => it.path).filter((it) => edited.has(it));
  if (swept.length > 0)
    throw new Refusal(
      `A hook added your uncommitted edits to the commit: ${listSome(swept)}. Nothing was changed. ` +
        'Commit or stash those edits, then apply again.',
    );
}

/**
 * Puts back the branch, and each file that was staged for it and held no edit of the user's.
 * If a hook or the user has edited those since, it gives a commit that keeps the edits.
 */
async function undo(repo: Repository, env: OwnIndex, start: string, edited: Set<string>) {
  await runGit(repo, ['merge', '--quit']);
  if ((await headCommit(repo)) !== start)
    await runGit(repo, ['update-ref', '-m', 'shardyard: undo a refused apply', 'HEAD', start]);
  const list = async (...args: string[]) =>
    (await gitFields(repo, args, { env })).filter((it) => !edited.has(it));
  const files = new Set(await list('diff-index', '--cached', '--name-only', '-z', start));
  if (files.size === 0) return undefined;
  const snapshot = async (parent: string, message: string) =>
    commitTree(repo, await gitLine(repo, ['write-tree'], { env }), [parent], message);
  const touched = (await list('diff', '--name-only', '--no-renames', '--ignore-submodules', '-z')).filter(
    (it) => files.has(it),
  );
  let kept: string | undefined;
  if (touched.length > 0) {
    const staged = await snapshot(start, 'A refused apply');
    await runGit(repo, ['update-index', '--remove', '-z', '--stdin'], { env, input: touched.join('\0') });
    kept = await snapshot(staged, 'Edits made during a refused apply');
    await runGit(repo, ['read-tree', '--reset', staged], { env });
  }
  const from = ['--pathspec-from-file=-', '--pathspec-file-nul'];
  await runGit(repo, ['restore', `--source=${start}`, '--staged', '--worktree', ...from], {
    env: { ...env, GIT_LITERAL_PATHSPECS: '1' },
    input: [...files].join('\0'),
  });
  return kept;
}
