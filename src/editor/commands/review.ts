import * as vscode from 'vscode';
import { CHOOSE_COMMAND } from '../../agents/editor-models/choice';
import { CONFIG_FILE } from '../../base/config';
import { SetupError } from '../../base/errors';
import { toMarkdown } from '../../review/report/markdown';
import { accept, proposeReview } from '../../run/engine';
import { requireState, reviewReport } from '../../run';
import { confirmReview } from './confirmation';
import type { Host } from '../host';
import { inform, withProgress } from '../messages';
import { openMarkdown } from '../documents/previews';
import type { RunSubject } from './subjects';
import type { Subject } from '../sidebar/row';
import { saveIfEdited } from './unsaved-files';

/** Reviews the branch and its uncommitted changes. Gives the run's id, if there is one. */
export async function reviewChanges(
  host: Host,
  { project }: Subject,
  base?: string,
): Promise<string | undefined> {
  await saveIfEdited(project.repo.workTree);
  const proposal = await withProgress(() => proposeReview(project.repo, { base }));
  if (typeof proposal === 'string') {
    const other = await askForBase(proposal);
    return other ? reviewChanges(host, { project }, other) : undefined;
  }
  if (proposal.spec.reviewers.length === 0)
    throw new SetupError(
      `There is no reviewer. Install a coding agent, run ${CHOOSE_COMMAND}, or list backends under "reviewers" in ${CONFIG_FILE}.`,
    );
  if (proposal.needsConfirming && !(await confirmReview(host.previews, proposal))) return undefined;
  await accept(proposal);
  const { run } = proposal.target;
  host.startRunner(project.follow(run));
  await vscode.commands.executeCommand('shardyard.revealJob', run.id, undefined, run.repo.workTree);
  return run.id;
}

async function askForBase(reason: string): Promise<string | undefined> {
  // The button stands for the advice on the command line's flag.
  if (!(await inform(reason.replace(/ --base .*$/, ''), 'Choose Another Base…'))) return undefined;
  const prompt = 'The branch or commit to compare with, such as develop or HEAD~3';
  return (await vscode.window.showInputBox({ title: 'Review changes', prompt }))?.trim();
}

/** Made from the journal, so it is current even while reviews come in. */
export async function openReport({ previews }: Host, { followed: { run } }: RunSubject): Promise<void> {
  const uri = previews.add(`Review of ${run.id}.md`, toMarkdown(reviewReport(requireState(run))));
  await openMarkdown(uri);
}
