import * as vscode from 'vscode';
import { formatAmount } from '../../base/amounts';
import { count } from '../../base/text';
import { fixableBlames, fixableFindings } from '../../run/fixes';
import { isSettled } from '../../run/journal/job-state';
import { hasSetupFailure, isDispatched, jobState, selectedJobs, type RunState } from '../../run/journal/state';
import { describeBlames } from '../../run/report/blames';
import { acceptanceOf } from '../../run/report/review-report';
import { describeSpending, spendingByJob, totalSpending } from '../../run/report/spending';
import { phaseOf } from '../../run/report/status';
import { applyBlockers, mayPassOnResume } from '../../run/report/verdict';
import { describeRun } from '../../run/report/wording';
import { blockedJobs } from '../../run/schedule/readiness';
import { hasWork, spentCap, stalls } from '../../run/schedule/scheduler';
import type { FollowedRun } from '../followed-run';
import { jobRow } from './job-rows';
import { openCommand } from '../messages';
import type { Project } from '../project';
import { RowProvider } from './row-provider';
import { describeStall } from '../stalls';
import { byProject, checklistRows, icon, ICONS, type Row } from '../tree';
import type { Workspace } from '../workspace';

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
  const provider = new RowProvider(roots);
  const view = vscode.window.createTreeView('shardyard.runs', {
    treeDataProvider: provider,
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
    provider,
    workspace.onRunsChanged(() => provider.update()),
    workspace.onRunsChanged(countDecisions),
    vscode.commands.registerCommand('shardyard.revealJob', async (id: string, job: string) => {
      await workspace.ready;
      const root = workspace.runs.find((it) => it.followed.run.id === id)?.project.repo.workTree;
      const node = await provider.locate([root ?? '', id, job]);
      if (node) await view.reveal(node);
    }),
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
        state.error !== undefined ||
        stalls(state).some((wait) => wait.on === 'backend') ||
        mayPassOnResume(state) ||
        hasSetupFailure(state) ||
        !!unselected),
    fixable: [...fixableBlames(state), ...fixableFindings(state)].length > 0,
    overBudget: !!spentCap(state),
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
  // Redrawing this row redraws its jobs, so a figure that keeps changing has a row of its own.
  const spent = live ? '' : describeSpending(totalSpending(state));
  return {
    ...row,
    description: `${settled}/${jobs.length}, ${summary}${spent && ` · ${spent}`}`,
    tooltip: [
      state.manifest.feature,
      `${run.branch}: ${summary}`,
      ...(isDispatched(state) && !live ? applyBlockers(state) : []),
    ].join('\n'),
    icon: runIcon(state, live),
    expanded: followed === project.runs[0],
    children: () => {
      const spending = spendingByJob(state);
      return [
        ...judgementRows('Partition review', state.partition),
        ...state.manifest.jobs.map((job) => jobRow({ project, followed }, state, job, spending.get(job.id))),
        ...outcomeRows(state),
        ...judgementRows('Acceptance criteria', acceptanceOf(state)),
        ...checklistRows(state.manifest),
        ...spendingRows(state),
      ];
    },
  };
}

function judgementRows(title: string, judgement: RunState['partition']): Row[] {
  if (!judgement) return [];
  const row = { key: title, label: title };
  if (judgement === 'running') return [{ ...row, description: 'reading', icon: ICONS.busy }];
  const { verdict, reasons, reviewer } = judgement;
  const outcome = { pass: 'passed', fail: 'failed', error: 'no verdict' }[verdict];
  const rows = reasons.map((label, at) => ({ key: String(at), label }));
  return [
    {
      ...row,
      // VS Code remembers a row as collapsed, so one that must open is a new row.
      key: `${row.key} ${verdict}`,
      description: reviewer ? `${outcome}, by ${reviewer}` : outcome,
      icon: verdict === 'pass' ? ICONS.passed : ICONS.failed,
      expanded: verdict !== 'pass',
      children: rows.length > 0 ? () => rows : undefined,
    },
  ];
}

function spendingRows(state: RunState): Row[] {
  if (!isDispatched(state)) return [];
  const cap = state.spec.budget.run;
  const spent = describeSpending(totalSpending(state)) || 'nothing yet';
  const description = cap ? `${spent}; the cap is ${formatAmount(cap)}` : spent;
  return [{ key: 'run spending', label: 'Spent', description, icon: icon('credit-card') }];
}

function outcomeRows(state: RunState): Row[] {
  const { tests, notices } = state;
  const rows: Row[] = [...new Set(notices)].map((notice) => ({
    key: `notice ${notice}`,
    label: notice,
    icon: ICONS.warning,
  }));
  const stall = isDispatched(state) && describeStall(state);
  if (stall) rows.push({ key: 'run stall', label: stall, icon: ICONS.failed });
  if (!tests) return rows;
  const trouble = tests.error ?? tests.problems[0]?.message;
  const outcome = tests.running
    ? { description: 'running', icon: ICONS.busy }
    : trouble === undefined
      ? { description: 'passed', icon: ICONS.passed }
      : { description: ['did not pass', ...describeBlames(state)].join('. '), icon: ICONS.failed };
  return [{ key: 'run tests', label: 'Tests', tooltip: trouble, ...outcome }, ...rows];
}
