import { existsSync } from 'node:fs';
import { lockHolder } from '../../base/lock';
import { oneLine } from '../../base/text';
import {
  applyBlockers,
  caveatsOf,
  describeBlock,
  describeDrift,
  describeJob,
  describeLines,
  describeOffence,
  describeRun,
  describeShortfall,
  describeSpending,
  isDispatched,
  isDrop,
  isUnwatched,
  jobActions,
  jobState,
  lackingSecrets,
  loadState,
  nextActions,
  Outbox,
  partitionStop,
  questionOf,
  statusReport,
  totalSpending,
  UNWATCHED,
  type Drift,
  unsentComments,
  type DropJob,
  type JobStatus,
  type Run,
  type RunState,
  driftOf,
} from '../../run';
import { checklistLines, gateProblemLines, quoted, table, violationLines } from './lines';
import { questionLines, remarkLines } from './remarks';
import { openFindingLines, readyFixLines } from './fix-lines';
import { reviewLines } from './review-lines';
import { toned, type Line, type Terminal, type Tone } from '../terminal';

export const TONES: Record<JobStatus, Tone> = {
  pending: 'dim',
  running: 'cyan',
  done: 'green',
  blocked: 'yellow',
  failed: 'red',
  skipped: 'dim',
  cancelled: 'dim',
};

const OFFERS = {
  answer: "answer in your own words, or with an option's number",
  approve: 'keep those changes',
  runToTheEnd: 'keep them, and run to the end with no more stops for scope',
  takeOver: 'write the value yourself',
  drop: 'undo them, and keep the rest of its work',
  retry: 'send it back to its agent; --note adds advice',
  reject: 'fail the job',
  skip: 'go on without it',
  undo: 'take the reject back, and decide again',
  handBack: 'check and land what you saved there',
  unpause: 'let its agent go on from your edits',
};

function dropOffers({ drops, restores }: DropJob): Partial<Record<string, string>> {
  if (restores)
    return { retry: 'have an agent put the work back', skip: `leave the work of ${restores} out` };
  return {
    retry: 'have an agent take the changes out, and make the rest work',
    skip: drops.jobs
      ? `keep the work of ${drops.job}; or else reject what built on it too`
      : 'take the drop back, and decide again',
  };
}

/** Prints a run's status. `more` adds fields to its JSON. */
export async function printStatus(terminal: Terminal, run: Run, more: object = {}): Promise<void> {
  const state = loadState(run);
  const live = lockHolder(run.lock) !== undefined;
  const drift = await driftOf(run, state);
  const spent = describeSpending(totalSpending(state));
  const notifyFailure = new Outbox(run.outbox).failure;
  const rows = state.manifest.jobs.map((job) => {
    const { status, escalation } = jobState(state, job.id);
    if (isUnwatched(jobState(state, job.id), live)) {
      const advice = `${UNWATCHED}; "shardyard cancel ${run.id}" stops that`;
      return [job.id, toned('yellow', 'unwatched'), `${job.title} (${advice})`];
    }
    if (status === 'running' && !live) return [job.id, toned('yellow', 'stopped'), job.title];
    const detail = status === 'failed' || escalation ? '' : describeJob(state, job);
    return [job.id, toned(TONES[status], status), job.title + (detail && ` (${detail})`)];
  });
  const sections: Line[][] = [
    [
      [
        toned('bold', `Run ${run.id}`),
        `: ${describeRun(state, live, drift)}`,
        toned('dim', spent && ` (${spent})`),
      ],
      ...table(rows),
    ],
    partitionTrouble(run, state),
    ...state.manifest.jobs.map((job) => [
      ...jobTrouble(run, state, job.id),
      ...ownWorktree(run, state, job.id),
    ]),
    remarkLines(state, live),
    openFindingLines(state, live),
    readyFixLines(run, state),
    state.tests?.problems.length
      ? [toned('red', 'The tests failed'), ...gateProblemLines(state.tests.problems)]
      : [],
    [...state.notices, ...(state.error === undefined ? [] : [state.error])].map((it) => toned('yellow', it)),
    notifyFailure ? [toned('yellow', oneLine(`The notify command failed. ${notifyFailure}`))] : [],
    unsentLines(run),
    reviewLines(run, state),
    checklistLines(state.manifest.checklist ?? []),
    drift
      ? [toned('yellow', oneLine(describeDrift(drift))), `To bring that in: shardyard sync ${run.id}`]
      : [],
    live || partitionStop(state) ? [] : nextStep(run, state, drift),
  ];
  const lines = sections.filter((section) => section.length > 0).flatMap((section) => ['', ...section]);
  terminal.result(
    { ...statusReport(run, state), running: live, behind: drift ?? null, ...more },
    lines.slice(1),
  );
}

function unsentLines(run: Run): Line[] {
  const unsent = unsentComments(run).map((it) => oneLine(`${describeLines(it)}: ${it.text}`));
  return unsent.length > 0
    ? [
        toned('yellow', 'Comments that you have not sent from the editor yet'),
        ...unsent.map((it) => `  ${it}`),
      ]
    : [];
}

function partitionTrouble(run: Run, state: RunState): Line[] {
  const stop = partitionStop(state);
  if (!stop) return [];
  const failed = stop.verdict === 'fail';
  const trouble = failed ? `${stop.reviewer ?? ''} found problems in` : 'No reviewer could check';
  return [
    toned('red', `${trouble} how the plan is split into jobs, so no job was started`),
    ...stop.reasons.flatMap((reason) => quoted(reason)),
    `  Next: ${failed ? "edit the run's manifest.yaml" : 'fix that'}, or set review.partition to false; then shardyard dispatch ${run.id}`,
  ];
}

