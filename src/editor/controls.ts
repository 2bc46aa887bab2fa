import * as vscode from 'vscode';
import { SetupError } from '../base/errors';
import { jobState } from '../run/journal/state';
import { requireState, submit } from '../run/requests';
import { handBack, takeOver } from '../run/take-over';
import { carryOn, saveIfEdited } from './dispatching';
import type { Host } from './host';
import { inert, warn, withProgress } from './messages';
import { setting } from './settings';
import type { JobSubject, RunSubject } from './subjects';
import { retriableJobs } from './traits';

/* Stopping and starting a run or, when the subject has one, a job. */

export const halt =
  (choice: 'pause' | 'cancel') =>
  async (host: Host, { followed, job }: RunSubject): Promise<void> => {
    await submit(followed.run, { choice, job });
    host.startRunner(followed);
  };

export async function unpause(host: Host, subject: RunSubject): Promise<void> {
  await submit(subject.followed.run, { choice: 'unpause', job: subject.job });
  await carryOn(host, subject);
}

export async function retryRun(host: Host, subject: RunSubject): Promise<void> {
  const { run } = subject.followed;
  const jobs = retriableJobs(requireState(run));
  if (jobs.length === 0) throw new SetupError(`Run ${run.id} has no failed or cancelled job.`);
  await withProgress(async () => {
    for (const job of jobs) await submit(run, { choice: 'retry', job });
  });
  await carryOn(host, subject);
}

/** The question comes first, so that backing out leaves the agent at work. */
export async function takeOverJob({ workspace }: Host, { followed: { run }, job }: JobSubject) {
  const place = await choosePlace(job);
  if (!place) return undefined;
  const { folder, warning } = await withProgress(() => takeOver(run, job));
  workspace.refresh();
  if (warning) void warn(warning);
  if (place === 'window')
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), {
      forceNewWindow: true,
      noRecentEntry: true,
    });
  else {
    const message = `This is the worktree of job ${inert(job)}. When you are done, click "Hand back" on the job.\r\n`;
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
  const folder = jobState(requireState(followed.run), job).takenOver?.folder;
  if (folder) await saveIfEdited(folder);
  await withProgress(() => handBack(followed.run, job));
  await carryOn(host, subject);
}
