import { sortByDependencies } from '../graph';
import type { Job } from '../manifest';
import { addDependency, Precedence, type JobSet } from '../precedence';
import { ScopeIndex } from '../scope-index';
import { fileCue, scaffoldCue } from './file-cues';
import { assembles, concludes, isMarkedSerial, isSpelledOut } from './roles';
import { MENTIONS, type StatedOrder } from './stated';
import { routeCue, symbolCue } from './symbol-cues';
import { writesOnlyDocuments, type Task } from './task';

const DECLARED = 'the plan lists it as a dependency';

/**
 * Gives each job the dependencies that its task shows, with their reasons, and leaves out those that
 * others imply. A missed dependency wastes an agent's run, so any one cue is enough.
 * Returns the tasks in an order they can run in, or none when the plan itself declares a cycle.
 */
export function orderTasks(tasks: readonly Task[], stated: StatedOrder): Task[] {
  const declaredIds = (task: Task) => stated.declared.get(task)?.map(({ job }) => job.id) ?? [];
  const nodes = tasks.map((task) => ({ task, id: task.job.id, depends_on: declaredIds(task) }));
  const sorted = sortByDependencies(nodes).map(({ task }) => task);
  if (sorted.length < tasks.length) {
    for (const task of tasks) for (const id of declaredIds(task)) addDependency(task.job, id, DECLARED);
    return [];
  }

  const precedence = new Precedence(sorted.map(({ job }) => job));
  const walk = precedence.walk();
  const scopes = new ScopeIndex();
  const cues = [fileCue(), symbolCue(), routeCue(), scaffoldCue()];
  const batches = new Map<string, JobSet>();
  const loners = new Map<Job, string>();
  let alone: JobSet = 0n;
  let builders: JobSet = 0n;

  for (const task of sorted) {
    const { job, batch } = task;
    walk.next();
    const evidence = new Map<Job, string>();
    for (const [other, reason] of [
      ...(stated.declared.get(task) ?? []).map((it) => [it, DECLARED] as const),
      ...cues.flatMap((cue) => cue(task)),
      ...(stated.implied.get(task) ?? []),
    ]) {
      if (!evidence.has(other.job)) evidence.set(other.job, reason);
    }

    const ownReason = whyAlone(task);
    const afterAll =
      stated.afterAll.get(task) ??
      (concludes(task, task === sorted.at(-1)) ? 'it checks or concludes the work before it' : ownReason);
    // A task that declares its dependencies has said which of the earlier batches it needs.
    const earlierBatches =
      batch === undefined || stated.declared.has(task) ? 0n : unionBefore(batches, batch);
    const cued = [...evidence.keys()].reduce((set, other) => set | precedence.only(other), 0n);
    const near = scopes.add(job, precedence.only(job));
    const parts = assembles(task) ? builders : 0n;
    const candidates = afterAll ? precedence.before(job) : cued | near | alone | earlierBatches | parts;

    for (const other of precedence.unordered(job, candidates)) {
      const isIn = (set: JobSet) => set > 0n && (set & precedence.only(other)) > 0n;
      const reason =
        sharedFile(scopes, job, other) ??
        evidence.get(other) ??
        afterAll ??
        loners.get(other) ??
        (isIn(earlierBatches) ? `${other.id} is in an earlier batch` : undefined) ??
        (isIn(parts) ? 'it wires together the code before it' : undefined);
      if (reason) precedence.order(job, other, reason);
    }
    job.depends_on.reverse();
    if (!afterAll && !job.done && job.verify && job.depends_on.length > 0 && isSpelledOut(task)) {
      // The order that the plan itself gives stays strict. So do shared paths, once lockfiles are known.
      job.only_uses = [...job.depends_on];
      const given = givenOrder(task, stated);
      const strict = [...given.keys()].reduce((set, it) => set | precedence.only(it), alone | earlierBatches);
      for (const other of precedence.overtaken(job, strict)) {
        const reason = given.get(other) ?? loners.get(other) ?? `${other.id} is in an earlier batch`;
        precedence.orderStrictly(job, other, reason);
      }
    }
    if (!writesOnlyDocuments(task)) builders |= precedence.only(job);
    if (ownReason) loners.set(job, ownReason);
    if (ownReason) alone |= precedence.only(job);
    if (batch !== undefined) batches.set(batch, (batches.get(batch) ?? 0n) | precedence.only(job));
  }
  return sorted;
}

/** The jobs that the plan says in words must come before the task, with the reasons. */
const givenOrder = (task: Task, { declared, implied }: StatedOrder) =>
  new Map([
    ...[...(implied.get(task) ?? [])].flatMap(([{ job }, reason]) =>
      reason.startsWith(MENTIONS) ? [] : [[job, reason] as const],
    ),
    ...(declared.get(task) ?? []).map(({ job }) => [job, DECLARED] as const),
  ]);

function whyAlone(task: Task): string | undefined {
  if (task.job.check)
    return task.job.write_allowed.length > 0 ? undefined : `${task.job.id} checks all the work before it`;
  if (task.writes.length === 0 && !task.job.done) return `${task.job.id} names no files, so it runs alone`;
  return isMarkedSerial(task) ? `the plan marks ${task.job.id} as serial` : undefined;
}

function unionBefore(batches: Map<string, JobSet>, batch: string): JobSet {
  let union = 0n;
  for (const [name, jobs] of batches) {
    if (name === batch) break;
    union |= jobs;
  }
  return union;
}

function sharedFile(scopes: ScopeIndex, a: Job, b: Job): string | undefined {
  try {
    const path = scopes.sharedPath(a, b);
    return path === undefined ? undefined : `both write ${path}`;
  } catch (error) {
    if (error instanceof RangeError) return 'their files may overlap';
    throw error;
  }
}
