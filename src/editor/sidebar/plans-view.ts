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

function planRow(project: Project, plan: string): Row {
  return {
    key: plan,
    ...labelOfPlan(plan),
    tooltip: plan,
    icon: icon('checklist'),
    traits: ['plan'],
    subject: { project, plan },
    command: { title: 'Open', command: 'vscode.open', arguments: [vscode.Uri.file(project.fileOf(plan))] },
    // A plan is read only once it is expanded.
    children: () => taskRows(project, plan).catch(errorRows),
  };
}

async function taskRows(project: Project, plan: string): Promise<Row[]> {
  const uri = vscode.Uri.file(project.fileOf(plan));
  const { manifest, problems } = readPlanFile(project.repo, uri.fsPath, await project.trackedFiles());
  const tasks = manifest.jobs.map((job, at): Row => ({
    key: `${at} ${job.id}`,
    label: job.title,
    description: job.id + (job.depends_on.length > 0 ? `, after ${listSome(job.depends_on, 3)}` : ''),
    tooltip: [job.title, ...job.write_allowed.map((glob) => `writes ${glob}`)].join('\n'),
    icon: job.done ? ICONS.passed : ICONS.waiting,
    command: openCommand(uri, job.line),
  }));
  const faults = problems.map((problem, at): Row => ({
    key: `problem ${at}`,
    label: problem.message,
    icon: isError(problem) ? ICONS.failed : ICONS.warning,
    command: openCommand(uri, problem.line),
  }));
  return [...tasks, ...checklistRows(manifest), ...faults];
}
