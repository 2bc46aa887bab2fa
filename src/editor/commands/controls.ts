import * as vscode from 'vscode';
import { cancelRun, handBack, takeOver, editedWork } from '../../run/engine';
import { nextActions, requireState, submit, jobState } from '../../run';
import { resumeRun, retryJobs, startIfConfirmed } from './dispatch';
import type { Host } from '../host';
import { inert, inform, warn, withProgress } from '../messages';
import { setting } from '../settings';
import type { JobSubject, RunSubject } from './subjects';
import { saveWorktrees } from './unsaved-files';

/* Stopping and starting a run or, when the subject has one, a job. */

export const halt =
  (choice: 'pause' | 'cancel') =>
  async (host: Host, subject: RunSubject): Promise<void> => {
    const { followed, job } = subject;
    await submit(followed.run, { choice, job });
    host.startRunner(followed);
    await mentionLeftEdits(subject);
  };

export async function cancel({ workspace }: Host, { followed: { run } }: RunSubject): Promise<void> {
  if (!(await withProgress(() => cancelRun(run)))) void inform(`Run ${run.id} has already ended.`);
  workspace.refresh();
}

export async function unpause(host: Host, subject: RunSubject): Promise<void> {
  await saveWorktrees(subject.followed, subject.job);
  await submit(subject.followed.run, { choice: 'unpause', job: subject.job });
  await startIfConfirmed(host, subject);
  await mentionLeftEdits(subject);
}

export async function retryRun(host: Host, subject: RunSubject): Promise<void> {
  const hadFailed = nextActions(requireState(subject.followed.run), false).situation === 'failed';
  await retryJobs(subject.followed);
  // Only a dispatch gives another chance to an agent that could not sign in, or reads a mended set-up.
  await (hadFailed ? resumeRun : startIfConfirmed)(host, subject);
}

/** The question comes first, so that backing out leaves the agent at work. */
export async function takeOverJob({ workspace }: Host, { followed, job }: JobSubject) {
  const place = await choosePlace(job);
  if (!place) return undefined;
  await saveWorktrees(followed, job);
  const { folder, warning } = await withProgress(() => takeOver(followed.run, job));
  workspace.refresh();
  if (warning) void warn(warning);
  const advice = 'When you are done, save and click "Hand back" on the job.';
  if (place === 'window') {
    void inform(`The worktree of job ${job} opens in a new window. ${advice}`);
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), {
      forceNewWindow: true,
      noRecentEntry: true,
    });
  } else {
    const message = `This is the worktree of job ${inert(job)}. ${advice}\r\n`;
    const iconPath = new vscode.ThemeIcon('person');
    vscode.window.createTerminal({ name: inert(job), cwd: folder, message, iconPath }).show();
  }
  return folder;
}

async function choosePlace(job: string) {
  const usual = setting('takeOverIn');
  if (usual !== 'ask') return usual;
  const places = [
    { label: '$(terminal) In a terminal', place: 'terminal' },
    { label: '$(empty-window) In a new window', place: 'window' },
  ] as const;
  const title = inert(`Work on ${job} yourself`);
  return (await vscode.window.showQuickPick(places, { title, placeHolder: 'Open its worktree' }))?.place;
}

export async function handBackJob(host: Host, subject: JobSubject): Promise<void> {
  const { followed, job } = subject;
  await saveWorktrees(followed, job);
  await withProgress(() => handBack(followed.run, job));
  await startIfConfirmed(host, subject);
}

/** After a decision that does not restart the job, says where the user's edits are and how to bring them in. */
export async function mentionLeftEdits({ followed: { run }, job }: RunSubject): Promise<void> {
  if (job === undefined) return;
  const progress = jobState(requireState(run), job);
  const { status, halt, worktree } = progress;
  if (!worktree || (!halt && ['pending', 'running'].includes(status))) return;
  if (!(await editedWork(run, job, progress))?.paths.length) return;
  const advice =
    status === 'skipped' || status === 'done'
      ? 'They are not part of the run.'
      : 'Click "Hand back" to have them checked and added to the run. If the agent continues, it starts from them.';
  void inform(`Job ${job} is ${status}, and your edits are still in ${worktree.folder}. ${advice}`);
}
