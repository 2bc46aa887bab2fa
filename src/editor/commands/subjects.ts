import path from 'node:path';
import * as vscode from 'vscode';
import { SetupError } from '../../base/errors';
import { openRepository } from '../../git/repository';
import { jobState, PLAN_FOLDERS } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import { decisionsIn, facts } from '../workspace/run-facts';
import { inert } from '../messages';
import { labelOfPlan } from '../plans/plan-label';
import { withChosenPart } from './plan-parts';
import type { Project } from '../workspace/project';
import { jobTraits, runTraits } from '../sidebar/traits';
import type { Subject } from '../sidebar/row';
import type { Workspace } from '../workspace/workspace';

/* A command gets a sidebar row, a file, the ids of a run and job, or nothing; then the user is asked. */

export type PlanSubject = Subject & { plan: string };
export type FolderSubject = Subject & { folder: string };
export type RunSubject = Subject & { followed: FollowedRun };
export type JobSubject = RunSubject & { job: string };

export const ofRow = (argument: unknown): Subject | undefined =>
  (argument as { subject?: Subject } | undefined)?.subject;

export async function pick<T>(
  title: string,
  none: string,
  items: { subject: T; label: string; description: string }[],
) {
  if (items.length === 0) throw new SetupError(none);
  const shown = items.map((it) => ({ ...it, label: inert(it.label), description: inert(it.description) }));
  return (await vscode.window.showQuickPick(shown, { title, matchOnDescription: true }))?.subject;
}

async function projectOf(workspace: Workspace, folder: string): Promise<Project> {
  const { workTree } = await openRepository(folder);
  const find = () => workspace.projects.find((it) => it.repo.workTree === workTree);
  if (!find()) await workspace.rediscover();
  const project = find();
  if (!project) throw new SetupError(`${workTree} is not open. Open that folder first.`);
  return project;
}

/** Throws, with the cause, when no open folder is a repository. */
async function requireProjects(workspace: Workspace): Promise<Project[]> {
  if (workspace.projects.length > 0) return workspace.projects;
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (!folder) throw new SetupError('No folder is open. Open a git repository first.');
  return [await projectOf(workspace, folder.uri.fsPath)];
}

export async function projectFrom(workspace: Workspace, [argument]: unknown[]): Promise<Subject | undefined> {
  const subject = ofRow(argument);
  if (subject) return subject;
  // The Source Control view gives its repository.
  const folder = (argument as Partial<vscode.SourceControl> | undefined)?.rootUri ?? argument;
  if (folder instanceof vscode.Uri) return { project: await projectOf(workspace, folder.fsPath) };
  const items = (await requireProjects(workspace)).map((project) => ({
    subject: { project },
    label: project.name,
    description: project.repo.workTree,
  }));
  return items.length === 1 ? items[0]?.subject : pick('Which repository?', 'No repository is open.', items);
}

export async function folderFrom(
  workspace: Workspace,
  [argument]: unknown[],
): Promise<FolderSubject | undefined> {
  const browse = () =>
    vscode.window.showOpenDialog({
      title: 'Which folder holds the skeleton?',
      defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
      canSelectFiles: false,
      canSelectFolders: true,
    });
  const uri = argument instanceof vscode.Uri ? argument : (await browse())?.[0];
  return uri && { project: await projectOf(workspace, uri.fsPath), folder: uri.fsPath };
}

export async function planFrom(workspace: Workspace, args: unknown[]): Promise<PlanSubject | undefined> {
  const subject = await planFileFrom(workspace, args);
  const plan = subject && (await withChosenPart(subject.project, subject.plan));
  return subject && plan ? { ...subject, plan } : undefined;
}

