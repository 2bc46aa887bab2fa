import * as vscode from 'vscode';
import { count } from '../base/text';
import { isSettled } from '../run/job-state';
import { blockedJobs } from '../run/readiness';
import { hasWork } from '../run/scheduler';
import { isDispatched, jobState, selectedJobs, type RunState } from '../run/state';
import { phaseOf } from '../run/status';
import { applyBlockers, mayPassOnResume } from '../run/verdict';
import { describeRun } from '../run/wording';
import type { FollowedRun } from './followed-run';
import { jobRow } from './job-rows';
import { openCommand } from './messages';
import type { Project } from './project';
import { byProject, icon, ICONS, RowProvider, type Row } from './tree';
import type { Workspace } from './workspace';

export function createRunsView(
  workspace: Workspace,
  onSelect: (run: FollowedRun) => void,
): vscode.Disposable {
  const roots = async () => {
    await workspace.ready;
    return byProject(workspace.projects, (project) =>
      project.runs.map((followed) => runRow(project, followed)),
    );
  };
  const view = vscode.window.createTreeView('shardyard.runs', {
    treeDataProvider: new RowProvider(workspace.onRunsChanged, roots),
    showCollapseAll: true,
  });
  const countDecisions = () => {
    const value = workspace.runs.flatMap(({ followed: { state } }) =>
      state ? blockedJobs(state) : [],
    ).length;
    view.badge =
      value > 0 ? { value, tooltip: `${count(value, 'job needs', 'jobs need')} your decision` } : undefined;
  };
  return vscode.Disposable.from(
    view,
    workspace.onRunsChanged(countDecisions),
    view.onDidChangeSelection(
      ({ selection: [row] }) => row?.subject?.followed && onSelect(row.subject.followed),
    ),
  );
}

/** What can be done with a run now. */
export function runTraits({ state, live }: FollowedRun): string[] {
  if (!isDispatched(state)) return ['run', 'resumable'];
  const working = hasWork(state);
  const phase = phaseOf(state);
  const unselected =
    state.spec.only && selectedJobs(state).every((job) => isSettled(jobState(state, job.id)));
  const traits = {
    run: true,
    resumable:
      !live &&
      (working ||
        state.cancelled ||
        mayPassOnResume(state) ||
        [...state.jobs.values()].some((job) => job.failure?.cause === 'setup') ||
        !!unselected),
    cancellable: working || phase === 'BLOCKED',
    changed: state.tip !== state.base,
    appliable: !live && !working && state.tip !== state.base && phase !== 'MERGED' && phase !== 'BLOCKED',
  };
  return Object.entries(traits).flatMap(([trait, holds]) => (holds ? [trait] : []));
}

function runIcon(state: RunState, live: boolean): vscode.ThemeIcon {
  const phase = phaseOf(state);
  if (phase === 'BLOCKED') return ICONS.warning;
  if (phase === 'MERGED') return icon('git-merge');
  if (phase === 'CANCELLED') return icon('circle-slash');
  if (!isDispatched(state)) return ICONS.waiting;
  if (hasWork(state)) return live ? ICONS.busy : icon('debug-pause');
  return applyBlockers(state).length > 0 ? ICONS.failed : ICONS.passed;
}

function runRow(project: Project, followed: FollowedRun): Row {
  const { run, state, live, fault } = followed;
  const row = { key: run.id, label: run.id, traits: runTraits(followed), subject: { project, followed } };
  if (!state) {
    return {
      ...row,
      description: fault,
      icon: ICONS.failed,
      command: openCommand(vscode.Uri.file(followed.manifestFile)),
    };
  }
  const jobs = selectedJobs(state);
  const settled = jobs.filter((job) => isSettled(jobState(state, job.id))).length;
  const summary = describeRun(state, live);
  return {
    ...row,
    description: `${settled}/${jobs.length}, ${summary}`,
    tooltip: [
      state.manifest.feature,
      `${run.branch}: ${summary}`,
      ...(isDispatched(state) && !live ? applyBlockers(state) : []),
    ].join('\n'),
    icon: runIcon(state, live),
    expanded: followed === project.runs[0],
    children: () => [
      ...state.manifest.jobs.map((job) => jobRow({ project, followed }, state, job)),
      ...outcomeRows(state),
    ],
  };
}

function outcomeRows({ tests, notices, error }: RunState): Row[] {
  const rows: Row[] = notices.map((notice) => ({
    key: `notice ${notice}`,
    label: notice,
    icon: ICONS.warning,
  }));
  if (error !== undefined) rows.push({ key: 'run error', label: error, icon: ICONS.failed });
  if (!tests) return rows;
  const trouble = tests.error ?? tests.problems[0]?.message;
  const outcome = tests.running
    ? { description: 'running', icon: ICONS.busy }
    : trouble === undefined
      ? { description: 'passed', icon: ICONS.passed }
      : { description: 'did not pass', icon: ICONS.failed };
  return [{ key: 'run tests', label: 'Tests', tooltip: trouble, ...outcome }, ...rows];
}
