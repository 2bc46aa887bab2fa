import { existsSync } from 'node:fs';
import { blocksApply } from '../base/finding';
import { lockHolder } from '../base/lock';
import { oneLine } from '../base/text';
import {
  applyBlockers,
  caveatsOf,
  describeBlock,
  describeJob,
  describeOffence,
  describeRun,
  describeShortfall,
  describeSpending,
  hasWork,
  isDispatched,
  isFixable,
  jobState,
  mayPassOnResume,
  partitionStop,
  phaseOf,
  runFindings,
  spentCap,
  stalls,
  statusReport,
  totalSpending,
  uncheckedFindings,
  type JobStatus,
  type Run,
  type RunState,
} from '../run';
import { checklistLines, findingLines, gateProblemLines, quoted, table, violationLines } from './lines';
import { reviewLines } from './review-lines';
import { toned, type Line, type Terminal, type Tone } from './terminal';

const TONES: Record<JobStatus, Tone> = {
  pending: 'dim',
  running: 'cyan',
  done: 'green',
  blocked: 'yellow',
  failed: 'red',
  skipped: 'dim',
  cancelled: 'dim',
};

export const JOB_COMMANDS = {
  approve: "keep a blocked job's out-of-scope or flagged changes: all, or these paths",
  drop: 'undo those changes and keep the rest of its work: all, or these paths',
  retry: 'send a blocked, failed or cancelled job back to its agent',
  reject: 'fail a blocked job; its work stays in a git ref',
  skip: 'go on without a job, and let the jobs that need it start',
  'hand-back': 'check and land your work on a job that you took over',
};

/** `more` adds to the JSON. */
export function printStatus(terminal: Terminal, run: Run, state: RunState, more: object = {}): void {
  const live = lockHolder(run.lock) !== undefined;
  const findings = runFindings(state);
  const spent = describeSpending(totalSpending(state));
  const rows = state.manifest.jobs.map((job) => {
    const { status, escalation } = jobState(state, job.id);
    if (status === 'running' && !live) return [job.id, toned('yellow', 'stopped'), job.title];
    const detail = status === 'failed' || escalation ? '' : describeJob(state, job);
    return [job.id, toned(TONES[status], status), job.title + (detail && ` (${detail})`)];
  });
  const sections: Line[][] = [
    [
      [toned('bold', `Run ${run.id}`), `: ${describeRun(state, live)}`, toned('dim', spent && ` (${spent})`)],
      ...table(rows),
    ],
    partitionTrouble(run, state),
    ...state.manifest.jobs.map((job) => [
      ...jobTrouble(run, state, job.id),
      ...ownWorktree(run, state, job.id),
    ]),
    findings.length > 0 ? [toned('bold', 'Findings'), ...findings.flatMap(findingLines)] : [],
    state.tests?.problems.length
      ? [toned('red', 'The tests failed'), ...gateProblemLines(state.tests.problems)]
      : [],
    [...state.notices, ...(state.error === undefined ? [] : [state.error])].map((it) => toned('yellow', it)),
    reviewLines(run, state),
    checklistLines(state.manifest.checklist ?? []),
    live || partitionStop(state) ? [] : nextStep(run, state),
  ];
  const lines = sections.filter((section) => section.length > 0).flatMap((section) => ['', ...section]);
  terminal.result({ ...statusReport(run, state), running: live, ...more }, lines.slice(1));
}

function partitionTrouble(run: Run, state: RunState): Line[] {
  const stop = partitionStop(state);
  if (!stop) return [];
  const failed = stop.verdict === 'fail';
  return [
    toned(
      'red',
      failed
        ? `${stop.reviewer ?? ''} failed the partition, so no job was started`
        : 'No reviewer could check the partition, so no job was started',
    ),
    ...stop.reasons.flatMap((reason) => quoted(reason)),
    `  Next: ${failed ? "edit the run's manifest.yaml" : 'fix that'}, or set review.partition to false; then shardyard dispatch ${run.id}`,
  ];
}

