import * as vscode from 'vscode';
import { Refusal } from '../../base/errors';
import { listSome, oneLine } from '../../base/text';
import { changedFiles } from '../../git/objects';
import {
  APPLY_MODES,
  applyRun,
  Conflicts,
  NotReady,
  OtherBranch,
  proposeTicks,
  tickFinished,
  type Applied,
  type ApplyMode,
  type ApplyOptions,
} from '../../run/engine';
import { nameOf, requireState, type Run } from '../../run';
import type { Host } from '../host';
import { askInDialog, inert, inform, showError, warn, withProgress } from '../messages';
import type { Project } from '../workspace/project';
import { setting } from '../settings';
import type { RunSubject } from './subjects';
import { saveIfEdited, unsavedFiles } from './unsaved-files';
import { syncRun } from './sync';

const OUTPUT_LINES = 12;
/** The longest text that a notification shows whole. */
const NOTE_CHARS = 600;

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
    return { mode, label, detail, description: mode === usual ? 'the default' : undefined };
  });
  const chosen = await vscode.window.showQuickPick(items, {
    title: inert(`Apply ${subject.followed.run.id} as`),
  });
  if (chosen) await apply(host, subject, chosen.mode);
}

export async function apply(host: Host, subject: RunSubject, mode = setting('applyMode')): Promise<void> {
  const [{ workspace }, { project }, { run }] = [host, subject, subject.followed];
  const applied = await applyAsking(run, { mode }).finally(() => workspace.refresh());
  if (!applied) return;
  if ('branch' in applied) return syncRun(host, subject, applied.branch);
  const { into, changed, notes } = applied;
  const done = requireState(run).spec.change?.uncommitted
    ? 'The fixes are in your files, uncommitted.'
    : changed
      ? `${MODES[mode].verb} ${run.branch} into ${into}.`
      : `${run.branch} is already in ${into}.`;
  // The command has done its work, and must not wait for a notification that nobody answers.
  const fits = notes.join(' ').length <= NOTE_CHARS;
  if (!fits) void askInDialog(done, notes.map(oneLine));
  offerTicks(project, run, [done, ...(fits ? notes : [])].join(' ')).catch((error: unknown) =>
    showError(error, workspace.log, run.repo.workTree),
  );
}

type Sync = Conflicts['sync'];

const syncButtons = (sync: Sync) => (sync ? [inert(`Update from ${sync.branch}`)] : []);

/** A sync when the user chooses that instead, and undefined when they back out of a question. */
async function applyAsking(run: Run, options: ApplyOptions, override?: string): Promise<Applied | Sync> {
  try {
    await refuseUnsavedEdits(run);
    return await withProgress(() => applyRun(run, override, options));
  } catch (error) {
    if (error instanceof OtherBranch) {
      const agrees = await askInDialog('Apply to another branch?', [error.news], 'Apply Here');
      return agrees ? applyAsking(run, { ...options, onto: error.current }, override) : undefined;
    }
    if (error instanceof Conflicts && error.sync) {
      const lines = [
        oneLine(error.news),
        '',
        "An update has an agent resolve that. Its work is checked like any job's.",
        error.byHand,
      ];
      const agrees = await askInDialog(
        'The run conflicts with your branch.',
        lines,
        ...syncButtons(error.sync),
      );
      return agrees ? error.sync : undefined;
    }
    if (!(error instanceof NotReady)) throw error;
    const reason = await askForOverride(error);
    if (typeof reason === 'object') return reason;
    return reason ? applyAsking(run, { ...options, shown: error.blockers }, reason) : undefined;
  }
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

async function askForOverride({ blockers, output, sync }: NotReady): Promise<string | Sync> {
  const lines = [...blockers.map(oneLine), ...output.split('\n').filter(Boolean).slice(-OUTPUT_LINES)];
  const chosen = await askInDialog(
    'This run is not ready to apply.',
    lines,
    ...syncButtons(sync),
    'Override…',
  );
  if (chosen !== 'Override…') return chosen ? sync : undefined;
  return vscode.window.showInputBox({
    title: 'Apply anyway',
    prompt: "Why apply it anyway? Your reason is saved in the run's record.",
    ignoreFocusOut: true,
    validateInput: (reason) => (reason.trim() ? undefined : 'Give a reason.'),
  });
}
