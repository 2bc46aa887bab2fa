import path from 'node:path';
import * as vscode from 'vscode';
import { isError, messageOf } from '../base/errors';
import { listSome } from '../base/text';
import { readPlanFile, trackedFiles } from '../run/reading';
import { openCommand } from './messages';
import type { Project } from './project';
import { byProject, icon, ICONS, RowProvider, type Row } from './tree';
import type { Workspace } from './workspace';

export function createPlansView(workspace: Workspace): vscode.Disposable {
  const roots = async () => {
    await workspace.ready;
    return byProject(workspace.projects, (project) => project.plans.map((plan) => planRow(project, plan)));
  };
  return vscode.window.createTreeView('shardyard.plans', {
    treeDataProvider: new RowProvider(workspace.onPlansChanged, roots),
  });
}

function planRow(project: Project, plan: string): Row {
  const { name } = path.posix.parse(plan);
  const [, date, title = name] = /^(\d{4}-\d\d-\d\d)-(.+)$/.exec(name) ?? [];
  return {
    key: plan,
    label: title,
    description: date,
    tooltip: plan,
    icon: icon('checklist'),
    traits: ['plan'],
    subject: { project, plan },
    command: { title: 'Open', command: 'vscode.open', arguments: [vscode.Uri.file(project.fileOf(plan))] },
    // A plan is read only once it is expanded.
    children: () =>
      taskRows(project, plan).catch((error: unknown) => [
        { key: 'fault', label: messageOf(error), icon: ICONS.failed },
      ]),
  };
}

async function taskRows(project: Project, plan: string): Promise<Row[]> {
  const uri = vscode.Uri.file(project.fileOf(plan));
  const { manifest, problems } = readPlanFile(project.repo, uri.fsPath, await trackedFiles(project.repo));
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
  return [...tasks, ...faults];
}
