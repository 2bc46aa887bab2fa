import { SetupError } from '../../../base/errors';
import { fenceUntrusted, listSome, paragraphs } from '../../../base/text';
import type { Job } from '../../../plan/manifest';
import { isSettled } from '../job-state';
import { DROP_LOCK } from '../provisional';
import { scopeOfAll } from '../scopes';
import { isAdded, isDrop, type AddedJob, type DropJob } from '../spec';
import { isSync } from '../syncs';
import { jobState, landings, newJobId, requireJob, type DispatchedState, type RunState } from '../state';
import { builtOn, lineageOf, whyOut } from './lineage';

/* The run branch only grows. So landed work is redone, taken out or put back by a new job, which is gated like any other. */

/** Why this job's work cannot be redone, taken out or fixed, if it cannot. */
export function whyNoRework(state: RunState, job: Job): string | undefined {
  const { id } = job;
  const progress = jobState(state, id);
  if (progress.removal) return whyOut(state, id);
  if (progress.status !== 'done') return `Job ${id} is ${progress.status}, and has not landed.`;
  if (progress.parent) return `Job ${id} is part of the work of ${progress.parent}. Name that job instead.`;
  if (!progress.landed) return `Job ${id} changed nothing in this run.`;
  if (isSync(job)) return `Job ${id} brought your branch into the run, which cannot be taken back.`;
  if (isDrop(job)) return `Job ${id} only carried out a decision about another job. Name that job instead.`;
  return job.done
    ? `Job ${id} is the change under review, which is yours. To have a line changed: shardyard fix ${state.id} FILE:LINE --note TEXT`
    : undefined;
}

function requireLanded(state: DispatchedState, id: string): Job {
  const job = requireJob(state, id);
  const refusal = whyNoRework(state, job);
  if (refusal) throw new SetupError(refusal);
  return job;
}

/** What every such job takes from the work that it is about. It may also adapt the jobs that built on that. */
function after(state: DispatchedState, job: Job) {
  const lineage = lineageOf(state, job.id).filter(({ id }) => jobState(state, id).landed);
  return {
    done: false,
    depends_on: [job.id],
    reasons: { [job.id]: 'it changes that work' },
    ...scopeOfAll(state, [...lineage, ...builtOn(state, job.id).done]),
    read_allowed: job.read_allowed,
    locks: job.locks,
    test_scope: job.test_scope,
    owner: isAdded(job) ? job.owner : job.id,
    mends: [],
  };
}

function builtOnNote(state: DispatchedState, job: Job): string | false {
  const lines = builtOn(state, job.id).done.map(
    ({ id, title }) => `${id}: ${title}\nChanged: ${listSome(jobState(state, id).landed?.files ?? [], 20)}`,
  );
  return (
    lines.length > 0 &&
    paragraphs(
      'These tasks have built on that work, and must keep working. Change their files only as far as that needs:',
      fenceUntrusted(lines.join('\n\n')),
    )
  );
}

const commitsOf = (state: RunState, jobs: string[]) =>
  jobs.flatMap((id) => jobState(state, id).landed?.commit ?? []).join(', ');

export function redoJob(state: DispatchedState, id: string, note = ''): AddedJob {
  const job = requireLanded(state, id);
  if (!note.trim())
    throw new SetupError(`Job ${id} has landed. To have it redone, say what should change with --note.`);
  const twin = lineageOf(state, id).find(
    (it) =>
      isAdded(it) &&
      it.redoes &&
      it.amends === id &&
      it.remarks?.[0]?.text === note.trim() &&
      ['pending', 'running'].includes(jobState(state, it.id).status),
  );
  if (twin) throw new SetupError(`Job ${twin.id} is already redoing ${id} with that note.`);
  return {
    ...after(state, job),
    id: newJobId(state, 'redo'),
    title: `Redo "${job.title}"`,
    acceptance: ['The work follows what the user has said.', ...job.acceptance],
    body: paragraphs(
      `The task below has landed, as commit ${commitsOf(state, [id])}, and the user wants it done differently. Its work is in this folder. Rewrite as much of it as the user's words call for, and leave nothing of it that they make needless.`,
      builtOnNote(state, job),
      `### The task: ${job.title}`,
      job.body,
    ),
    verify: job.verify,
    timeout_sec: job.timeout_sec,
    amends: id,
    redoes: true,
    remarks: [{ text: note.trim() }],
  };
}

export function removalJob(state: DispatchedState, id: string): DropJob {
  const job = requireLanded(state, id);
  const lineage = lineageOf(state, id).map((it) => it.id);
  const open = lineage.flatMap((it) => (isSettled(jobState(state, it)) ? [] : it));
  const leaving = lineage.flatMap((it) => jobState(state, it).removal?.by ?? []);
  if (open.length + leaving.length > 0)
    throw new SetupError(
      `The work of ${id} is still being changed by ${listSome([...new Set([...open, ...leaving])])}. Let that finish, or skip it, and then reject ${id}.`,
    );
  const landed = landings(state).map((it) => it.job);
  const jobs = lineage.toSorted((a, b) => landed.indexOf(a) - landed.indexOf(b));
  return {
    ...after(state, job),
    id: newJobId(state, 'remove'),
    title: `Remove "${job.title}"`,
    acceptance: ['The rejected work is gone, and all other work is kept.'],
    body: paragraphs(
      `The user has rejected the work of these commits: ${commitsOf(state, jobs)}. Undo all of it, keep what other commits did to the same files, and make the rest work without it. Do not build it again in another way.`,
      builtOnNote(state, job),
    ),
    locks: [...new Set([...(job.locks ?? []), DROP_LOCK])],
    drops: { job: id, violations: [], jobs },
  };
}

/** Putting work back is taking its removal out. */
export function restoringJob(state: DispatchedState, job: Job, removal: DropJob): DropJob {
  return {
    ...removal,
    id: newJobId(state, 'restore'),
    title: `Restore "${job.title}"`,
    depends_on: [removal.id],
    reasons: { [removal.id]: 'it undoes that' },
    acceptance: ['The work is back as it was, and all other work is kept.'],
    body: paragraphs(
      `Commit ${commitsOf(state, [removal.id])} took out the work of the task below, and the user wants it back. Undo that commit, and keep what later commits did to the same files.`,
      `### The task: ${job.title}`,
      job.body,
    ),
    drops: { job: removal.id, violations: [], jobs: [removal.id] },
    restores: job.id,
  };
}
