import * as vscode from 'vscode';
import { formatAmount } from '../../base/amounts';
import type { Job } from '../../plan/manifest';
import {
  describeBlames,
  describeSpending,
  isDispatched,
  isRunning,
  jobState,
  skippedJobs,
  spendingByJob,
  standingOf,
  type RunState,
} from '../../run';
import { untilChanged, type FollowedRun } from '../workspace/followed-run';
import { openCommand } from '../messages';
import { facts } from '../workspace/run-facts';
import type { RunSubject } from '../commands/subjects';
import { runTraits } from './traits';
import { checklistRows, icon, ICONS, PART, type Row } from './row';
import { jobRow } from './job-rows';
import { awaitedModelRows } from '../models/rows';
import { rankOf, runLook, shortCost, type RunLook } from './looks';
import { judgementRows, reviewRows } from './review-rows';

/** Such runs are mostly folded, and their word leaves room for the cost. */
const ENDED: RunLook[] = ['applied', 'cancelled', 'failed', 'nothingToApply'];

const lookOf = untilChanged((followed): Pick<Row, 'label'> & Partial<Row> => {
  const { run, state, live, fault, manifestFile } = followed;
  if (!state && fault === undefined) return { label: 'Reading', icon: ICONS.busy };
  if (!state) {
    const command = openCommand(vscode.Uri.file(manifestFile));
    return { ...runLook('unreadable'), spoken: `${run.id}, ${fault}`, tooltip: fault, command };
  }
  const { settled, total } = facts.progress(followed);
  const text = facts.text(followed);
  // Redrawing this row redraws its jobs, so a figure that keeps changing has a row of its own.
  const spent = live ? '' : describeSpending(facts.spending(followed));
  const look = lookName(followed);
  const cost = !live && ENDED.includes(look) ? shortCost(facts.spending(followed)) : '';
  const skipped = look === 'ready' ? skippedJobs(state).length : 0;
  const blockers = live ? [] : facts.blockers(followed);
  return {
    ...runLook(
      look,
      settled < total && isDispatched(state) ? `${settled}/${total}` : '',
      skipped > 0 ? `(${skipped} skipped)` : '',
      cost,
    ),
    spoken: `${run.id}, ${settled}/${total}, ${text}${spent && ` · ${spent}`}`,
    tooltip: [state.manifest.feature, `${run.branch}: ${text}`, spent, ...blockers]
      .filter(Boolean)
      .join('\n'),
  };
});

function lookName(followed: FollowedRun): RunLook {
  const situation = facts.next(followed)?.situation ?? 'undispatched';
  if (situation === 'notReady' && facts.verdict(followed) === 'blocked') return 'reviewBlocks';
  if (facts.conflicts(followed)) return 'conflicts';
  return situation === 'interrupted' && facts.stall(followed) ? 'stalled' : situation;
}

export function runRow(subject: RunSubject, title: string): Row {
  const { project, followed } = subject;
  const { run, state } = followed;
  return {
    key: run.id,
    ...lookOf(followed),
    description: title,
    traits: runTraits(followed),
    subject,
    expanded: followed === project.runs[0],
    children: state && (() => rowsOfRun(subject, state)),
  };
}

/** Each job's children by its id, and the others under undefined. */
function families(state: RunState): Map<string | undefined, Job[]> {
  const byParent = new Map<string | undefined, Job[]>();
  for (const job of state.manifest.jobs) {
    const { parent } = jobState(state, job.id);
    const siblings = byParent.get(parent) ?? [];
    siblings.push(job);
    byParent.set(parent, siblings);
  }
  return byParent;
}

const partKey = (at: number) => `part ${Math.floor(at / PART)}`;

/** The keys of the rows from a run down to one of its jobs. */
export function keysOfJob(state: RunState, id: string): string[] {
  for (const [parent, jobs] of families(state)) {
    const at = jobs.findIndex((job) => job.id === id);
    if (at >= 0) return [...(parent === undefined ? [] : keysOfJob(state, parent)), partKey(at), id];
  }
  return [];
}

