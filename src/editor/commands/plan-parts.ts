import * as vscode from 'vscode';
import { readPlanFile } from '../../run';
import { inert } from '../messages';
import type { Project } from '../workspace/project';
import { saveIfEdited } from './unsaved-files';

/** Asks which tag or epic of a file is meant, where it has several. Undefined when the user declines. */
export async function withChosenPart(project: Project, plan: string): Promise<string | undefined> {
  const file = /^.*\.jsonl?(?=$|#)/i.exec(plan)?.[0];
  if (!file) return plan;
  await saveIfEdited(project.fileOf(file));
  if (file !== plan) return plan;
  const choices = readPlanFile(project.repo, project.fileOf(plan), []).problems.find(
    (it) => it.choices,
  )?.choices;
  if (!choices) return plan;
  const items = choices.map(({ name, label }) => ({ name, label: inert(name), description: inert(label) }));
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Which tag or epic?',
    matchOnDescription: true,
  });
  return chosen && `${plan}#${chosen.name}`;
}
