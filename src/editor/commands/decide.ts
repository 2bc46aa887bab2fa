import * as vscode from 'vscode';
import { SetupError } from '../../base/errors';
import { listSome, printable } from '../../base/text';
import { hasRule } from '../../gates/content/hold';
import {
  choicesFor,
  describeBlock,
  isHeld,
  jobState,
  provisionalJobs,
  questionOf,
  requireState,
  shownBase,
  submit,
  type Choice,
  type JobState,
  type Request,
} from '../../run';
import { startIfConfirmed, resumeRun } from './dispatch';
import { isSecondClick } from './handlers';
import type { Host } from '../host';
import { mentionLeftEdits } from './controls';
import { askInDialog, inert, warn } from '../messages';
import { wrapped } from '../documents/previews';
import { showDiff } from '../documents/revisions';
import { titleOfScopeDiff, type ScopeThreads } from '../documents/scope-threads';
import type { JobSubject, RunSubject } from './subjects';
import { tell } from './tell';
import { saveWorktrees } from './unsaved-files';

export async function decide(
  host: Host,
  subject: JobSubject,
  choice: Choice,
  unattended?: boolean,
): Promise<void> {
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
  await saveWorktrees(followed, job);
  const state = await submit(followed.run, {
    choice,
    job,
    tree,
    paths,
    unattended,
    note: note.trim() || undefined,
  });
  // Drops wait for the last answer, so that the tests run once.
  if (jobState(state, job).landed && provisionalJobs(state).length > 0) host.workspace.refresh();
  else await startIfConfirmed(host, subject);
  await mentionLeftEdits(subject);
}

const awaitsDecision = ({ status, violations }: JobState) => status === 'blocked' || violations.length > 0;

/** Shows the out-of-scope changes, or the agent's request for more scope. The decision applies only to what was shown. */
export async function reviewViolation(
  host: Host,
  subject: JobSubject,
  scopeThreads: ScopeThreads,
): Promise<void> {
  const { followed, job } = subject;
  const progress = jobState(requireState(followed.run), job);
  const { status, violations, landed, blockedTree: tree } = progress;
  const base = shownBase(progress);
  if (!awaitsDecision(progress) || !tree)
    throw new SetupError(`Job ${job} is ${status}, and needs no decision now.`);
  if (questionOf(progress)) return tell(host, subject);
  if (progress.escalation) return reviewEscalation(host, { ...subject, tree }, progress);
  const paths = violations.map((it) => it.path);
  const asked = violations.filter((it) => it.change === 'requested').map((it) => it.path);
  if (asked.length > 0)
    await showAgentMessage(host, `Request of ${job}`, [`${job} asks to write:`, ...asked], progress);
  const wrote = base && asked.length < paths.length;
  // No diff can show a file that is too large to push.
  const written = violations.filter((it) => it.change !== 'requested' && !hasRule(it, 'size'));
  if (wrote && written.length > 0) {
    await scopeThreads.show({ ...subject, tree }, base, written);
    await showDiff(
      followed.run.repo,
      titleOfScopeDiff(job),
      base,
      tree,
      written.map((it) => it.path),
    );
    // The card has every answer, and a notification would cover the diff.
    if (subject.isOnCard) return;
  }
  if (landed) {
    const news = `${job} changed ${listSome(paths, 3)} outside its scope, and has landed provisionally.`;
    const buttons = { Approve: 'approve', Drop: 'drop' } as const;
    return askAndDecide(host, { ...subject, tree }, `${news} Drop undoes that and tests again.`, buttons);
  }
  // A notification has room for four buttons only if they are short.
  const question = isHeld(violations)
    ? `${job} ${describeBlock(progress)}.`
    : `May ${job} change ${listSome(paths, 3)}?`;
  const meaning = wrote
    ? 'Drop undoes these changes and keeps the rest of its work'
    : 'Deny makes it continue without these files';
  await askAndDecide(host, { ...subject, tree }, `${question} ${meaning}, and Reject fails the job.`, {
    ...(choicesFor(progress).includes('approve') && { Approve: 'approve' }),
    [wrote ? 'Drop' : 'Deny']: 'drop',
    'Retry…': 'retry',
    Reject: 'reject',
  });
}

