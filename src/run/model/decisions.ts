import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { listSome } from '../../base/text';
import { hasRule } from '../../gates/content/hold';
import { CHOICES } from '../../gates/gate';
import { refusalBy } from '../../gates/scope';
import type { Choice, Order, RunEvent } from './events';
import { ancestorsOf, openChildren } from './family';
import { isSettled, type JobState, type JobStatus } from './job-state';
import { dropJob } from './provisional';
import { jobState, requireJob, type DispatchedState } from './state';
import { grantOf } from './scopes';

/* What the user may decide about a job, and what follows from it. */

export const decisionSchema = z.object({
  choice: z.enum(CHOICES),
  job: z.string(),
  /** For approve and drop; all its out-of-scope paths when empty. */
  paths: z.array(z.string()).optional(),
  note: z.string().optional(),
  /** The tree that the user looked at. The decision is void for any other. */
  tree: z.string().optional(),
  /** With approve: the run goes on as if dispatched with --unattended. */
  unattended: z.boolean().optional(),
});

export type Decision = z.infer<typeof decisionSchema>;

const ALLOWED_WHEN: Record<Choice, JobStatus[]> = {
  approve: ['blocked'],
  drop: ['blocked'],
  reject: ['blocked'],
  retry: ['blocked', 'failed', 'cancelled'],
  skip: ['blocked', 'failed', 'pending', 'cancelled'],
};

const isPerPath = (choice: Choice) => choice === 'approve' || choice === 'drop';

const isProvisional = ({ status, violations }: JobState) => status === 'done' && violations.length > 0;

/** These files are not as they were written: each has a mark in place of a secret, so approving would land broken work. */
export const lackingSecrets = ({ violations }: JobState): string[] =>
  violations.filter((it) => hasRule(it, 'kept-back')).map((it) => it.path);

export const choicesFor = (job: JobState): Choice[] =>
  CHOICES.filter((it) =>
    isProvisional(job)
      ? isPerPath(it)
      : ALLOWED_WHEN[it].includes(job.status) && !(job.escalation && isPerPath(it)),
  ).filter((it) => it !== 'approve' || lackingSecrets(job).length === 0);

/** Whether to offer "Approve, and run to the end". */
export function mayRunToTheEnd(state: DispatchedState, id: string): boolean {
  const { status, violations } = jobState(state, id);
  return !state.spec.options.unattended && status === 'blocked' && violations.some((it) => !it.marks);
}

/** Throws a SetupError when the decision does not fit the job as it is now. */
export function decisionEvent(state: DispatchedState, request: string, decision: Decision): RunEvent {
  const { choice, job: name, paths = [], note, tree, unattended } = decision;
  requireJob(state, name);
  const job = jobState(state, name);
  if (isProvisional(job) && !isPerPath(choice))
    throw new SetupError(`Job ${name} has landed. Approve or drop its out-of-scope changes.`);
  if (!isProvisional(job) && !ALLOWED_WHEN[choice].includes(job.status)) {
    const when = ALLOWED_WHEN[choice].join(' or ');
    throw new SetupError(`Job ${name} is ${job.status}, and "${choice}" is for a job that is ${when}.`);
  }
  const lacking = choice === 'approve' ? lackingSecrets(job) : [];
  if (lacking.length > 0)
    throw new SetupError(
      `Job ${name} cannot be approved, since a mark stands for a secret in ${listSome(lacking)}. Take the job over and write the value there, or retry it or drop that.`,
    );
  if (!choicesFor(job).includes(choice))
    throw new SetupError(
      `Job ${name} has no out-of-scope changes: its agent asked for help. Retry, skip or reject it.`,
    );
  if ((job.status === 'blocked' || isProvisional(job)) && tree !== job.blockedTree) {
    throw new SetupError(`The changes of job ${name} are no longer those you saw. Look at them again.`);
  }
  const undecided = job.violations.map((violation) => violation.path);
  const unknown = paths.filter((it) => !undecided.includes(it));
  if (unknown.length > 0) {
    throw new SetupError(
      `${listSome(unknown)}: not among the out-of-scope paths of job ${name} (${listSome(undecided) || 'none'}).`,
    );
  }
  const perPath = isPerPath(choice) && paths.length > 0;
  if (!perPath && paths.length > 0 && undecided.some((it) => !paths.includes(it))) {
    throw new SetupError(`"${choice}" is for the whole job. Use approve or drop for single paths.`);
  }
  const chosen = perPath ? paths : undecided;
  const orders = choice === 'approve' && !job.landed ? ordersFor(state, name, chosen) : [];
  const owner = job.landed && state.manifest.jobs.find((it) => it.id === name);
  return {
    type: 'decided',
    request,
    job: name,
    choice,
    paths: chosen,
    note,
    orders: orders.length > 0 ? orders : undefined,
    dropJob: choice === 'drop' && owner ? dropJob(state, owner, chosen) : undefined,
    unattended: (choice === 'approve' && unattended) || undefined,
  };
}

/** Orders the job with each other one that may write an approved path. A job that is running goes first. */
function ordersFor(state: DispatchedState, id: string, paths: readonly string[]): Order[] {
  const waits = new Map(
    state.manifest.jobs.map((job) => [
      job.id,
      [...job.depends_on, ...openChildren(state, job.id), ...jobState(state, job.id).after.keys()],
    ]),
  );
  const family = [id, ...ancestorsOf(state, id)];
  const comesAfter = (late: string, early: string) => {
    const before = new Set([late]);
    for (const next of before) for (const it of waits.get(next) ?? []) before.add(it);
    return before.has(early);
  };
  return state.manifest.jobs.flatMap((other) => {
    const progress = jobState(state, other.id);
    if (family.includes(other.id) || isSettled(progress)) return [];
    const refusal = refusalBy(grantOf(state, other));
    const taken = [...progress.lent, ...[...progress.approved, ...progress.claims].map((it) => it.path)];
    const shared = paths.find((it) => !refusal(it) || taken.includes(it));
    if (shared === undefined) return [];
    // An order that stands is repeated, since one that goes through a third job ends if that job fails.
    // A child cannot give way to a job that waits for its parent, nor can that job start before it.
    if (family.slice(1).some((it) => comesAfter(other.id, it))) return [];
    const goesFirst =
      progress.status === 'running' || openChildren(state, other.id).length > 0 || comesAfter(id, other.id);
    const [job, after] = goesFirst ? [id, other.id] : [other.id, id];
    waits.get(job)?.push(after);
    return [{ job, after, reason: `both may write ${shared}` }];
  });
}
