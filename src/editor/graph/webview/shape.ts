import { sortByDependencies } from '../../../plan/graph';
import type { ShownJob } from '../protocol';

/** For each job, those that an arrow comes from. A job is listed after them. */
export type Shape = Map<string, string[]>;

/** The arrows worth drawing: none that others imply, and none that a faulty plan points nowhere or in a circle. */
export function shapeOf(jobs: readonly Pick<ShownJob, 'id' | 'needs' | 'parent'>[]): Shape {
  const children = new Map(jobs.map((job) => [job.id, [] as string[]]));
  for (const { id, parent } of jobs) if (parent !== undefined) children.get(parent)?.push(id);
  // A child starts after its parent, and the parent lands only after its children.
  const family = (id: string): string[] => [id, ...(children.get(id) ?? []).flatMap(family)];
  const nodes = jobs.map(({ id, needs, parent }) => ({
    id,
    depends_on: [
      ...needs.filter((it) => it !== parent).flatMap(family),
      ...(parent === undefined ? [] : [parent]),
    ],
  }));
  const shape: Shape = new Map();
  const reach = new Map<string, { place: number; ancestors: bigint }>();
  for (const { id, depends_on } of new Set([...sortByDependencies(nodes), ...nodes])) {
    const earlier = depends_on.flatMap((from) => {
      const found = reach.get(from);
      return found ? { from, ...found } : [];
    });
    const kept: string[] = [];
    let ancestors = 0n;
    // Only a later job can imply an earlier one.
    for (const it of earlier.sort((a, b) => b.place - a.place)) {
      const bit = 1n << BigInt(it.place);
      if (ancestors & bit) continue;
      ancestors |= it.ancestors | bit;
      kept.push(it.from);
    }
    reach.set(id, { place: reach.size, ancestors });
    shape.set(id, kept.reverse());
  }
  return shape;
}
