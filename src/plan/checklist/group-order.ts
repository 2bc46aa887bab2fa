import { reach } from '../graph';
import type { StatedOrder } from '../ordering/stated';
import type { Task } from '../ordering/task';
import { allSteps, type Group } from './groups';
import type { ItemNeeds } from './item-needs';
import type { Dialect, Item, Phase } from './items';

export type GroupTask = Task & { group: Group };

/** The order that phases, stories, parallel marks and stated dependencies give to the jobs. */
export function orderOfGroups(tasks: readonly GroupTask[], needs: ItemNeeds, dialect: Dialect): StatedOrder {
  const order: StatedOrder = { declared: new Map(), implied: new Map(), afterAll: new Map(), unknown: [] };
  const byItem = new Map(
    tasks.flatMap((task) => allSteps(task.group).map(({ item }) => [item, task] as const)),
  );
  /** A task that is open and in no job passes on its own dependencies. */
  const through = (item: Item) => (item.ticked || byItem.has(item) ? [] : needs.declared.get(item));
  const places = new Map(tasks.map((task, place) => [task, place]));
  const ends = new Map<Phase, GroupTask[]>();
  /** What the last shared phase ends with, and the stories since then. */
  let foundation: GroupTask[] = [];
  let stories: GroupTask[] = [];
  let [stage, frontier]: [GroupTask[], GroupTask[]] = [[], []];

  for (const [place, task] of tasks.entries()) {
    const { group } = task;
    const { phase } = group;
    const previous = tasks[place - 1]?.group;
    if (previous?.phase !== phase) frontier = phase.story ? foundation : [...foundation, ...stories];
    const isBeside =
      previous?.phase === phase &&
      previous.parallel &&
      group.parallel &&
      previous.steps[0].item.section === group.steps[0].item.section;
    if (!isBeside) [stage, frontier] = [frontier, []];

    const items = allSteps(group).map(({ item }) => item);
    const implied = new Map<Task, string>();
    const declared = new Set<Task>();
    for (const item of items) {
      for (const needed of reach(needs.declared.get(item) ?? [], through)) {
        const other = byItem.get(needed);
        // A failing test has moved down to its code, and what waited for it need not follow.
        const hasMoved = other && needed.line < item.line && (places.get(other) ?? 0) > place;
        if (other && other !== task && !hasMoved) declared.add(other);
      }
      for (const [needed, reason] of needs.implied.get(item) ?? []) {
        const other = byItem.get(needed);
        if (other && other !== task) implied.set(other, reason);
      }
      if (needs.afterAll.has(item))
        order.afterAll.set(task, 'the plan says it depends on all the work before it');
    }
    for (const [other, reason] of needs.phases.get(phase) ?? []) {
      if (other !== phase) for (const end of ends.get(other) ?? []) implied.set(end, reason);
    }

    const isComplete =
      dialect.listsAllDependencies &&
      group.steps.some(({ item }) => needs.declared.has(item)) &&
      group.steps.every(({ item, kind }) => needs.declared.has(item) || kind === 'verifies');
    if (isComplete) frontier = [...new Set([...stage, ...frontier])].filter((other) => !declared.has(other));
    else for (const other of stage) if (!implied.has(other)) implied.set(other, whyAfter(group, other));
    frontier.push(task);
    order.implied.set(task, implied);
    if (declared.size > 0) order.declared.set(task, [...declared]);

    if (tasks[place + 1]?.group.phase === phase) continue;
    ends.set(phase, frontier);
    if (phase.story) stories.push(...frontier);
    else [foundation, stories] = [frontier, []];
  }
  return order;
}

function whyAfter({ phase }: Group, { group, job }: GroupTask): string {
  if (group.phase === phase)
    return `the plan lists it after ${job.id}, and does not mark the two as parallel`;
  return `${job.id} is in an earlier phase${group.phase.title && ` (${group.phase.title})`}`;
}