/** The user's worktree outlasts the take-over, and what they save there still counts. */
function ownWorktree(run: Run, state: RunState, id: string): Line[] {
  const { status, worktree, takenOver } = jobState(state, id);
  if (!worktree || takenOver || !existsSync(worktree.folder)) return [];
  if (status === 'skipped')
    return [
      `${id} is skipped. What you wrote for it stays in ${worktree.folder}, and is not part of the run`,
    ];
  if (!['failed', 'blocked', 'cancelled'].includes(status)) return [];
  return [
    `  To send what you save in ${worktree.folder} through the gates: shardyard hand-back ${run.id} ${id}`,
  ];
}

function jobTrouble(run: Run, state: RunState, id: string): Line[] {
  const job = jobState(state, id);
  const { status, violations, escalation, failure, attempts } = job;
  const saved = attempts.findLast((attempt) => attempt.result?.commit);
  const ref = saved && run.attemptRef(id, saved.number);
  const choose = (choices: string) => `  Next: shardyard ${choices} ${run.id} ${id}`;
  if (job.takenOver)
    return [`You have taken over ${id}, in ${job.takenOver.folder}`, choose('hand-back|resume')];
  if (status === 'blocked' && escalation) {
    return [
      toned('yellow', oneLine(`${id} ${describeBlock(job)}`)),
      ...(ref ? [`  Its work so far is kept at ${ref}`] : []),
      choose('retry|skip|reject'),
    ];
  }
  if (status === 'blocked') {
    return [
      toned('yellow', `${id} ${describeOffence(violations)}`),
      ...violationLines(violations),
      `  See its changes: git show ${ref ?? ''}`,
      choose('approve|drop|retry|reject'),
    ];
  }
  if (status === 'failed' && failure) {
    return [
      toned(
        'red',
        failure.cause === 'setup'
          ? `${id} stopped on a set-up error, which is not its agent's fault`
          : `${id} failed`,
      ),
      ...quoted(failure.message),
      ...gateProblemLines(failure.problems ?? []),
      ...(ref ? [`  Its work is kept at ${ref}`] : []),
      failure.cause === 'setup'
        ? `  Next: fix that, then shardyard dispatch ${run.id}`
        : choose('retry|skip'),
    ];
  }
  if (status === 'cancelled' && ref) return [`The unfinished work of ${id} is kept at ${ref}`];
  return [];
}

function nextStep(run: Run, state: RunState): Line[] {
  const phase = phaseOf(state);
  if (phase === 'MERGED') return [];
  if (!isDispatched(state) || state.cancelled || phase === 'PAUSED' || hasWork(state))
    return [`To go on: shardyard dispatch ${run.id}`];
  const cap = spentCap(state);
  if (cap)
    return [
      toned('yellow', describeShortfall(state, cap)),
      `To go on: shardyard dispatch ${run.id} ${cap === 'run' ? '--budget' : '--job-budget'} AMOUNT`,
    ];
  const shut = stalls(state).find((wait) => wait.on === 'backend');
  if (shut)
    return [
      toned('red', `${shut.backend} cannot be used`),
      ...quoted(shut.message),
      `Mend that, then: shardyard dispatch ${run.id}`,
    ];
  if (phase === 'BLOCKED') return [`After deciding: shardyard dispatch ${run.id}`];
  const blockers = applyBlockers(state);
  const hasResult = state.tip !== state.base;
  if (blockers.length === 0 && hasResult)
    return [
      `The result is on ${run.branch}. To merge it: shardyard apply ${run.id}`,
      ...caveatsOf(state).map((it) => toned('yellow', it)),
    ];
  return [
    ...blockers.map((blocker) => toned('red', oneLine(blocker))),
    ...(isFixable(state) ? [`To have an agent fix that: shardyard fix ${run.id}`] : []),
    ...(runFindings(state).some(blocksApply) || uncheckedFindings(state).length > 0
      ? [
          `For one finding: shardyard fix ${run.id} FINDING, or shardyard dismiss ${run.id} FINDING --reason "why"`,
        ]
      : []),
    ...(mayPassOnResume(state)
      ? [`Failed reviews and tests run again with: shardyard dispatch ${run.id}`]
      : []),
    ...(hasResult
      ? [`To merge what has landed all the same: shardyard apply ${run.id} --override "your reason"`]
      : []),
  ];
}
