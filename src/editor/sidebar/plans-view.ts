import * as vscode from 'vscode';
import { isError } from '../../base/errors';
import { listSome } from '../../base/text';
import { readPlanFile } from '../../run';
import { openCommand } from '../messages';
import { labelOfPlan } from '../plans/plan-label';
import type { Project } from '../workspace/project';
import { RowProvider } from './row-provider';
import { byProject, checklistRows, errorRows, icon, ICONS, type Row } from './row';
import type { Workspace } from '../workspace/workspace';

export function createPlansView(workspace: Workspace): vscode.Disposable {
  const roots = async () => {
    await workspace.ready;
    return byProject(workspace.projects, (project) => project.plans.map((plan) => planRow(project, plan)));
  };
  const provider = new RowProvider(roots);
  return vscode.Disposable.from(
    provider,
    vscode.window.createTreeView('shardyard.plans', { treeDataProvider: provider }),
    workspace.onPlansChanged(() => provider.update()),
  );
}

/** A phase of GSD's is a folder, with a file for each job. */
const isPhase = (plan: string) => plan.startsWith('.planning/');

function planRow(project: Project, plan: string): Row {
  const uri = vscode.Uri.file(project.fileOf(plan));
  const { label, description = '' } = labelOfPlan(plan);
  const isAlone = () => !project.plans.some((it) => it !== plan && labelOfPlan(it).label === label);
  const isNeedless = /^[\d-]+$/.test(description) && isAlone();
  return {
    key: plan,
    label,
    description: isNeedless ? undefined : description,
    tooltip: plan,
    icon: icon('checklist'),
    traits: ['plan'],
    subject: { project, plan },
    command: isPhase(plan) ? undefined : { title: 'Open', command: 'vscode.open', arguments: [uri] },
    // A plan is read only once it is expanded.
    children: () => taskRows(project, plan).catch(errorRows),
  };
}

/** A tag or an epic, which is dispatched by itself. */
function partRow(project: Project, plan: string, { name, label }: { name: string; label: string }): Row {
  return {
    key: name,
    label: name,
    description: label,
    icon: icon('tag'),
    traits: ['plan'],
    subject: { project, plan: `${plan}#${name}` },
    children: () => taskRows(project, plan, name).catch(errorRows),
  };
}

async function taskRows(project: Project, plan: string, part?: string): Promise<Row[]> {
  const uri = vscode.Uri.file(project.fileOf(plan));
  const name = part === undefined ? uri.fsPath : `${uri.fsPath}#${part}`;
  const { manifest, problems } = readPlanFile(project.repo, name, await project.trackedFiles());
  const choices = part === undefined && problems.find((it) => it.choices)?.choices;
  if (choices) return choices.map((choice) => partRow(project, plan, choice));
  const open = (file = plan, line?: number) => openCommand(vscode.Uri.file(project.fileOf(file)), line);
  const tasks = manifest.jobs.map((job, at): Row => ({
    key: `${at} ${job.id}`,
    label: job.title,
    description: job.id + (job.depends_on.length > 0 ? `, after ${listSome(job.depends_on, 3)}` : ''),
    tooltip: [job.title, ...job.write_allowed.map((glob) => `writes ${glob}`)].join('\n'),
    icon: job.done ? ICONS.passed : ICONS.waiting,
    command: open(isPhase(plan) ? `${plan}/${job.id}-PLAN.md` : plan, job.line),
  }));
  const faults = problems.map((problem, at): Row => ({
    key: `problem ${at}`,
    label: problem.message,
    icon: isError(problem) ? ICONS.failed : ICONS.warning,
    command: open(problem.file, problem.line),
  }));
  return [...tasks, ...checklistRows(manifest), ...faults];
}