async function planFileFrom(workspace: Workspace, [argument]: unknown[]): Promise<PlanSubject | undefined> {
  const subject = ofRow(argument);
  if (subject?.plan) return { ...subject, plan: subject.plan };
  if (argument instanceof vscode.Uri) {
    return { project: await projectOf(workspace, path.dirname(argument.fsPath)), plan: argument.fsPath };
  }
  const items = (await requireProjects(workspace)).flatMap((project) =>
    project.plans.map((plan) => ({
      subject: { project, plan },
      label: labelOfPlan(plan).label,
      description: path.isAbsolute(plan) ? plan : `${project.name}/${plan}`,
    })),
  );
  // The confirmation that follows names the plan, so a lone one needs no question, if it is the repository's.
  if (items.length === 1 && !path.isAbsolute(items[0]?.subject.plan ?? '')) return items[0]?.subject;
  return pick(
    'Which plan?',
    `There is no plan. Click "New plan", or write one in ${PLAN_FOLDERS[0] ?? ''}.`,
    items,
  );
}

export async function runFrom(
  workspace: Workspace,
  [argument]: unknown[],
  trait: string,
): Promise<RunSubject | undefined> {
  const subject = ofRow(argument);
  if (subject?.followed) return { ...subject, followed: subject.followed };
  const isNamed = typeof argument === 'string';
  const runs = workspace.runs.filter(({ followed }) =>
    isNamed ? followed.run.id === argument : runTraits(followed).includes(trait),
  );
  if (isNamed && runs.length === 0) throw new SetupError(`There is no run "${argument}".`);
  // Two repositories may each have a run of that name.
  if (isNamed && runs.length === 1) return runs[0];
  const items = runs.map((it) => {
    const { followed } = it;
    return { subject: it, label: workspace.labelOf(followed), description: facts.text(followed) };
  });
  return pick(
    'Which run?',
    'This command applies to no run right now. The Runs view shows what each run allows.',
    items,
  );
}

export async function jobFrom(
  workspace: Workspace,
  args: unknown[],
  trait: string,
): Promise<JobSubject | undefined> {
  const job = ofRow(args[0])?.job ?? args[1];
  if (typeof job === 'string') {
    const run = await runFrom(workspace, args, 'run');
    return run && { ...run, job };
  }
  const items = workspace.runs.flatMap((run) => {
    const { state } = run.followed;
    return (state?.manifest.jobs ?? []).flatMap(({ id, title }) => {
      if (!state || !jobTraits(state, id).includes(trait)) return [];
      const subject = { ...run, job: id, tree: jobState(state, id).blockedTree };
      return [{ subject, label: `${id}: ${title}`, description: workspace.labelOf(run.followed) }];
    });
  });
  return pick(
    'Which job?',
    'This command applies to no job right now. The Runs view shows what each job allows.',
    items,
  );
}

/** Never falls back on a whole job, which would settle paths that the user did not mean. */
export async function pathFrom(workspace: Workspace, args: unknown[]): Promise<JobSubject | undefined> {
  const file = ofRow(args[0])?.path ?? args[2];
  if (typeof file === 'string') {
    const job = await jobFrom(workspace, args, 'drop');
    return job && { ...job, path: file };
  }
  const items = workspace.runs.flatMap((run) =>
    [...(run.followed.state?.jobs ?? [])].flatMap(([job, { violations, blockedTree: tree }]) =>
      violations.map((it) => ({
        subject: { ...run, job, tree, path: it.path },
        label: it.path,
        description: `${job} in ${workspace.labelOf(run.followed)}`,
      })),
    ),
  );
  return pick('Which file?', 'No file waits for a decision.', items);
}

export async function disputeFrom(
  workspace: Workspace,
  [argument]: unknown[],
): Promise<RunSubject | undefined> {
  const subject = ofRow(argument);
  if (subject?.followed) return { ...subject, followed: subject.followed };
  const items = decisionsIn(workspace).flatMap(({ item: { finding, reason }, ...run }) =>
    finding === null
      ? []
      : { subject: { ...run, finding }, label: reason, description: workspace.labelOf(run.followed) },
  );
  return pick('Which finding?', 'There is no finding that the reviewers disagree on.', items);
}
