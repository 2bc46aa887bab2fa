import { sortByDependencies } from './graph';
import type { Job } from './manifest';

/** A set of jobs, one bit for each, so that a long chain costs no more to follow than a short one. */
export type JobSet = bigint;

/**
 * Who waits for whom. `walk` visits jobs with their dependencies first; the other methods are for the job
 * being visited and earlier ones, which is why no edge that is added can close a cycle.
 */
export class Precedence {
  private readonly sorted: Job[];
  private readonly places = new Map<string, number>();
  private readonly awaited: JobSet[] = [];
  private done: JobSet = 0n;

  constructor(jobs: readonly Job[]) {
    this.sorted = sortByDependencies(jobs);
  }

  *walk(): Generator<Job> {
    for (const [place, job] of this.sorted.entries()) {
      this.places.set(job.id, place);
      this.awaited[place] = job.depends_on.reduce((set, id) => set | this.through(id), 0n);
      if (job.done) this.done |= this.only(job);
      yield job;
    }
  }

  only(job: Pick<Job, 'id'>): JobSet {
    const place = this.places.get(job.id);
    return place === undefined ? 0n : 1n << BigInt(place);
  }

  /** All the jobs visited before this one. */
  before(job: Job): JobSet {
    return this.only(job) - 1n;
  }

  /** The jobs in `others` that this job does not wait for, latest first. Edges added meanwhile count. */
  *unordered(job: Job, others: JobSet): Generator<Job> {
    const place = this.places.get(job.id) ?? 0;
    let left = others & this.before(job);
    while (left > 0n) {
      const awaited = this.awaited[place] ?? 0n;
      const bits = (left & ~awaited).toString(2);
      let at = bits.indexOf('1');
      for (; at >= 0 && this.awaited[place] === awaited; at = bits.indexOf('1', at + 1)) {
        const other = this.sorted[bits.length - 1 - at];
        if (other) yield other;
      }
      left = at < 0 ? 0n : BigInt.asUintN(bits.length - at, left);
    }
  }

  order(job: Job, earlier: Job, reason: string): void {
    const place = this.places.get(job.id) ?? 0;
    this.awaited[place] = (this.awaited[place] ?? 0n) | this.through(earlier.id);
    addDependency(job, earlier.id, reason);
  }

  /** The jobs that have landed when this one starts, however early that is. */
  landedBeforeStart(job: Job): JobSet {
    const loose = looseNeeds(job);
    return job.depends_on.reduce((set, id) => (loose.includes(id) ? set : set | this.through(id)), this.done);
  }

  /** The jobs in `others` that it needs, and that may land after it starts, latest first. Strict orders added meanwhile count. */
  *overtaken(job: Job, others: JobSet): Generator<Job> {
    let left = others & (this.awaited[this.places.get(job.id) ?? 0] ?? 0n);
    while ((left &= ~this.landedBeforeStart(job)) > 0n) {
      const place = left.toString(2).length - 1;
      const other = this.sorted[place];
      if (other) yield other;
      left = BigInt.asUintN(place, left);
    }
  }

  /** The job does not even start before `earlier` has landed. */
  orderStrictly(job: Job, earlier: Job, reason: string): void {
    this.order(job, earlier, reason);
    for (const key of ['only_uses', 'builds_on'] as const) {
      job[key] = job[key]?.filter((id) => id !== earlier.id);
      if (!job[key]?.length) Reflect.deleteProperty(job, key);
    }
  }

  /** A job that is already done holds nothing back, so no order passes through it to an open job. */
  private through(id: string): JobSet {
    const place = this.places.get(id);
    if (place === undefined) return 0n;
    const awaited = this.awaited[place] ?? 0n;
    return this.only({ id }) | (this.sorted[place]?.done ? awaited & this.done : awaited);
  }
}

export const looseNeeds = ({ depends_on, only_uses = [], builds_on = [] }: Job): string[] =>
  depends_on.filter((id) => only_uses.includes(id) || builds_on.includes(id));

export function addDependency(job: Job, id: string, reason: string): void {
  if (job.depends_on.includes(id)) return;
  job.depends_on.push(id);
  // Plain assignment would lose the id `__proto__`.
  Object.defineProperty(job.reasons, id, {
    value: reason,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}
