import { posix } from 'node:path';
import { scopeMatcher } from '../../base/glob';
import { addToList } from '../../base/values';
import { filesToCreate } from '../../plan/files-to-create';
import type { Job } from '../../plan/manifest';
import type { AttemptResult, GateName, JobEvent } from '../model/events';
import { describeEscalation, isSettled } from '../model/job-state';
import { isQuestion } from '../model/remarks';
import { isAdded, isReadOnly, isVerification, scopeOf } from '../model/spec';
import { jobState, landings, selectedJobs, type DispatchedState } from '../model/state';

/* A job that fails for want of another's work waits for it, and goes on from there with no retry spent. Pure. */

type Wait = Extract<JobEvent, { type: 'job-waits' }>;

const SAYS_MISSING =
  /\b(can ?not|can't|could not|couldn't|unable to|failed to) (find|import|resolve|load|open)\b|\bno (such|module|exported|attribute|member)\b|\bnot (found|defined|exported|exist|provide|a function|a constructor)\b|n't exist|\b(undefined|unresolved|missing|ENOENT)\b/i;
/** What such a line is about: something quoted, a path, or the name beside the complaint. */
const SUBJECT =
  /['"`‘]([^\s'"`’]+)['"`’]|([\w@-]*[./][\w@./-]*\w)|(\w+) is not\b|\b(?:undefined|named):? (\w+)/g;
const DECLARED = /\b(?:export const|function|class|interface|type|enum|struct|def|func|fn) (\w{3,})/g;
const MAX_LINES = 200;
const MAX_LINE = 500;
const MAY_BE_ABOUT_A_NEED = [
  'MISSING_DEPENDENCY',
  'PLAN_REVISION_REQUIRED',
  'VERIFICATION_INFEASIBLE',
  'OTHER',
];

/** The name by which a file is imported. */
const moduleOf = (path: string) =>
  posix.basename(path.replace(/(\/(index|__init__|mod))?\.\w+$/, '')) || undefined;

function subjectsIn(lines: string[]): string[] {
  const found = lines
    .slice(0, MAX_LINES)
    .flatMap((line) => [...line.slice(0, MAX_LINE).replaceAll('\\', '/').matchAll(SUBJECT)]);
  return [...new Set(found.map((match) => match.slice(1).join('')))];
}

const complaintsIn = (text: string) => text.split('\n').filter((line) => SAYS_MISSING.test(line));

/** Whether the job is to write that file or module, or to define that name. */
function provides(job: Job): (subject: string) => boolean {
  const writes = scopeMatcher(scopeOf(job));
  const names = new Set([
    ...job.write_allowed.map(moduleOf),
    ...(job.produces ?? []).flatMap((name) => name.split('.')),
    ...Array.from(job.body?.matchAll(DECLARED) ?? [], ([, name]) => name),
  ]);
  return (subject) =>
    (subject.includes('/') && writes(subject.replace(/^(\.\.?\/)+/, ''))) ||
    names.has(moduleOf(subject) ?? '') ||
    // Python's `package.module`, or a method on an object.
    names.has(subject.split('.').at(-1) ?? '');
}

/** The jobs whose work this one has not seen, and that can land before it. */
function unseenBy(state: DispatchedState, job: Job): Job[] {
  const { work, attempts, worktree, awaited } = jobState(state, job.id);
  const base = work?.base ?? attempts.at(-1)?.base;
  if (!base || worktree || isAdded(job) || isReadOnly(job)) return [];
  const waiters = new Map<string, string[]>();
  for (const { id, depends_on } of state.manifest.jobs)
    for (const need of [...depends_on, ...jobState(state, id).awaited]) addToList(waiters, need, id);
  const later = new Set([job.id]);
  for (const id of later) for (const waiter of waiters.get(id) ?? []) later.add(waiter);
  const landedSince = new Set(landings(state, base).map((it) => it.job));
  return selectedJobs(state).filter(
    (other) =>
      !later.has(other.id) &&
      !awaited.includes(other.id) &&
      !isAdded(other) &&
      !isReadOnly(other) &&
      (landedSince.has(other.id) || !isSettled(jobState(state, other.id))),
  );
}

function providersOf(subjects: string[], job: Job, others: Job[]): Job[] {
  const isOwn = provides(job);
  const wanted = subjects.filter((it) => !isOwn(it));
  return wanted.length > 0 ? others.filter((other) => wanted.some(provides(other))) : [];
}

/** A plan is written to be done from top to bottom, so that order holds whatever was inferred from its text. */
function listedBefore(state: DispatchedState, job: Job, others: Job[]): Job[] {
  const { jobs } = state.manifest;
  const at = jobs.findIndex((it) => it.id === job.id);
  const before = new Set(jobs.slice(0, at));
  return others.filter(
    (it) => before.has(it) && !['failed', 'cancelled'].includes(jobState(state, it.id).status),
  );
}

const waitFor = (job: Job, needs: Job[], failure?: string): Wait | undefined =>
  needs.length > 0 ? { type: 'job-waits', job: job.id, after: needs.map((it) => it.id), failure } : undefined;

/** The wait that takes the place of `next`, which would otherwise follow a failed gate. */
export function waitAfterGate(
  state: DispatchedState,
  job: Job,
  { gate, problems }: { gate: GateName; problems: { message: string }[] },
  next: JobEvent,
): Wait | undefined {
  if (gate !== 'lint' && gate !== 'contracts' && gate !== 'verify') return undefined;
  const others = unseenBy(state, job);
  // The contracts gate has already excused each import that another job promises.
  const output = gate === 'contracts' ? '' : problems.map((it) => it.message).join('\n');
  const named = providersOf(subjectsIn(complaintsIn(output)), job, others);
  const isLastResort = named.length === 0 && next.type === 'job-failed' && !!state.manifest.plan_path;
  return waitFor(job, isLastResort ? listedBefore(state, job, others) : named);
}

/** Why the attempt did not do the task, unless it did or the cause lies with the agent's provider. */
function setbackOf({ failure, escalation, holders, requests, commit, interrupted, children }: AttemptResult) {
  if (interrupted || children || holders || failure?.cause === 'setup') return undefined;
  if (escalation)
    return escalation.type === 'SECURITY_ESCALATION' || isQuestion(escalation)
      ? undefined
      : describeEscalation(escalation);
  if (failure) return failure.message;
  if (requests?.length) return `You asked to write ${requests.join(', ')}. Ask again if you still need to.`;
  return commit ? undefined : 'Nothing was changed.';
}

/** The wait that takes the place of an attempt's failure, escalation, request for files or lack of changes. */
export function waitAfterAttempt(state: DispatchedState, job: Job, result: AttemptResult): Wait | undefined {
  const setback = setbackOf(result);
  if (setback === undefined) return undefined;
  if (jobState(state, job.id).ahead === 'unmoved')
    return { type: 'job-waits', job: job.id, after: [], failure: setback };
  return waitFor(job, missedBy(state, job, result), setback);
}

function missedBy(state: DispatchedState, job: Job, result: AttemptResult): Job[] {
  const { failure, escalation, requests = [], summary = '' } = result;
  if (failure?.class && failure.class !== 'other') return [];
  if (escalation && !MAY_BE_ABOUT_A_NEED.includes(escalation.type)) return [];
  const others = unseenBy(state, job);
  if (requests.length > 0)
    return others.filter((it) => filesToCreate(it).some((file) => requests.includes(file)));
  if (escalation?.type === 'MISSING_DEPENDENCY') {
    const words = escalation.reason.split(/[^\w./-]+|\.(?!\w)/);
    const named = [...others.filter((it) => words.includes(it.id)), ...providersOf(words, job, others)];
    return named.length > 0 ? [...new Set(named)] : listedBefore(state, job, others);
  }
  // A job with commands of its own to pass may rightly have nothing to change.
  if (!failure && !escalation && isVerification(job)) return [];
  const said = escalation?.reason ?? `${failure?.message ?? ''}\n${summary}`;
  const named = providersOf(subjectsIn(complaintsIn(said)), job, others);
  return named.length > 0 || escalation || !state.manifest.plan_path
    ? named
    : listedBefore(state, job, others);
}
