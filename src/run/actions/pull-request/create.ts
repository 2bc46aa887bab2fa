import path from 'node:path';
import { Refusal, SetupError } from '../../../base/errors';
import { writeAtomically } from '../../../base/files';
import { withLock } from '../../../base/lock';
import { inlineText } from '../../../base/markdown';
import { unifiedDiff } from '../../../git/objects';
import { findRemote, pushCommit, type Remote } from '../../../git/remote';
import { connect, githubRepoOf, type GitHub } from '../../../github/client';
import { GitHubError } from '../../../github/errors';
import { defaultBranch, editPull, openPull, pullsFrom, readPull, type Pull } from '../../../github/pulls';
import type { DispatchedState } from '../../model/state';
import { runFindings } from '../../model/findings';
import { refuseInsideJob, requireState, submit } from '../../store/requests';
import type { Run } from '../../store/run';
import { withoutSecrets } from '../../jobs/secrecy';
import { commentOnce } from './comments';
import { describePullRequest, figuresOf, renewBody } from './description';
import { placeFindings } from './placement';
import { planPush } from './push';
import { requireDecided } from '../../view/blockers';
import { requireTrueResults } from '../../store/record';

export interface PullRequestOptions {
  base?: string;
  /** Only for a new pull request. */
  draft?: boolean;
  /** In place of the environment's. */
  token?: string;
  /** Called before the push when commits that are not the run's would come along. Without it, they do. */
  accepts?: (warning: string) => boolean | Promise<boolean>;
}

export type PullRequestResult =
  | {
      outcome: 'opened' | 'updated';
      number: number;
      url: string;
      remote: string;
      base: string;
      commit: string;
      /** How many line comments were added. */
      comments: number;
      warning?: string;
    }
  | {
      outcome: 'local';
      reason: string;
      title: string;
      body: string;
      description_file: string;
      diff_file: string;
    }
  | { outcome: 'declined' };

/** Pushes the run, and opens or updates its pull request. Safe to repeat, also after a failure half way. */
export async function createPullRequest(
  run: Run,
  options: PullRequestOptions = {},
): Promise<PullRequestResult> {
  refuseInsideJob('pr');
  const state = requireState(run);
  if (state.tip === state.base)
    throw new Refusal('Nothing has landed, so there is nothing for a pull request. Let a job finish first.');
  if (state.spec.change?.uncommitted)
    throw new Refusal(
      'This run holds your uncommitted changes, which are not pushed. Apply it, and commit them.',
    );
  requireDecided(state);
  await requireTrueResults(run, state);
  const remote = await findRemote(run.repo);
  if (!remote) return writeLocally(run, state, 'There is no remote for this branch, and none named origin.');
  const repo = githubRepoOf(remote.url);
  const elsewhere = `${remote.name} is not on github.com, or on a server that GH_HOST names.`;
  if (!repo) return writeLocally(run, state, elsewhere);
  const github = connect(repo, options.token);
  if (!github.hasToken)
    throw new SetupError(
      'A pull request needs a token. Run "gh auth login", set GH_TOKEN, or sign in to GitHub in the editor. Nothing was pushed.',
    );
  // Two at once would each find a finding without a comment.
  return withLock(path.join(run.folder, 'pull-request-lock'), () =>
    publish(run, state, remote, github, options),
  );
}

/** The text that its pull request would have, with every open finding in it. `page` is the title and the body. */
export async function summaryOf(run: Run, state = requireState(run)) {
  const placed = await placeFindings(run.repo, runFindings(state), state.base, state.tip);
  const findings = placed.map((it) => it.finding);
  const { title, body } = describePullRequest(state, await figuresOf(run, state), findings);
  return { title, body, page: `# ${inlineText(title)}\n\n${body}\n` };
}

async function writeLocally(run: Run, state: DispatchedState, reason: string): Promise<PullRequestResult> {
  const { title, body, page } = await summaryOf(run, state);
  const description_file = path.join(run.folder, 'pull-request.md');
  const diff_file = path.join(run.folder, 'pull-request.diff');
  writeAtomically(description_file, page);
  const { base, commit } = await withoutSecrets(run.repo, state, { base: state.base, commit: state.tip });
  writeAtomically(diff_file, await unifiedDiff(run.repo, base, commit));
  return { outcome: 'local', reason, title, body, description_file, diff_file };
}

async function publish(
  run: Run,
  state: DispatchedState,
  remote: Remote,
  github: GitHub,
  { base: chosen, draft = false, accepts }: PullRequestOptions,
): Promise<PullRequestResult> {
  const commit = state.tip;
  // Before the push, so that a token that cannot see the repository leaves nothing behind.
  const pulls = await pullsFrom(github, run.branch);
  const open = pulls.find((it) => it.state === 'open');
  const merged = pulls.find((it) => it.merged_at && it.head.sha === commit);
  if (merged && !open)
    throw new Refusal(`The run has been merged: ${merged.html_url} Continue the run to add more work.`);
  const named = chosen ?? open?.base.ref;
  const bases = named ? [named] : [...new Set([state.branch ?? [], await defaultBranch(github)].flat())];
  const earlier = pulls.filter((it) => it.merged_at).map((it) => it.head.sha);
  const { base, fork, isPushed, warning } = await planPush(run, state, remote, bases, earlier);
  if (warning && accepts && !(await accepts(warning))) return { outcome: 'declined' };
  const placed = await placeFindings(run.repo, runFindings(state), fork, commit);
  const figures = await figuresOf(run, state);

  if (!isPushed) await pushCommit(run.repo, remote, commit, run.branchRef);
  let pull: Pull | undefined = open;
  try {
    try {
      const offDiff = placed.filter((it) => !it.shown).map((it) => it.finding);
      const { title } = describePullRequest(state, figures, []);
      const body = renewBody(null, state, figures, offDiff);
      pull ??= await openPull(github, { title, body, head: run.branch, base, draft });
    } finally {
      const link = pull && { number: pull.number, url: pull.html_url };
      await submit(run, { choice: 'pushed', commit, remote: remote.name, pull: link });
    }
    const { number, html_url: url } = pull;
    if (pull.base.ref !== base) await editPull(github, number, { base });
    const { added, rest } = await commentOnce(github, number, commit, placed);
    // Read anew, since a pre-push hook may have taken minutes in which someone edited it.
    const { body: text } = await readPull(github, number);
    const body = renewBody(text, state, figures, rest);
    if (body !== text) await editPull(github, number, { body });
    return {
      outcome: open ? 'updated' : 'opened',
      number,
      url,
      remote: remote.name,
      base,
      commit,
      comments: added,
      warning,
    };
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    const left = pull ? `${pull.html_url} is not up to date` : 'no pull request was opened';
    throw new SetupError(`${run.branch} was pushed, but ${left}. ${error.message}`);
  }
}
