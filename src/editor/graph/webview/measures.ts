import type { ShownJob, Span } from '../protocol';
import type { Shape } from './shape';

export type Interval = Pick<Span, 'start' | 'end'>;

/** Set-up is left out, since jobs in sequence would share one worktree. */
const isWork = ({ kind }: Span) => kind === 'agent' || kind === 'gates';

export const lengthOf = (spans: readonly Interval[]): number =>
  spans.reduce((sum, { start, end }) => sum + end - start, 0);

export const workOf = ({ spans }: ShownJob): number => lengthOf(spans.filter(isWork));

/** The times that at least one of the spans covers, in order. */
export function union(spans: readonly Interval[]): Interval[] {
  const merged: Interval[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** Time in which no job worked counts on neither side. */
export function savingOf(jobs: readonly ShownJob[]): { inSequence: number; taken: number } {
  const work = jobs.flatMap((job) => job.spans.filter(isWork));
  return { inSequence: lengthOf(work), taken: lengthOf(union(work)) };
}

export interface CriticalPath {
  /** In order. */
  ids: string[];
  basis: 'count' | 'estimate' | 'measure';
  /** Milliseconds, or jobs when the basis is a count. */
  length: number;
}

/** The longest chain. A job with work left is taken to need at least the mean time of those that are done. */
export function criticalPath(shape: Shape, jobs: ReadonlyMap<string, ShownJob>): CriticalPath {
  const all = [...jobs.values()];
  const isOpen = all.some((job) => job.open);
  const times = all.flatMap((job) => (job.status === 'done' && workOf(job)) || []);
  const basis = !isOpen ? 'measure' : times.length > 0 ? 'estimate' : 'count';
  const usual = times.reduce((sum, time) => sum + time / times.length, 0);
  const weigh = (job: ShownJob) =>
    basis === 'count' ? Number(job.open) : Math.max(workOf(job), job.open ? usual : 0);

  interface Chain {
    id: string;
    length: number;
    before?: Chain;
  }
  const longer = (best: Chain | undefined, it: Chain | undefined) =>
    (it?.length ?? 0) > (best?.length ?? 0) ? it : best;
  const chains = new Map<string, Chain>();
  const longestOf = (ids: string[]) => ids.map((id) => chains.get(id)).reduce(longer, undefined);
  for (const [id, sources] of shape) {
    const job = jobs.get(id);
    // A job that starts early works beside those that it only uses, and ends no sooner than they do.
    const used = (job && (job.startedEarly ?? job.open) && job.onlyUses) || [];
    const awaited = used.length > 0 ? (job?.needs.filter((it) => !used.includes(it)) ?? []) : sources;
    const before = longestOf(awaited);
    const own = { id, length: (before?.length ?? 0) + (job ? weigh(job) : 0), before };
    chains.set(id, longer(own, longestOf(used)) ?? own);
  }
  const longest = [...chains.values()].reduce(longer, undefined);
  const length = longest?.length ?? 0;
  const ids = [];
  // Among jobs that are all alike and independent, none is critical.
  if (basis !== 'count' || length > 1) for (let at = longest; at; at = at.before) ids.push(at.id);
  return { ids: ids.reverse(), basis, length };
}