function* rowsOfRun(subject: RunSubject, state: RunState): Generator<Row> {
  const spending = spendingByJob(state);
  const byParent = families(state);
  function* listed(jobs: Job[]): Generator<Row> {
    const ranked = jobs
      .map((job) => ({ job, standing: standingOf(state, job, subject.followed.live) }))
      .sort((a, b) => rankOf(a.standing) - rankOf(b.standing));
    for (const { job, standing } of ranked) {
      const children = byParent.get(job.id);
      yield jobRow(
        subject,
        state,
        job,
        standing,
        spending.get(job.id),
        children && (() => inParts(children)),
      );
    }
  }
  function* inParts(jobs: Job[]): Generator<Row> {
    if (jobs.length <= PART) {
      yield* listed(jobs);
      return;
    }
    for (let at = 0; at < jobs.length; at += PART) {
      const part = jobs.slice(at, at + PART);
      const label = `Jobs ${at + 1} to ${at + part.length}`;
      yield {
        key: partKey(at),
        label,
        description: tally(state, part),
        subject,
        icon: icon('layers'),
        children: () => listed(part),
      };
    }
  }
  yield* awaitedModelRows(subject, state);
  yield* spendingRows(subject.followed, state);
  const planReview = judgementRows(
    'Review of the plan',
    isRunning(state, 'partition') ? 'running' : state.partition,
  );
  // A plan that has passed is old news, and the first rows are the ones in sight.
  const hasPassed = state.partition?.verdict === 'pass' && !isRunning(state, 'partition');
  if (!hasPassed) yield* planReview;
  yield* inParts(byParent.get(undefined) ?? []);
  yield* outcomeRows(subject.followed, state);
  yield* reviewRows(subject, state);
  if (hasPassed) yield* planReview;
  yield* pullRows(state);
  yield* checklistRows(state.manifest);
}

function tally(state: RunState, jobs: Job[]): string {
  const statuses = jobs.map((job) => jobState(state, job.id).status).sort();
  return [...new Set(statuses)]
    .map((status) => `${statuses.filter((it) => it === status).length} ${status}`)
    .join(', ');
}

function pullRows({ pushed, tip }: RunState): Row[] {
  if (!pushed?.pull) return [];
  const { number, url } = pushed.pull;
  return [
    {
      key: 'run pull',
      label: `Pull request #${number}`,
      description: pushed.commit === tip ? undefined : 'lacks the newest work',
      icon: icon('git-pull-request'),
      command: /^https?:/.test(url)
        ? { title: 'Open', command: 'vscode.open', arguments: [vscode.Uri.parse(url)] }
        : undefined,
    },
  ];
}

const NOTHING = 'nothing yet';

function spendingRows(followed: FollowedRun, state: RunState): Row[] {
  if (!isDispatched(state)) return [];
  const cap = state.spec.budget.run;
  const spending = facts.spending(followed);
  const spent = describeSpending(spending) || (spending?.costUnknown ? 'not reported' : NOTHING);
  const time = followed.clocks.describeRun(followed.live);
  const cost = shortCost(spending);
  const spoken = `Spent, ${spent}${cap ? `; the cap is ${formatAmount(cap)}` : ''}, in ${time}`;
  return [
    {
      key: 'run spending',
      label: [time, cost].filter(Boolean).join(' · '),
      description: [
        !cost && spent !== NOTHING && (spending?.costUnknown ? 'cost not reported' : spent),
        cap && `cap ${formatAmount(cap)}`,
      ]
        .filter(Boolean)
        .join(', '),
      spoken,
      tooltip: spoken,
      icon: icon('dashboard'),
    },
  ];
}

function outcomeRows(followed: FollowedRun, state: RunState): Row[] {
  const { tests, notices } = state;
  const rows: Row[] = [...new Set(notices)].map((notice) => ({
    key: `notice ${notice}`,
    label: notice,
    icon: ICONS.warning,
  }));
  const stall = facts.stall(followed);
  if (stall) rows.push({ key: 'run stall', label: stall, icon: ICONS.failed });
  const isTesting = isRunning(state, 'tests');
  if (!tests && !isTesting) return rows;
  const trouble = tests?.error ?? tests?.problems[0]?.message;
  const outcome = isTesting
    ? { description: 'running', icon: ICONS.busy }
    : trouble === undefined
      ? { description: 'passed', icon: ICONS.passed }
      : { description: ['did not pass', ...describeBlames(state)].join('. '), icon: ICONS.failed };
  return [{ key: 'run tests', label: 'Tests', tooltip: trouble, ...outcome }, ...rows];
}
