import * as vscode from 'vscode';
import { SetupError } from '../base/errors';
import { listSome } from '../base/text';
import type { Choice } from '../run/events';
import { requireState, submit } from '../run/requests';
import { jobState } from '../run/state';
import type { Host } from './host';
import { inert, warn } from './messages';
import { showDiff } from './revisions';
import type { JobSubject } from './subjects';

const BUTTONS = new Map<string, Choice>([
  ['Approve', 'approve'],
  ['Drop Those Changes', 'drop'],
  ['Retry with a Note', 'retry'],
  ['Reject', 'reject'],
]);

export async function decide(host: Host, { followed, job, tree }: JobSubject, choice: Choice): Promise<void> {
  const note =
    choice === 'retry'
      ? await vscode.window.showInputBox({
          title: inert(`Retry ${job}`),
          prompt: 'What should the agent do differently? You may leave this empty.',
          ignoreFocusOut: true,
        })
      : '';
  if (note === undefined) return;
  await submit(followed.run, { choice, job, tree, note: note.trim() || undefined });
  host.startRunner(followed);
}

/** Shows the diff of the stray files, and binds the decision to the tree that was shown. */
export async function reviewViolation(host: Host, subject: JobSubject): Promise<void> {
  const { followed, job } = subject;
  const { status, violations, work, blockedTree: tree } = jobState(requireState(followed.run), job);
  if (status !== 'blocked' || !work || !tree)
    throw new SetupError(`Job ${job} is ${status}, and needs no decision now.`);
  const paths = violations.map((violation) => violation.path);
  await showDiff(followed.run.repo, `${job}: outside its scope`, work.base, tree, paths);
  const answer = await warn(`May ${job} change ${listSome(paths, 3)}?`, ...BUTTONS.keys());
  const choice = BUTTONS.get(answer ?? '');
  if (choice) await decide(host, { ...subject, tree }, choice);
}
