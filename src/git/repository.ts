import path from 'node:path';
import { messageOf, SetupError } from '../base/errors';
import { gitLine, runGit, type GitPlace } from './plumbing';
import { everydayGit } from './program';

/** The user's checkout. */
export interface Repository extends GitPlace {
  /** Shared by all worktrees of the repository. */
  commonDir: string;
}

export interface Identity {
  name: string;
  email: string;
}

const OLDEST_GIT = { major: 2, minor: 38 };

export const SHARDYARD_IDENTITY: Identity = { name: 'Shardyard', email: 'shardyard@localhost' };

export async function openRepository(folder: string): Promise<Repository> {
  const query = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'];
  try {
    const lines = (await everydayGit(folder).revparse(query)).split('\n');
    const [workTree = '', gitDir = '', commonDir = ''] = lines.map((line) => path.resolve(line));
    return { workTree, gitDir, commonDir };
  } catch (error) {
    if (error instanceof SetupError) throw error;
    const cause = messageOf(error).trim();
    throw new SetupError(
      `${folder} is not in a git repository that can be used (${cause}). ` +
        'Go to your project\'s folder, or run "git init" here and commit.',
    );
  }
}

export async function requireRecentGit(repo: Repository): Promise<void> {
  const { major, minor } = await everydayGit(repo.workTree).version();
  if (major > OLDEST_GIT.major || (major === OLDEST_GIT.major && minor >= OLDEST_GIT.minor)) return;
  const needed = `${OLDEST_GIT.major}.${OLDEST_GIT.minor}`;
  throw new SetupError(
    `git ${major}.${minor} cannot merge without a checkout. Install git ${needed} or newer.`,
  );
}

export async function resolveCommit(place: GitPlace, revision: string): Promise<string | undefined> {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`];
  return (await gitLine(place, args, { accept: [1] })) || undefined;
}

export async function headCommit(repo: Repository): Promise<string> {
  const head = await resolveCommit(repo, 'HEAD');
  if (head) return head;
  throw new SetupError(`${repo.workTree} has no commit yet, and jobs start from one. Make a first commit.`);
}

export async function isAncestor(place: GitPlace, ancestor: string, commit: string): Promise<boolean> {
  return (
    (await runGit(place, ['merge-base', '--is-ancestor', ancestor, commit], { accept: [1] })).exitCode === 0
  );
}

/** The user as git knows them, if it does. */
export async function userIdentity(repo: Repository): Promise<Identity | undefined> {
  const ident = await gitLine(repo, ['-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT'], {
    accept: [128],
  });
  const [, name, email] = /^(.+) <(.*)> /.exec(ident) ?? [];
  return name && email ? { name, email } : undefined;
}

export async function userEmail(repo: Repository): Promise<string | undefined> {
  return (await gitLine(repo, ['config', 'user.email'], { accept: [1] })) || undefined;
}
