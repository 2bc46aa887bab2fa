import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf, Refusal } from '../../base/errors';
import { listSome } from '../../base/text';
import { gitAsUser } from './as-user';
import { lendUntracked, makeHookCheckout, pointHead, removeHookCheckouts } from './hook-checkout';
import { changedFiles, commitTree, rawChanges } from '../objects';
import { rawInput } from './on-disk';
import { gitLine, runGit, type GitPlace } from '../plumbing';
import { userIdentity, type Repository } from '../repository';

/** A commit for the user's branch, with the tree that it should have. */
export interface NewCommit {
  tree: string;
  message: string;
  /** The commit's second parent. */
  merges?: string;
}

/** Where the commits go: HEAD's ref, and the commit that it is at. */
interface Start {
  ref: string;
  head: string;
}

type Hooks = (commit: NewCommit, parent: string) => Promise<NewCommit>;

const REFUSED = 'git did not commit the run. Nothing was changed.';

export const gitSetting = (repo: Repository, key: string, type: string): Promise<string> =>
  gitLine(repo, ['config', `--type=${type}`, '--get', key], { accept: [1] });

/** Makes these commits with the user's hooks and signature, and gives the last. No branch or file of theirs changes. */
export async function buildCommits(
  repo: Repository,
  start: Start,
  commits: NewCommit[],
  signal?: AbortSignal,
): Promise<string> {
  const signing = (await gitSetting(repo, 'commit.gpgSign', 'bool')) === 'true' ? ['-S'] : [];
  let last = start.head;
  try {
    const hooks = await commitHooks(repo, start, commits, signal);
    for (const planned of commits) {
      const { tree, message, merges } = (await hooks?.(planned, last)) ?? planned;
      const input = await gitLine(repo, ['stripspace'], { input: message });
      if (!input) throw new Refusal(`${REFUSED} The commit's message is empty.`);
      const args = ['commit-tree', ...signing, '-p', last, ...(merges ? ['-p', merges] : []), tree];
      last = (await gitAsUser(repo, args, REFUSED, { input: `${input}\n`, signal })).trim();
    }
    return last;
  } finally {
    removeHookCheckouts(repo);
  }
}

/** Runs a hook that only hears of what has happened, in the user's checkout. As with git, its failure undoes nothing. */
export async function announce(repo: Repository, hook: string, ...args: string[]): Promise<void> {
  await gitAsUser(repo, ['hook', 'run', '--ignore-missing', hook, '--', ...args], '').catch(() => undefined);
}

/** Undefined when the user has none that these commits would run. */
async function commitHooks(repo: Repository, start: Start, commits: NewCommit[], signal?: AbortSignal) {
  const [first] = commits;
  if (!first) return undefined;
  const check = first.merges ? 'pre-merge-commit' : 'pre-commit';
  const query = ['rev-parse', '--path-format=absolute', '--git-path', 'hooks'];
  const folder = (await gitAsUser(repo, query, REFUSED)).trimEnd();
  const configured = await gitLine(repo, ['config', '--get-regexp', '^hook\\..*\\.event$'], { accept: [1] });
  const has = (hook: string) => existsSync(path.join(folder, hook)) || configured.includes(` ${hook}`);
  if (![check, 'prepare-commit-msg', 'commit-msg'].some(has)) return undefined;

  const place = await makeHookCheckout(repo, start.head, first.tree);
  const changes = await Promise.all(commits.map((it) => rawChanges(repo, start.head, it.tree)));
  const lent = await lendUntracked(repo, place, new Set(changes.flat().map((it) => it.rawPath)));
  // An identity that the user's configuration gives by folder would be missed in this one.
  const identity = Object.entries((await userIdentity(repo)) ?? {}).map(([key, it]) => `user.${key}=${it}`);
  const settings = [`core.hooksPath=${folder}`, ...identity].flatMap((it) => ['-c', it]);
  const run = async (hook: string, ...args: string[]) => {
    if (!has(hook)) return;
    const command = [...settings, 'hook', 'run', '--ignore-missing', hook, '--', ...args];
    await gitAsUser(place, command, REFUSED, { env: { GIT_EDITOR: ':' }, signal });
  };
  const stagedTree = async () => {
    await runGit(place, ['update-index', '--force-remove', '-z', '--stdin'], { input: rawInput(lent) });
    return gitLine(place, ['write-tree']);
  };

  let previous = first.tree;
  const hooks: Hooks = async (commit, parent) => {
    await advance(repo, place, previous, commit.tree);
    previous = commit.tree;
    const messageFile = path.join(place.gitDir, commit.merges ? 'MERGE_MSG' : 'COMMIT_EDITMSG');
    const onBranch = start.ref === 'HEAD' ? start.head : start.ref;
    pointHead(place, parent === start.head ? onBranch : parent);
    const given = await stagedTree();
    await run(check).catch(async (error: unknown) => {
      await runGit(place, ['add', '--update']);
      throw await withHookEdits(repo, error, parent, given, await stagedTree());
    });
    const tree = await stagedTree();
    // Hooks for the message often take a ticket's number from the branch's name.
    pointHead(place, onBranch);
    if (commit.merges) writeFileSync(path.join(place.gitDir, 'MERGE_HEAD'), `${commit.merges}\n`);
    writeFileSync(messageFile, `${commit.message}\n`);
    await run('prepare-commit-msg', messageFile, commit.merges ? 'merge' : 'message');
    await run('commit-msg', messageFile);
    return { ...commit, tree, message: readFileSync(messageFile, 'utf8') };
  };
  return hooks;
}

/** From the tree that was planned, not the one that was committed, so that what a hook has reformatted stays so. */
async function advance(repo: Repository, place: GitPlace, from: string, to: string): Promise<void> {
  if (from === to) return;
  await runGit(place, ['update-index', '-q', '--refresh']);
  await runGit(place, ['read-tree', '-m', '-u', from, to]).catch(async (error: unknown) => {
    if (!/would be overwritten|not uptodate/.test(messageOf(error))) throw error;
    const files = (await changedFiles(repo, from, to)).map((it) => it.path);
    throw new Refusal(
      `${REFUSED} A hook edited a file that the next commit changes too: one of ${listSome(files)}. ` +
        'Apply the run as one commit.',
    );
  });
}

/** A formatter often corrects the files and then refuses, and what it did shows what it wants. */
async function withHookEdits(repo: Repository, error: unknown, parent: string, given: string, left: string) {
  if (given === left) return error;
  const refused = await commitTree(repo, given, [parent], 'A refused apply');
  const edits = await commitTree(repo, left, [refused], 'Edits made by a hook');
  return new Refusal(
    `${messageOf(error)}\nThe hook edited the run's files. "git show ${edits.slice(0, 12)}" shows how.`,
  );
}
