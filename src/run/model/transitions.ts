import { requiredState } from '../../github/ci';
import type { Job, Manifest } from '../../plan/manifest';
import { SUBJECTS } from './events';
import { initialJobState, settleHalt } from './job-state';
import { forfeitHolds, forgiveFailures } from './ledger';
import { reopenPanel } from './panel';
import { isAdded, type RunSpec } from './spec';
import { jobState, panelsOf, selectedJobs, verdictOn, type RunState } from './state';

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

/** Takes on an edited manifest or configuration. Jobs that have started keep their progress. */
export function adopt(state: RunState, spec: RunSpec): void {
  const earlier = state.jobs;
  if (String(spec.manifest.acceptance_criteria) !== String(state.manifest.acceptance_criteria))
    state.acceptance = undefined;
  const isRedivided = !state.spec || partitionOf(spec.manifest) !== partitionOf(state.spec.manifest);
  if (isRedivided || !spec.reviewPartition) state.partition = undefined;
  const added = state.manifest.jobs.filter(isAdded);
  const gatesBefore = new Map(state.spec?.manifest.jobs.map((job) => [job.id, gatesOf(state.spec, job)]));
  state.spec = spec;
  state.manifest =
    added.length > 0 ? { ...spec.manifest, jobs: [...spec.manifest.jobs, ...added] } : spec.manifest;
  state.tests = state.tracing = state.blames = undefined;
  state.jobs = new Map(
    state.manifest.jobs.map((wanted) => {
      const job = earlier.get(wanted.id);
      // New dependencies may run against an order. Rivals stay apart all the same.
      if (isRedivided) job?.after.clear();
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
          job.takenOver ||
          job.parent ||
          job.status === 'skipped' ||
          (job.checks && job.status === 'done'));
      return [
        wanted.id,
        hasProgress
          ? job
          : { ...initialJobState(wanted), ...(job && { rivals: job.rivals, after: job.after }) },
      ];
    }),
  );
}

/** What was cancelled, or failed through no fault of an agent's, gets another go. */
export function resume(state: RunState): void {
  state.cancelled = state.paused = false;
  state.fastPath = undefined;
  state.judgementErrors.clear();
  forgiveFailures(state.ledger);
  state.error = undefined;
  for (const subject of SUBJECTS) if (verdictOn(state, subject) === 'error') state[subject] = undefined;
  if (state.tests?.error !== undefined || state.tests?.problems.length)
    state.tests = state.blames = undefined;
  if (typeof state.tracing === 'object' && state.tracing.error !== undefined) state.tracing = undefined;
  for (const job of state.jobs.values()) {
    if (!job.takenOver) job.halt = undefined;
    if (job.status === 'cancelled' || job.failure?.cause === 'setup') {
      job.status = job.escalation ? 'blocked' : 'pending';
      job.failure = undefined;
    }
  }
  for (const [, panel] of panelsOf(state)) reopenPanel(panel);
  state.crossChecks.clear();
  reopenCi(state);
}

/** Nothing outlives its runner. */
export function forgetActivity(state: RunState): void {
  if (state.tests?.running) state.tests = undefined;
  for (const subject of SUBJECTS) if (state[subject] === 'running') state[subject] = undefined;
  for (const step of ['fastPath', 'blames', 'tracing'] as const)
    if (state[step] === 'running') state[step] = undefined;
  if (state.ci) state.ci.running = false;
  forfeitHolds(state.ledger);
  for (const job of state.jobs.values()) {
    if (job.status === 'running') job.status = 'pending';
    settleHalt(job);
  }
  for (const steps of [state.crossChecks, ...panelsOf(state).map(([, panel]) => panel.reviews)])
    for (const [reviewer, step] of steps) if (step === 'running') steps.delete(reviewer);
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

/** A dropped review waits anew, and CI is read again for steps that have not passed. */
export function reopenCi(state: RunState): void {
  const { outcome, report } = state.ci ?? {};
  const steps = state.manifest.ci_steps ?? [];
  if (outcome && (!report || steps.some((step) => requiredState(report, step) !== 'passing')))
    state.ci = undefined;
}