async function reviewEscalation(host: Host, subject: JobSubject, progress: JobState): Promise<void> {
  const { job } = subject;
  await showAgentMessage(host, `Escalation of ${job}`, [`${job} ${describeBlock(progress)}`], progress);
  await askAndDecide(host, subject, `What should happen to ${job}?`, {
    'Retry with a Note': 'retry',
    Skip: 'skip',
    Reject: 'reject',
  });
}

/** Opens what the job's agent last said, below `heading`. */
async function showAgentMessage({ previews }: Host, name: string, heading: string[], { attempts }: JobState) {
  const words = attempts.at(-1)?.result?.summary ?? '';
  const text = printable(wrapped([...heading, '', 'Its agent says:', ...words.split('\n')]));
  await vscode.window.showTextDocument(previews.add(name, text), { preview: false });
}

async function askAndDecide(
  host: Host,
  subject: JobSubject,
  question: string,
  buttons: Record<string, Choice>,
) {
  const progress = () => jobState(requireState(subject.followed.run), subject.job);
  const asked = progress();
  const button = await warn(question, ...Object.keys(buttons));
  const choice = buttons[button ?? ''];
  if (!choice) return;
  // A notification cannot be taken back, so it may be answered long after the matter was settled elsewhere.
  const since = changesSince(subject.job, asked, progress());
  if (!since) return isSecondClick() ? undefined : decide(host, subject, choice);
  if (await warn(`Nothing was done: that question is out of date. ${since}`, 'Show Decisions'))
    await vscode.commands.executeCommand('shardyard.decisions.focus');
}

/** Undefined when the job still waits for the very same decision. */
function changesSince(job: string, asked: JobState, now: JobState): string | undefined {
  const has = (list: JobState['violations'], path: string) => list.some((it) => it.path === path);
  const settled = asked.violations.map((it) => it.path).filter((path) => !has(now.violations, path));
  const waits = awaitsDecision(now);
  const isSameWork = now.blockedTree === asked.blockedTree && now.attempts.length === asked.attempts.length;
  if (waits && isSameWork && settled.length === 0) return undefined;
  const approved = settled.filter((path) => has(now.approved, path) || now.granted.includes(path));
  const dropped = settled.filter((path) => now.dropped.includes(path));
  return [
    approved.length > 0 && `You have approved ${listSome(approved, 3)}.`,
    dropped.length > 0 && `You have dropped ${listSome(dropped, 3)}.`,
    waits ? `What ${job} still needs from you is under Decisions.` : `Job ${job} is ${now.status}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Asks for a fix of the named findings or, with none named, of everything that blocks Apply. */
export const requestFix = (
  host: Host,
  subject: RunSubject,
  wish: { findings?: string[]; note?: string } = {},
) => submitAndRun(host, subject, { choice: 'fix', ...wish });

/** Makes a request that gives the run more to do, and starts it. `accepted` is called once the request is in the journal. */
export async function submitAndRun(
  host: Host,
  subject: RunSubject,
  request: Request,
  accepted?: () => void,
): Promise<void> {
  const { run } = subject.followed;
  const { cancelled } = requireState(run);
  const cost = ['This restarts the run, including its cancelled jobs.'];
  const button = request.choice === 'fix' ? 'Dispatch and Fix' : 'Dispatch';
  if (cancelled && !(await askInDialog(`Run ${run.id} is cancelled.`, cost, button))) return;
  await submit(run, request);
  accepted?.();
  host.workspace.refresh(true);
  await (cancelled ? resumeRun : startIfConfirmed)(host, subject);
}
