import { escapeGlob } from '../../base/glob';
import { fenceUntrusted, listSome, paragraphs } from '../../base/text';
import type { Job } from '../../plan/manifest';
import type { JobEvent, RunEvent } from './events';
import { behind } from './fixes/fix-jobs';
import { approvedScope } from './job-state';
import { leaveToAgent } from './next-try';
import { droppedBy, isAdded, isDrop, isRework, type AddedJob } from './spec';
import { addJobs, jobState, newJobId, openJobs, type DispatchedState, type RunState } from './state';

/* Out-of-scope changes that landed in an unattended run. The user approves each, or a job with no agent takes it out. */

/** Drops take turns, and not by dependencies, since one that conflicts may merge after a later one. */
export const DROP_LOCK = 'drops';

/** The landed jobs with changes that the user has yet to approve or drop. */
export const provisionalJobs = (state: RunState): Job[] =>
  state.manifest.jobs.filter(({ id }) => {
    const { landed, violations } = jobState(state, id);
    return landed && violations.length > 0;
  });

/** The paths whose change the user has dropped, and that the run branch still has. */
export const unfinishedDrops = (state: RunState): string[] => openJobs(state).flatMap(droppedBy);

/** The job that takes `owner`'s changes to these paths off the run branch. */
export function dropJob(state: DispatchedState, owner: Job, paths: string[]): AddedJob {
  const { violations, landed } = jobState(state, owner.id);
  const others = openJobs(state)
    .filter((job) => !isDrop(job))
    .map((job) => ({ ...job, write_allowed: approvedScope(job, jobState(state, job.id)).allow }));
  return behind(others, {
    id: newJobId(state, 'drop'),
    title: `Drop the out-of-scope changes of ${owner.id} to ${listSome(paths, 3)}`,
    done: false,
    depends_on: [owner.id],
    reasons: { [owner.id]: 'it undoes part of that work' },
    write_allowed: [...owner.write_allowed, ...paths.map(escapeGlob)],
    deny: owner.deny,
    read_allowed: owner.read_allowed,
    acceptance: ['The dropped changes are gone, and all other work is kept.'],
    body: paragraphs(
      `The user has dropped what commit ${landed?.commit ?? ''} did to these files. Undo that, keep what later commits did to them, and make the rest work without it:`,
      fenceUntrusted(paths.join('\n')),
    ),
    verify: owner.verify,
    locks: [...new Set([...(owner.locks ?? []), DROP_LOCK])],
    test_scope: owner.test_scope,
    owner: isAdded(owner) ? owner.owner : owner.id,
    mends: [],
    amends: owner.id,
    drops: { job: owner.id, violations: violations.filter((it) => paths.includes(it.path)) },
  });
}

/** Leaves out added fixes, which come several at a time. A drop, redo or removal comes alone. */
function jobAddedOrLanded(state: RunState, event: RunEvent): Job | undefined {
  if (event.type === 'decided') return event.dropJob;
  if (event.type === 'jobs-added') return event.jobs.find(isRework);
  return event.type === 'job-landed' ? state.manifest.jobs.find(({ id }) => id === event.job) : undefined;
}

/** A drop, redo or removal may clear the way for the drops that git could not carry out, so they are tried again after it. */
export function retryDropsAfter(state: RunState, event: RunEvent): void {
  const first = jobAddedOrLanded(state, event);
  if (!first || !(isDrop(first) || isRework(first))) return;
  for (const { id } of state.manifest.jobs.filter(isDrop)) {
    const drop = jobState(state, id);
    if (drop.status === 'failed' && drop.attempts.length === 0)
      Object.assign(drop, { status: 'pending', failure: undefined, awaited: [...drop.awaited, first.id] });
  }
}

export function foldProvisional(state: RunState, event: JobEvent): void {
  if (event.type !== 'decided') return;
  if (event.dropJob) addJobs(state, [event.dropJob]);
  if (event.unattended) runToTheEnd(state);
  const drop = state.manifest.jobs.filter(isDrop).find((job) => job.id === event.job)?.drops;
  if (drop && event.choice === 'skip') {
    // The changes stay on the run branch, so they are undecided again.
    const owner = jobState(state, drop.job);
    owner.violations = [...owner.violations, ...drop.violations];
    owner.claims = [...owner.claims, ...drop.violations];
    owner.dropped = owner.dropped.filter((path) => !drop.violations.some((it) => it.path === path));
  }
}

function runToTheEnd(state: RunState): void {
  const { spec } = state;
  if (!spec) return;
  state.spec = { ...spec, options: { ...spec.options, unattended: true }, onViolation: 'continue' };
  state.jobs.forEach(leaveToAgent);
  // Other jobs that wait on their scope are judged again, by the new rules.
  for (const job of state.jobs.values())
    if (job.status === 'blocked' && !job.escalation && !job.violations.some((it) => it.marks))
      Object.assign(job, { status: 'pending', violations: [] });
}
