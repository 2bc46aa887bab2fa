import * as vscode from 'vscode';
import { SetupError } from '../base/errors';
import { listSome, printable } from '../base/text';
import type { Choice } from '../run/journal/events';
import type { JobState } from '../run/journal/job-state';
import { jobState } from '../run/journal/state';
import { describeBlock } from '../run/report/inbox';
import { requireState, submit } from '../run/requests';
import { carryOn } from './dispatching';
import type { Host } from './host';
import { inert, warn } from './messages';
import { wrapped } from './previews';
import { showDiff } from './revisions';
import { titleOfStrays, type StrayThreads } from './stray-threads';
import type { JobSubject, RunSubject } from './subjects';

export async function decide(host: Host, subject: JobSubject, choice: Choice): Promise<void> {
  const { followed, job, tree, path } = subject;
  const note =
    choice === 'retry'
      ? await vscode.window.showInputBox({
          title: inert(`Retry ${job}`),
          prompt: 'What should the agent do differently? You may leave this empty.',
          ignoreFocusOut: true,
        })
      : '';
  if (note === undefined) return;
  const paths = path === undefined ? undefined : [path];
  await submit(followed.run, { choice, job, tree, paths, note: note.trim() || undefined });
  await carryOn(host, subject);
}

/** Shows the diff of the stray files, or why the agent asks for more, and binds the decision to what was shown. */
export async function reviewViolation(host: Host, subject: JobSubject, strays: StrayThreads): Promise<void> {
  const { followed, job } = subject;
  const progress = jobState(requireState(followed.run), job);
  const { status, violations, work, attempts, blockedTree: tree } = progress;
  if (status !== 'blocked' || !tree)
    throw new SetupError(`Job ${job} is ${status}, and needs no decision now.`);
  if (progress.escalation) return reviewEscalation(host, { ...subject, tree }, progress);
  const paths = violations.map((it) => it.path);
  const asked = violations.filter((it) => it.change === 'requested').map((it) => it.path);
  if (asked.length > 0) {
    const summary = attempts.at(-1)?.result?.summary ?? '';
    const lines = [`${job} asks to write:`, ...asked, '', 'Its agent says:', ...summary.split('\n')];
    const uri = host.previews.add(`Request of ${job}`, printable(wrapped(lines)));
    await vscode.window.showTextDocument(uri, { preview: false });
  }
  const wrote = work && asked.length < paths.length;
  if (wrote) {
    const written = violations.filter((it) => it.change !== 'requested');
    await strays.show({ ...subject, tree }, work.base, written);
    await showDiff(
      followed.run.repo,
      titleOfStrays(job),
      work.base,
      tree,
      written.map((it) => it.path),
    );
  }
  const buttons = new Map<string, Choice>([
    ['Approve', 'approve'],
    [wrote ? 'Drop Those Changes' : 'Go On Without', 'drop'],
    ['Retry with a Note', 'retry'],
    ['Reject', 'reject'],
  ]);
  const answer = await warn(`May ${job} change ${listSome(paths, 3)}?`, ...buttons.keys());
  const choice = buttons.get(answer ?? '');
  if (choice) await decide(host, { ...subject, tree }, choice);
}

async function reviewEscalation(host: Host, subject: JobSubject, progress: JobState): Promise<void> {
  const summary = progress.attempts.at(-1)?.result?.summary ?? '';
  const lines = [`${subject.job} ${describeBlock(progress)}`, '', 'Its agent says:', ...summary.split('\n')];
  const uri = host.previews.add(`Escalation of ${subject.job}`, printable(wrapped(lines)));
  await vscode.window.showTextDocument(uri, { preview: false });
  const buttons = new Map<string, Choice>([
    ['Retry with a Note', 'retry'],
    ['Skip', 'skip'],
    ['Reject', 'reject'],
  ]);
  const choice = buttons.get((await warn(`How should ${subject.job} go on?`, ...buttons.keys())) ?? '');
  if (choice) await decide(host, subject, choice);
}

export async function fixRun(host: Host, subject: RunSubject): Promise<void> {
  await submit(subject.followed.run, { choice: 'fix' });
  await carryOn(host, subject);
}
