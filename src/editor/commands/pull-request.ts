import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import { messageOf, SetupError } from '../../base/errors';
import { count, oneLine } from '../../base/text';
import { findRemote } from '../../git/remote';
import { githubRepoOf, type GitHubRepo } from '../../github/client';
import { createPullRequest, type PullRequestResult } from '../../run/engine';
import { applyBlockers, requireDecided, requireState, type Run } from '../../run';
import type { Host } from '../host';
import { askInDialog, inform, withProgress } from '../messages';
import { openMarkdown } from '../documents/previews';
import { showDiff } from '../documents/revisions';
import { signIn } from '../sign-in';
import type { RunSubject } from './subjects';

export async function openPullRequest(host: Host, { followed: { run } }: RunSubject): Promise<void> {
  const remote = await findRemote(run.repo);
  const github = remote && githubRepoOf(remote.url);
  const options = github ? await askToPush(run, github) : {};
  if (!options) return;
  const accepts = async (warning: string) =>
    !!(await askInDialog('Push other commits too?', [oneLine(warning)], 'Push Them Too'));
  const result = await withProgress(() => createPullRequest(run, { ...options, accepts }));
  host.workspace.refresh();
  if (result.outcome === 'local') await showLocally(host, run, result);
  else if (result.outcome !== 'declined') void announce(result);
}

/** Undefined when the user backs out. */
async function askToPush(run: Run, github: GitHubRepo) {
  const state = requireState(run);
  requireDecided(state);
  const pull = state.pushed?.pull;
  const blockers = applyBlockers(state).map(oneLine);
  const answer = await askInDialog(
    `Push ${run.branch} to ${github.host}/${github.owner}/${github.name}?`,
    [
      `This ${pull ? `updates pull request #${pull.number}` : 'opens a pull request'}, with a comment for each open finding.`,
      ...(state.manifest.closes_issue ? [`Merging it closes issue ${state.manifest.closes_issue}.`] : []),
      ...(blockers.length > 0 ? ['', 'The run is not ready to apply:', ...blockers] : []),
    ],
    ...(pull ? ['Push and Update'] : ['Push and Create', 'Push and Create Draft']),
  );
  if (!answer) return undefined;
  const token = await signIn(github).catch((error: unknown) => {
    throw new SetupError(
      `Nothing was pushed. Sign in to ${github.host}, or set GH_TOKEN. The editor said: ${messageOf(error)}`,
    );
  });
  return { token, draft: answer === 'Push and Create Draft' };
}

async function showLocally(
  { previews }: Host,
  run: Run,
  { reason, description_file }: Extract<PullRequestResult, { outcome: 'local' }>,
): Promise<void> {
  const { base, tip } = requireState(run);
  await showDiff(run.repo, `Changes of ${run.id}`, base, tip);
  const text = await readFile(description_file, 'utf8');
  await openMarkdown(previews.add(`Pull request of ${run.id}.md`, text), 'beside');
  void inform(`Nothing was pushed. ${reason}`);
}

async function announce({ outcome, number, url, comments }: Extract<PullRequestResult, { url: string }>) {
  const added = comments > 0 ? `, with ${count(comments, 'new comment')}` : '';
  if (await inform(`Pull request #${number} was ${outcome}${added}.`, 'Open in Browser'))
    await vscode.env.openExternal(vscode.Uri.parse(url));
}
