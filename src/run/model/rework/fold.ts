import type { Job } from '../../../plan/manifest';
import { describeClash } from '../../../plan/partition';
import { ScopeIndex } from '../../../plan/scope-index';
import type { JobEvent } from '../events';
import { approvedScope, isSettled } from '../job-state';
import { isDrop, isRework, revertedBy, type AddedJob, type DropJob } from '../spec';
import { jobState, openJobs, type RunState } from '../state';
import { dependentsOf, removalOf } from './lineage';

/* What a redo, a removal and an undo do to the other jobs. */

/** The partition check never saw this job beside those that are open now, so it takes turns with any that it could clash with. */
function keepApart(state: RunState, job: Job): void {
  const withGrants = (it: Job) => ({ ...it, write_allowed: approvedScope(it, jobState(state, it.id)).allow });
  const own = withGrants(job);
  const others = openJobs(state)
    .filter(({ id }) => id !== job.id && jobState(state, id).parent === undefined)
    .map(withGrants);
  const scopes = new ScopeIndex();
  for (const it of [own, ...others]) scopes.add(it, 1n);
  for (const { id } of others.filter((other) => describeClash(scopes, other, own))) {
    jobState(state, job.id).conflicts.add(id);
    jobState(state, id).conflicts.add(job.id);
  }
}

/** Nothing more is built on `subject` until job `first` has settled what its work is. */
function holdDependents(state: RunState, subject: string, first: string): void {
  for (const { id, depends_on } of dependentsOf(state, subject)) {
    const progress = jobState(state, id);
    if (!isSettled(progress) && ![...depends_on, ...progress.awaited].includes(first))
      progress.awaited.push(first);
  }
}

/** Work that was built on `subject` cannot pass its checks until job `first` has put that back. */
function holdRestores(state: RunState, subject: string, first: string): void {
  const dependents = dependentsOf(state, subject);
  for (const { id, restores } of state.manifest.jobs.filter(isDrop)) {
    const progress = jobState(state, id);
    if (progress.status === 'pending' && dependents.some((it) => it.id === restores))
      progress.awaited.push(first);
  }
}

/** Call this once the job has been added. */
export function beginRework(state: RunState, job: AddedJob): void {
  if (!isRework(job)) return;
  keepApart(state, job);
  const subject = job.restores ?? job.amends ?? job.drops?.job ?? '';
  holdDependents(state, subject, job.id);
  if (job.restores) holdRestores(state, subject, job.id);
  for (const id of job.restores ? [] : revertedBy(job)) {
    const progress = jobState(state, id);
    progress.removal = { by: job.id, violations: progress.violations };
    progress.violations = [];
  }
}

/** The work is on the run branch, so its provisional changes are undecided again. */
function keep(state: RunState, removal: DropJob | undefined): void {
  for (const id of removal ? revertedBy(removal) : []) {
    const progress = jobState(state, id);
    Object.assign(progress, { status: 'done', violations: progress.removal?.violations, removal: undefined });
  }
}

function rejoin(state: RunState, job: Job): void {
  keepApart(state, job);
  holdDependents(state, job.id, job.id);
  const wasPassed = dependentsOf(state, job.id).some(({ id }) => {
    const { status, attempts, checks, ahead } = jobState(state, id);
    return ahead !== 'unmoved' && (status === 'running' || attempts.length > 0 || checks);
  });
  if (wasPassed) state.lateJobs.add(job.id);
}

export function foldRework(state: RunState, event: JobEvent): void {
  const isSkip = event.type === 'decided' && event.choice === 'skip';
  if (!isSkip && !['undone', 'job-landed', 'job-verified'].includes(event.type)) return;
  const job = state.manifest.jobs.find((it) => it.id === event.job);
  if (!job) return;
  if (event.type === 'undone') {
    if (jobState(state, job.id).parent === undefined) rejoin(state, job);
  } else if (!isDrop(job)) return;
  else if (job.restores) {
    if (!isSkip) keep(state, removalOf(state, job.restores));
  } else if (isSkip) keep(state, job);
  else for (const id of revertedBy(job)) jobState(state, id).status = 'skipped';
}
