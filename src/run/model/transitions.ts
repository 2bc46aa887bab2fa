import type { Job, Manifest } from '../../plan/manifest';
import { settleHalt } from './job-fold';
import { initialJobState } from './job-state';
import { forfeitHolds, forgiveFailures, jobAccount } from './ledger';
import { leaveToAgent } from './next-try';
import { sentJobs } from './sent';
import { isAdded, type RunSpec } from './spec';
import { stages } from './stages';
import { jobState, panelsOf, selectedJobs, type RunState } from './state';
import { retryUnusableReviewers } from './unusable-reviewers';

/* What a resume, a cancel or the end of a runner does to the whole run. */

const partitionOf = ({ jobs }: Manifest) =>
  JSON.stringify(jobs.map((job) => [job.id, job.body, job.depends_on, job.write_allowed, job.deny]));

const gatesOf = (spec: RunSpec | undefined, job: Job) =>
  JSON.stringify([
    job.verify,
    job.produces,
    job.skeleton,
    spec?.manifest.test_contract,
    spec?.linters,
    spec?.contracts,
    spec?.setup,
  ]);

const routeOf = (spec: RunSpec | undefined) =>
  JSON.stringify([spec?.workers?.temporal, spec?.workers?.queue, spec?.workers?.remote]);

/** Takes on an edited manifest or configuration. Jobs that have started keep their progress. */
export function adopt(state: RunState, spec: RunSpec): void {
  const earlier = state.jobs;
  const isRedivided = !state.spec || partitionOf(spec.manifest) !== partitionOf(state.spec.manifest);
  if (isRedivided || !spec.reviewPartition) state.partition = undefined;
  const added = state.manifest.jobs.filter(isAdded);
  const gatesBefore = new Map(state.spec?.manifest.jobs.map((job) => [job.id, gatesOf(state.spec, job)]));
  // What was sent is out of reach by another way.
  if (routeOf(spec) !== routeOf(state.spec)) for (const job of earlier.values()) job.sent = undefined;
  state.spec = spec;
  state.manifest =
    added.length > 0 ? { ...spec.manifest, jobs: [...spec.manifest.jobs, ...added] } : spec.manifest;
  state.jobs = new Map(
    state.manifest.jobs.map((wanted) => {
      const job = earlier.get(wanted.id);
      // New dependencies may run against an order. Conflicting jobs stay apart all the same.
      if (isRedivided && job) Object.assign(job, { after: new Map(), awaited: [] });
      // Corrected gates judge the same work again, with no agent.
      if (
        job?.failure?.cause === 'gate' &&
        !isAdded(wanted) &&
        gatesBefore.get(wanted.id) !== gatesOf(spec, wanted)
      )
        Object.assign(job, { status: 'pending', failure: undefined });
      // A wider scope may have settled the violation.
      if (job?.status === 'blocked' && !job.escalation)
        Object.assign(job, { status: 'pending', violations: [] });
      const hasProgress =
        job &&
        (job.attempts.length > 0 ||
          job.landed ||
          job.sent ||
          job.takenOver ||
          job.parent ||
          job.status === 'skipped' ||
          (job.checks && job.status === 'done'));
      return [
        wanted.id,
        hasProgress
          ? job
          : {
              ...initialJobState(wanted),
              ...(job && {
                conflicts: job.conflicts,
                after: job.after,
                awaited: job.awaited,
                remarks: job.remarks,
              }),
            },
      ];
    }),
  );
}

/** What was cancelled, or failed through no fault of an agent's, gets another go. */
export function resume(state: RunState, isEdited: boolean): void {
  state.cancelled = state.paused = false;
  forgiveFailures(state.ledger);
  retryUnusableReviewers(state);
  state.error = undefined;
  for (const job of state.jobs.values()) {
    if (!job.takenOver) job.halt = undefined;
    if (job.status === 'cancelled' || job.failure?.cause === 'setup') {
      job.status = job.escalation ? 'blocked' : 'pending';
      job.failure = undefined;
    }
    if (state.spec?.options.unattended) leaveToAgent(job);
  }
  for (const [, stage] of stages) stage.resume?.(state, isEdited);
}

/** Nothing outlives its runner, except what was sent to workers. */
export function forgetActivity(state: RunState): void {
  state.running.clear();
  forfeitHolds(state.ledger, sentJobs(state).map(jobAccount));
  for (const job of state.jobs.values()) {
    job.away = undefined;
    if (job.status === 'running') job.status = 'pending';
    settleHalt(job);
  }
  for (const [, { reviews }] of panelsOf(state))
    for (const [reviewer, review] of reviews) if (review === 'running') reviews.delete(reviewer);
}

export function cancel(state: RunState): void {
  state.cancelled = true;
  for (const { id } of selectedJobs(state)) {
    const job = jobState(state, id);
    if (!['pending', 'running', 'blocked'].includes(job.status)) continue;
    job.status = 'cancelled';
    job.violations = [];
  }
}
