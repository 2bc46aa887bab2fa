/** A job, as far as its order goes. The graph's webview shares this file, so it imports nothing. */
interface Node {
  id: string;
  depends_on: string[];
  done?: boolean;
}

/** These nodes, and all that `next` leads to from them. */
export function reach<T>(starts: Iterable<T>, next: (node: T) => readonly T[] | undefined): Set<T> {
  const reached = new Set(starts);
  for (const node of reached) for (const other of next(node) ?? []) reached.add(other);
  return reached;
}

/** These ids and all that they need. */
export function dependencyClosure(jobs: readonly Node[], ids: readonly string[]): Set<string> {
  const needs = new Map(
    jobs.filter((job) => job.depends_on.length > 0).map((job) => [job.id, job.depends_on]),
  );
  return reach(ids, (id) => needs.get(id));
}

/** For each job, how many jobs the longest chain that starts with it has left to run. */
export function remainingPathLengths(jobs: readonly Node[]): Map<string, number> {
  const lengths = new Map(jobs.map((job) => [job.id, 0]));
  for (const job of sortByDependencies(jobs).reverse()) {
    const length = (lengths.get(job.id) ?? 0) + (job.done ? 0 : 1);
    lengths.set(job.id, length);
    for (const id of job.depends_on) if (length > (lengths.get(id) ?? Infinity)) lengths.set(id, length);
  }
  return lengths;
}

/** Whether one chain of dependencies holds every job that is left to run. */
export const isOneChain = (jobs: readonly Node[]): boolean =>
  [0, ...remainingPathLengths(jobs).values()].includes(jobs.filter((job) => !job.done).length);

/** Dependencies first, and otherwise in the given order. Jobs in or behind a cycle are left out. */
export function sortByDependencies<T extends Node>(jobs: readonly T[]): T[] {
  const entries = jobs.map((job, place) => ({ job, place, waiting: 0 }));
  const dependents = new Map(jobs.map((job) => [job.id, [] as typeof entries]));
  for (const entry of entries) {
    for (const id of entry.job.depends_on) if (dependents.get(id)?.push(entry)) entry.waiting++;
  }
  const ready = entries.filter((entry) => entry.waiting === 0).reverse();
  const sorted: T[] = [];
  for (let next = ready.pop(); next; next = ready.pop()) {
    sorted.push(next.job);
    for (const entry of dependents.get(next.job.id) ?? []) {
      if (--entry.waiting > 0) continue;
      ready.splice(ready.findLastIndex((other) => other.place > entry.place) + 1, 0, entry);
    }
  }
  return sorted;
}

/** The jobs of one cycle, each depending on the next and the last on the first. Empty when there is none. */
export function findCycle<T extends Node>(jobs: readonly T[]): T[] {
  const stuck = new Map(jobs.map((job) => [job.id, job]));
  for (const job of sortByDependencies(jobs)) stuck.delete(job.id);
  const trail = new Set<T>();
  let [job] = stuck.values();
  while (job && !trail.has(job)) {
    trail.add(job);
    job = stuck.get(job.depends_on.find((id) => stuck.has(id)) ?? '');
  }
  return job ? [...trail].slice([...trail].indexOf(job)) : [];
}
