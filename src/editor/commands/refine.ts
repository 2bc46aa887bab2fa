import * as vscode from 'vscode';
import { count, oneLine } from '../../base/text';
import { materialize, proposeRefinement, type Refinement } from '../../run/engine';
import type { Run } from '../../run';
import type { Host } from '../host';
import { inform, openAt, withCancel } from '../messages';
import { askWhileReading, wrapped } from '../documents/previews';
import type { PlanSubject } from './subjects';
import { saveIfEdited } from './unsaved-files';

/** Returns the run's id. Its manifest is written even if the proposal is discarded. */
export async function refinePlan({ workspace, previews }: Host, { project, plan }: PlanSubject) {
  const { repo } = project;
  await saveIfEdited(project.fileOf(plan));
  const { run, manifestFile } = await materialize(repo, repo.workTree, project.fileOf(plan));
  await saveIfEdited(manifestFile);
  workspace.refresh();
  const refinement = await askPlanner(run);
  if (!refinement) return run.id;
  const { before, after, notes } = refinement;
  if (before === after) {
    void inform(`The agent proposes no change to ${run.id}.`);
    return run.id;
  }

  const reasons = wrapped(notes.map(oneLine)).replace(/^/gm, '# ');
  const left = previews.add('manifest.yaml', before);
  const right = previews.add('manifest.yaml', notes.length > 0 ? `${after}\n${reasons}\n` : after);
  await vscode.commands.executeCommand('vscode.diff', left, right, `${run.id}: proposal`, { preview: false });
  const title = `The agent proposes ${count(notes.length, 'change')}. Its reasons are at the end.`;
  const answer = await askWhileReading(title, 'Accept', 'Discard');
  if (answer === 'Accept') {
    // Edits made meanwhile must reach the disk, where accepting sees them and refuses to overwrite them.
    await saveIfEdited(manifestFile);
    refinement.accept();
    await openAt(vscode.Uri.file(manifestFile));
  }
  await previews.close(left, right);
  return run.id;
}

/** Undefined when the user cancels. */
function askPlanner(run: Run): Promise<Refinement | undefined> {
  const title = `An agent is reading the repository and ${run.id}.`;
  return withCancel(title, (signal) =>
    proposeRefinement(run, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return undefined;
    }),
  );
}
