import * as vscode from 'vscode';
import { Refusal } from '../base/errors';
import { listSome, oneLine } from '../base/text';
import { changedFiles } from '../git/objects';
import { APPLY_MODES, applyRun, NotReady, type ApplyMode } from '../run/apply';
import { nameOf } from '../run/reading';
import { applyNotes } from '../run/report/apply-notes';
import { requireState } from '../run/requests';
import type { Run } from '../run/run';
import { proposeTicks, tickFinished } from '../run/ticking';
import type { Host } from './host';
import { askInDialog, inert, inform, showFault, warn, withProgress } from './messages';
import type { Project } from './project';
import { setting } from './settings';
import type { RunSubject } from './subjects';
import { saveIfEdited, unsavedFiles } from './unsaved';

const MODES: Record<ApplyMode, { label: string; detail: string; verb: string }> = {
  merge: { label: 'Merge', detail: "The run's own commits, by a fast-forward or a merge", verb: 'Merged' },
  squash: { label: 'Squash', detail: 'One commit, with your hooks and signature', verb: 'Squashed' },
  commits: {
    label: 'One commit per job',
    detail: 'New commits on top of your branch, with your hooks and signature',
    verb: 'Committed each job of',
  },
};

export async function applyAs(host: Host, subject: RunSubject): Promise<void> {
  const usual = setting('applyMode');
  const items = APPLY_MODES.map((mode) => {
    const { label, detail } = MODES[mode];
    return { mode, label, detail, description: mode === usual ? 'what Apply does' : undefined };
  });
  const chosen = await vscode.window.showQuickPick(items, {
    title: inert(`Apply ${subject.followed.run.id} as`),
  });
  if (chosen) await apply(host, subject, chosen.mode);
}

export async function apply(
  { workspace }: Host,
  { project, followed: { run } }: RunSubject,
  mode = setting('applyMode'),
): Promise<void> {
  await refuseUnsavedEdits(run);
  const attempt = async (override?: string) => withProgress(() => applyRun(run, override, { mode }));
  const into = await attempt().catch(async (error: unknown) => {
    if (!(error instanceof NotReady)) throw error;
    const reason = await askForOverride(error.blockers);
    return reason && attempt(reason);
  });
  workspace.refresh();
  if (!into) return;
  const state = requireState(run);
  const done = state.spec.change?.uncommitted
    ? 'The fixes are in your files, uncommitted.'
    : `${MODES[mode].verb} ${run.branch} into ${into}.`;
  // The command has done its work, and must not wait for a notification that nobody answers.
  offerTicks(project, run, [done, ...applyNotes(state)].join(' ')).catch((error: unknown) =>
    showFault(error, workspace.log, run.repo.workTree),
  );
}

async function offerTicks(project: Project, run: Run, news: string): Promise<void> {
  const plans = (await proposeTicks(run)).edits.map(({ file }) => project.fileOf(file));
  if (!(await inform(news, ...(plans.length > 0 ? ['Tick Finished Tasks'] : [])))) return;
  await saveIfEdited(...plans);
  const { files, unread } = await tickFinished(run);
  if (unread.length > 0) void warn(unread.join(' '));
  if (files[0]) await vscode.window.showTextDocument(vscode.Uri.file(project.fileOf(files[0])));
}

/** Git cannot see edits that are only in an editor, and saving them later would undo the run's changes. */
async function refuseUnsavedEdits(run: Run): Promise<void> {
  const { base, tip } = requireState(run);
  const changed = new Set((await changedFiles(run.repo, base, tip)).map((file) => file.path));
  const unsaved = unsavedFiles()
    .map(({ file }) => nameOf(run.repo, file))
    .filter((file) => changed.has(file));
  if (unsaved.length === 0) return;
  throw new Refusal(
    `The run changes files that have unsaved edits: ${listSome(unsaved)}. Save and commit them, or revert them.`,
  );
}

async function askForOverride(blockers: string[]): Promise<string | undefined> {
  if (!(await askInDialog('This run is not ready to apply.', blockers.map(oneLine), 'Override…')))
    return undefined;
  return vscode.window.showInputBox({
    title: 'Apply all the same',
    prompt: "Why? Your reason goes on the run's record.",
    ignoreFocusOut: true,
    validateInput: (reason) => (reason.trim() ? undefined : 'Give a reason.'),
  });
}
