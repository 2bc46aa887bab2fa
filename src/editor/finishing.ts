import * as vscode from 'vscode';
import { Refusal } from '../base/errors';
import { listSome, oneLine } from '../base/text';
import { changedFiles } from '../git/objects';
import { applyRun, NotReady } from '../run/apply';
import { cancelRun } from '../run/cancel';
import { nameOf } from '../run/reading';
import { caveatsOf } from '../run/report/verdict';
import { requireState } from '../run/requests';
import type { Run } from '../run/run';
import type { Host } from './host';
import { askInDialog, inform, withProgress } from './messages';
import { showDiff } from './revisions';
import { changeOf } from './sidebar/job-rows';
import type { RunSubject } from './subjects';

export async function showChanges(_host: Host, { followed: { run }, job }: RunSubject): Promise<void> {
  const state = requireState(run);
  const progress = job === undefined ? undefined : state.jobs.get(job);
  const change = progress ? changeOf(progress) : [state.spec.change?.parent ?? state.base, state.tip];
  const [from, to] = change ?? [];
  if (!from || !to || from === to) throw new Refusal(`${job ?? run.id} has no changes yet.`);
  await showDiff(run.repo, `Changes of ${job ?? run.id}`, from, to);
}

export async function cancel({ workspace }: Host, { followed: { run } }: RunSubject): Promise<void> {
  await withProgress(() => cancelRun(run));
  workspace.refresh();
}

export async function apply({ workspace }: Host, { followed: { run } }: RunSubject): Promise<void> {
  await refuseUnsavedEdits(run);
  const into = await applyRun(run).catch(async (error: unknown) => {
    if (!(error instanceof NotReady)) throw error;
    const reason = await askForOverride(error.blockers);
    return reason && applyRun(run, reason);
  });
  workspace.refresh();
  if (!into) return;
  const state = requireState(run);
  const done = state.spec.change?.uncommitted
    ? 'The fixes are in your files, uncommitted.'
    : `Merged ${run.branch} into ${into}.`;
  void inform([done, ...caveatsOf(state)].join(' '));
}

/** Git cannot see edits that are only in an editor, and saving them later would undo the run's changes. */
async function refuseUnsavedEdits(run: Run): Promise<void> {
  const { base, tip } = requireState(run);
  const changed = new Set((await changedFiles(run.repo, base, tip)).map((file) => file.path));
  const unsaved = vscode.workspace.textDocuments
    .filter((document) => document.isDirty && document.uri.scheme === 'file')
    .map((document) => nameOf(run.repo, document.uri.fsPath))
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
