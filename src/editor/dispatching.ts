import * as vscode from 'vscode';
import { formatProblem } from '../base/errors';
import { listSome } from '../base/text';
import { commitFiles } from '../git/checkout';
import { accept, materialize, propose, type DispatchRequest, type Proposal } from '../run/dispatch';
import { describeRun } from '../run/wording';
import { confirm } from './confirmation';
import type { Host } from './host';
import { askInDialog, warn } from './messages';
import type { Project } from './project';
import type { PlanSubject, RunSubject } from './subjects';

/** Plans are read from disk, and the user means the text that they see. */
async function saveIfEdited(file: string): Promise<void> {
  await vscode.workspace.textDocuments.find((it) => it.isDirty && it.uri.fsPath === file)?.save();
}

function proposeFor({ repo }: Project, name: string, request: DispatchRequest): Thenable<Proposal> {
  return vscode.window.withProgress({ location: { viewId: 'shardyard.runs' } }, () =>
    propose(repo, repo.workTree, name, request),
  );
}

export async function materializePlan({ workspace }: Host, { project, plan }: PlanSubject): Promise<string> {
  await saveIfEdited(project.fileOf(plan));
  const { run, manifestFile, warnings } = await materialize(
    project.repo,
    project.repo.workTree,
    project.fileOf(plan),
  );
  workspace.refresh();
  await vscode.window.showTextDocument(vscode.Uri.file(manifestFile));
  if (warnings.length > 0) void warn(listSome(warnings.map(formatProblem), 3));
  return run.id;
}

export async function dispatchPlan(host: Host, { project, plan }: PlanSubject): Promise<string | undefined> {
  const file = project.fileOf(plan);
  await saveIfEdited(file);
  const proposal = await proposeFor(project, file, {});
  const { run, state } = proposal.target;
  if (!state) return start(host, project, file, {}, proposal);
  const { live } = project.follow(run);
  const lines = [`${run.id}: ${describeRun(state, live)}.`, 'A new run pays for every job again.'];
  const answer = await askInDialog('This plan already has a run.', lines, 'Go On With It', 'Start a New Run');
  if (answer === 'Start a New Run') return start(host, project, file, { fresh: true });
  return answer && start(host, project, file, {}, proposal);
}

export async function resumeRun(host: Host, { project, followed }: RunSubject): Promise<string | undefined> {
  await saveIfEdited(followed.manifestFile);
  return start(host, project, followed.run.id, {});
}

/** Gives the run's id, or undefined when the user backs out. */
async function start(host: Host, project: Project, name: string, request: DispatchRequest, known?: Proposal) {
  const all = known ?? (await proposeFor(project, name, request));
  let proposal = all;
  while (all.needsConfirming) {
    const answer = await confirm(proposal, all);
    if (!answer) return undefined;
    if (answer.dispatch) {
      const message = `Save work before run ${proposal.target.run.id}`;
      if (answer.commitFirst) await commitFiles(project.repo, proposal.uncommitted, message);
      break;
    }
    if (!answer.only) continue;
    proposal =
      answer.only.length === all.jobs.length
        ? all
        : await proposeFor(project, name, { ...request, only: answer.only });
  }
  await accept(proposal);
  host.startRunner(project.follow(proposal.target.run));
  await vscode.commands.executeCommand('shardyard.runs.focus');
  return proposal.target.run.id;
}