/** One command for each thing that can be done about a job that has stopped. */
function offers(run: Run, state: RunState, id: string): Line[] {
  const names: Record<string, string> = {
    answer: 'tell',
    takeOver: 'take-over',
    handBack: 'hand-back',
    unpause: 'resume',
    runToTheEnd: 'approve',
  };
  const endings: Record<string, string> = { answer: ' "ANSWER"', runToTheEnd: ' --unattended' };
  const drop = state.manifest.jobs.filter(isDrop).find((it) => it.id === id);
  const job = jobState(state, id);
  const possible: string[] = jobActions(state, id).filter(
    (it) => (it !== 'handBack' || job.takenOver) && (it !== 'takeOver' || lackingSecrets(job).length > 0),
  );
  const rows = Object.entries(OFFERS)
    .filter(([action]) => possible.includes(action))
    .map(([action, effect]) => [
      `shardyard ${names[action] ?? action} ${run.id} ${id}${endings[action] ?? ''}`,
      toned('dim', `# ${(drop && dropOffers(drop)[action]) ?? effect}`),
    ]);
  return ['  Choose one:', ...table(rows, '    ')];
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
  return [`  To check and land what you save in ${worktree.folder}: shardyard hand-back ${run.id} ${id}`];
}

function jobTrouble(run: Run, state: RunState, id: string): Line[] {
  const job = jobState(state, id);
  const { status, violations, escalation, failure, attempts, landed } = job;
  const saved = attempts.findLast((attempt) => attempt.result?.commit);
  const ref = saved && run.attemptRef(id, saved.number);
  if (job.takenOver)
    return [`You have taken over ${id}, in ${job.takenOver.folder}`, ...offers(run, state, id)];
  if (status === 'blocked' && escalation) {
    return [
      ...(questionOf(job)
        ? questionLines(id, escalation)
        : [toned('yellow', oneLine(`${id} ${describeBlock(job)}`))]),
      ...(ref ? [`  Its work so far is kept at ${ref}`] : []),
      ...offers(run, state, id),
    ];
  }
  if (status === 'blocked' || (landed && violations.length > 0)) {
    return [
      toned(
        'yellow',
        `${id} ${describeOffence(violations)}${landed ? ', and has landed provisionally' : ''}`,
      ),
      ...violationLines(violations),
      `  See its changes: git show ${landed?.commit.slice(0, 12) ?? ref ?? ''}`,
      ...offers(run, state, id),
    ];
  }
  if (status === 'failed' && failure) {
    const isSetup = failure.cause === 'setup';
    // A run that is named goes on with its own manifest, and does not read its plan again.
    const plan = state.spec?.source?.file;
    const orPlan = plan && !plan.endsWith('/') ? oneLine(` (or ${plan}, if you edit that)`) : '';
    return [
      toned(
        'red',
        isSetup ? `${id} stopped on a set-up error, which is not its agent's fault` : `${id} failed`,
      ),
      ...quoted(failure.message),
      ...gateProblemLines(failure.problems ?? []),
      ...(ref ? [`  Its work is kept at ${ref}`] : []),
      ...(isSetup
        ? [`  Next: fix that, then shardyard dispatch ${run.id}${orPlan}`]
        : offers(run, state, id)),
    ];
  }
  if (status === 'cancelled' && ref) return [`The unfinished work of ${id} is kept at ${ref}`];
  return [];
}

function nextStep(run: Run, state: RunState, drift?: Drift): Line[] {
  const { situation, can, spentCap, unusable } = nextActions(state, false);
  const dispatch = `shardyard dispatch ${run.id}`;
  if (situation === 'applied') return [];
  if (situation === 'cancelled' && can.cancel)
    return [`The workers have yet to hear of the cancel. To tell them: shardyard cancel ${run.id}`];
  if (['undispatched', 'cancelled', 'paused', 'interrupted'].includes(situation))
    return [`To go on: ${dispatch}`];
  if (spentCap && isDispatched(state))
    return [
      toned('yellow', describeShortfall(state, spentCap)),
      `To go on: ${dispatch} ${spentCap === 'run' ? '--budget' : '--job-budget'} AMOUNT`,
    ];
  if (unusable)
    return [
      toned('red', `${unusable.backend} cannot be used`),
      ...quoted(unusable.message),
      `Fix that, then: ${dispatch}`,
    ];
  if (situation === 'needsDecision') return [`After deciding: ${dispatch}`];
  if (situation === 'ready')
    return [
      `To try the result: shardyard open ${run.id}`,
      `The result is on ${run.branch}. To merge it${drift?.conflicts.length ? ' after that' : ''}: shardyard apply ${run.id}`,
      ...caveatsOf(state).map((it) => toned('yellow', it)),
    ];
  return [
    ...applyBlockers(state).map((blocker) => toned('red', oneLine(blocker))),
    ...[
      can.fix && `To have an agent fix that: shardyard fix ${run.id}`,
      can.dismiss &&
        `For one finding: shardyard fix ${run.id} FINDING, or shardyard dismiss ${run.id} FINDING --reason "why"`,
      can.recheck && `To repeat the failed reviews and tests: ${dispatch}`,
      can.apply && `To merge what has landed anyway: shardyard apply ${run.id} --override "your reason"`,
    ].filter((line) => line !== false),
  ];
}
