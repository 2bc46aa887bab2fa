import path from 'node:path';
import * as vscode from 'vscode';
import { count } from '../../base/text';
import { findRemote } from '../../git/remote';
import { githubRepoOf } from '../../github/client';
import {
  draftPlan,
  namesFile,
  type DraftedPlan,
  type DraftRequest,
  type PlanSource,
  type Question,
} from '../../run/engine';
import type { Host } from '../host';
import { askInDialog, inert, inform, openAt, withCancel } from '../messages';
import type { Subject } from '../sidebar/row';
import { existingSignIn } from '../sign-in';
import type { Project } from '../workspace/project';
import { setContext } from '../workspace/workspace';
import type { PlanSubject } from './subjects';
import { saveIfEdited } from './unsaved-files';

/* Each command gives the plan's path, or undefined when the user backs out. */

export async function newPlan(host: Host, { project }: Subject): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: 'New plan',
    placeHolder: 'Add a CSV export to the monthly report',
    prompt:
      'Say what to build, or give an issue (#12) or the path of your notes. An agent reads the code and drafts it.',
    ignoreFocusOut: true,
  });
  const source = typed?.trim() ? await sourceOf(project, typed.trim()) : undefined;
  return source && draft(host, project, source);
}

export async function revisePlan(host: Host, { project, plan }: PlanSubject): Promise<string | undefined> {
  const revise = await vscode.window.showInputBox({
    title: 'Revise plan',
    prompt: 'What should the agent change?',
    ignoreFocusOut: true,
  });
  return revise ? draft(host, project, { file: project.fileOf(plan), revise }) : undefined;
}

export async function offerToConvert(host: Host, project: Project, file: string): Promise<void> {
  const lines = ['An agent can convert it into a new plan, with every step. This file stays as it is.'];
  if (await askInDialog(`${path.basename(file)} has no tasks that Shardyard can read.`, lines, 'Convert'))
    await draft(host, project, { file });
}

async function sourceOf(project: Project, text: string): Promise<PlanSource | undefined> {
  const issue = Number(/^(?:issue )?#?(\d{1,10})$/i.exec(text)?.[1]);
  if (!issue) return namesFile(text, project.repo.workTree) ? { file: project.fileOf(text) } : { goal: text };
  const choices = [
    { label: 'Leave it open', close: false },
    { label: 'Close it when the pull request is merged', close: true },
  ];
  const title = `What should become of issue ${issue}?`;
  const choice = await vscode.window.showQuickPick(choices, { title, ignoreFocusOut: true });
  const remote = await findRemote(project.repo);
  const github = remote && githubRepoOf(remote.url);
  return choice && { issue, close: choice.close, token: github && (await existingSignIn(github)) };
}

/** What is typed is offered as an answer too. */
function ask({ question, options }: Question, step: number, totalSteps: number): Promise<string | undefined> {
  const item = (answer: string, description?: string) => ({
    label: inert(answer),
    description,
    answer,
    alwaysShow: true,
  });
  const offered = options.map((option, at) => item(option, at === 0 ? 'suggested' : undefined));
  const picker = vscode.window.createQuickPick<(typeof offered)[number]>();
  const placeholder = 'Choose an answer, or type your own';
  Object.assign(picker, {
    title: inert(question),
    step,
    totalSteps,
    placeholder,
    ignoreFocusOut: true,
    items: offered,
  });
  picker.onDidChangeValue((value) => {
    picker.items = value.trim() ? [item(value, 'your own answer'), ...offered] : offered;
  });
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => picker.selectedItems[0] && resolve(picker.selectedItems[0].answer));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

function callAgent({ repo }: Project, request: DraftRequest) {
  const title = request.answers ? 'The agent is writing the plan.' : 'An agent is reading the repository.';
  setContext('planning', true);
  const work = withCancel(title, (signal) =>
    draftPlan(repo, request, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return undefined;
    }),
  );
  return work.finally(() => setContext('planning', false));
}

async function draft(
  host: Host,
  project: Project,
  source: PlanSource,
  given?: string[],
): Promise<string | undefined> {
  if ('file' in source) await saveIfEdited(source.file);
  const drafting = await callAgent(project, { source, answers: given });
  if (!drafting) return undefined;
  if ('questions' in drafting) {
    const answers: string[] = [];
    for (const question of drafting.questions) {
      const answer = await ask(question, answers.length + 1, drafting.questions.length);
      if (answer === undefined) return undefined;
      answers.push(answer);
    }
    return draft(host, project, source, answers);
  }
  host.workspace.refresh();
  const uri = vscode.Uri.file(project.fileOf(drafting.plan));
  await openAt(uri);
  void announce(drafting, uri);
  return drafting.plan;
}

async function announce({ jobs, spent }: DraftedPlan & { spent: string }, uri: vscode.Uri): Promise<void> {
  const text = `The plan has ${count(jobs.length, 'task')}${spent && `, and took ${spent}`}. Read it, and edit what you like.`;
  const answer = await inform(text, 'Dispatch plan', 'Revise plan');
  if (answer)
    await vscode.commands.executeCommand(
      answer === 'Revise plan' ? 'shardyard.revisePlan' : 'shardyard.dispatchPlan',
      uri,
    );
}
