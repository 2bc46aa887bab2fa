import * as vscode from 'vscode';
import { Refusal } from '../../base/errors';
import { proposeContinuation, whyNotContinued, type FollowUp } from '../../run/engine';
import { isFixable, requireState, type DispatchedState } from '../../run';
import { start } from './dispatch';
import type { Host } from '../host';
import { inert } from '../messages';
import { labelOfPlan } from '../plans/plan-label';
import type { Project } from '../workspace/project';
import { existingSignIn } from '../sign-in';
import type { RunSubject } from './subjects';
import { withChosenPart } from './plan-parts';
import { saveIfEdited } from './unsaved-files';

/** Adds jobs to the run's branch. Gives the run's id, or undefined when the user backs out. */
export async function continueRun(
  host: Host,
  { project, followed }: RunSubject,
): Promise<string | undefined> {
  const { repo, id } = followed.run;
  const state = requireState(followed.run);
  // Refuse first, so that the user types nothing in vain.
  const refusal = await whyNotContinued(repo, state);
  if (refusal) throw new Refusal(`Run ${id} cannot be continued: ${refusal}`);
  const followUp = await askForFollowUp(project, state);
  if (!followUp) return undefined;
  await saveIfEdited(followed.manifestFile);
  const { ci } = state.spec;
  const token = followUp === 'ci' && ci ? await existingSignIn(ci.repo) : undefined;
  return start(host, project, (choice) => proposeContinuation(repo, id, followUp, choice, token));
}

async function askForFollowUp(project: Project, state: DispatchedState): Promise<FollowUp | undefined> {
  const title = inert(`Continue ${state.id}`);
  const sources = [
    { label: 'A sentence', description: 'Describe a task for an agent', ask: () => askForTask(title) },
    { label: 'A plan', description: 'Add its tasks', ask: () => askForPlan(title, project, state) },
    state.spec.ci &&
      state.pushed && {
        label: 'Failing CI',
        description: 'Fix the checks that fail',
        ask: () => 'ci' as const,
      },
    isFixable(state) && {
      label: 'Open findings',
      description: 'Fix failing tests and the findings that block Apply',
      ask: () => 'findings' as const,
    },
  ].filter((it) => !!it);
  const placeHolder = 'What should be added to this run?';
  return (await vscode.window.showQuickPick(sources, { title, placeHolder }))?.ask();
}

async function askForTask(title: string): Promise<FollowUp | undefined> {
  const task = await vscode.window.showInputBox({
    title,
    prompt: "What should the agent do? It may change the same files as the run's jobs.",
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : 'Describe the task.'),
  });
  return task ? { task } : undefined;
}

async function askForPlan(title: string, project: Project, { spec }: DispatchedState) {
  const listed = project.plans
    .filter((plan) => plan !== spec.source?.file)
    .map((plan) => ({ label: inert(labelOfPlan(plan).label), description: inert(plan), plan }));
  const other = { label: 'Another file…', plan: undefined };
  const chosen = await vscode.window.showQuickPick([...listed, other], { title, matchOnDescription: true });
  if (!chosen) return undefined;
  const defaultUri = vscode.Uri.file(project.repo.workTree);
  const plan = chosen.plan
    ? project.fileOf(chosen.plan)
    : (await vscode.window.showOpenDialog({ title, defaultUri }))?.[0]?.fsPath;
  if (!plan) return undefined;
  await saveIfEdited(plan);
  const part = await withChosenPart(project, plan);
  return part === undefined ? undefined : { plan: part };
}
