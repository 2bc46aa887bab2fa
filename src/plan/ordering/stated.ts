import { clip, oneLine } from '../../base/text';
import { plain, valuesUnder, type Block } from '../markdown/blocks';
import type { Task } from './task';
import { TaskNames } from './task-names';

/** The order that a plan gives in words. */
export interface StatedOrder {
  /** What a task declares under "Depends on", which may be a later task. */
  declared: Map<Task, Task[]>;
  /** From looser wording, with the reason. It counts only where it points to an earlier task. */
  implied: Map<Task, Map<Task, string>>;
  /** Tasks that wait for all before them, with the reason. */
  afterAll: Map<Task, string>;
  /** Declared dependencies on tasks that the plan does not have. */
  unknown: [Task, string][];
}

export const DEPENDS_LABEL =
  /^(depends( on)?|dependenc(y|ies)|requires|needs|blocked by|prerequisites?|after)$/i;
export const WAITS = /\b(?:depends?[ _]on|after|requires?|needs?|blocked by|waits? for)\b|←/i;
export const PRECEDES = /\b(?:before|blocks|unblocks)\b|→|=>|-+>|─+>?/i;
export const EVERYTHING = /^\W*(all|every(thing)?)\b(?! of)/i;
export const APART =
  /\b(independent(ly)? (of|from)|(parallel|concurrently) (with|to)|alongside|(not|n't|no) (depend\w*|need|require))\b.*/i;
const IN_SEQUENCE =
  /\b(execute|run|do|complete|implement) (the |all |these )?tasks (strictly )?(in order|in sequence|sequentially)|\btasks (are|must be|must run) (\w+ )?(sequential|in order)/i;

/** Starts the reason of a task that only speaks of another, where the rest say that it comes later. */
export const MENTIONS = 'its text refers to';

const withoutAsides = (text: string) => text.replace(/\([^()]*\)/g, ' ');
export const saying = (text: string) => `the plan says "${clip(oneLine(text), 100)}"`;

/** Notes that each of `waiting` needs each of `needed`. The first reason for an edge stays. */
export function link<T>(
  edges: Map<T, Map<T, string>>,
  waiting: readonly T[],
  needed: readonly T[],
  reason: string,
) {
  for (const one of needed.length > 0 ? waiting : []) {
    const own = edges.get(one) ?? new Map<T, string>();
    for (const other of needed) if (other !== one && !own.has(other)) own.set(other, reason);
    edges.set(one, own);
  }
}

export function readStatedOrder(tasks: readonly Task[], background: readonly Block[]): StatedOrder {
  const names = new TaskNames(tasks);
  const order: StatedOrder = { declared: new Map(), implied: new Map(), afterAll: new Map(), unknown: [] };
  const imply = (waiting: readonly Task[], needed: readonly Task[], reason: string) =>
    link(order.implied, waiting, needed, reason);
  const declare = (task: Task, needed: Task[]) => {
    const all = new Set([...(order.declared.get(task) ?? []), ...needed]);
    all.delete(task);
    order.declared.set(task, [...all]);
  };

  for (const [place, task] of tasks.entries()) {
    for (const value of dependencyFields(task)) {
      const [sentence = ''] = withoutAsides(plain(value))
        .replace(APART, '')
        .split(/\.\s|[;—]|\b(?:blocks|before)\b/i);
      const isList = /^\W*(tasks?\b|[a-z]{0,3}\d+[a-z]?\b(?!\.\d+\.))/i.test(sentence);
      const needed = isList ? names.listed(sentence, place) : names.named(sentence, place);
      if (EVERYTHING.test(sentence) && needed.length === 0)
        order.afterAll.set(task, saying(`Depends on: ${sentence}`));
      for (const name of sentence.match(/\btask [a-z]{0,3}\d+(\.\d+)*[a-z]?\b/gi) ?? []) {
        if (names.named(name).length === 0) order.unknown.push([task, name]);
      }
      declare(task, /^\W*(none|nothing)/i.test(sentence) ? [] : needed);
    }
    const prose = [
      task.job.title,
      ...task.blocks.filter(({ kind }) => kind !== 'code').map(({ text }) => text),
    ];
    for (const sentence of prose.flatMap((text) => text.split(/\.\s|\n/))) {
      for (const other of names.named(sentence.replace(APART, ''), place))
        imply([task], [other], `${MENTIONS} ${other.job.id}`);
      if (/\b(previous|preceding) task\b/i.test(sentence))
        imply([task], tasks.slice(Math.max(0, place - 1), place), `${MENTIONS} the previous task`);
      if (/\bthis task is a gate\b/i.test(sentence))
        imply(tasks.slice(place + 1), [task], `${task.job.id} is a gate`);
    }
    for (const note of task.notes.split(' | ')) {
      const needed =
        WAITS.test(note) && !/\bother tasks?\b/.test(note) ? note.split(WAITS).slice(1).join(' ') : '';
      imply([task], names.listed(withoutAsides(needed), place), saying(note));
      if (/^last\b/i.test(note)) order.afterAll.set(task, 'the plan puts it last');
    }
  }

  for (const line of background.flatMap(statementsOf)) {
    if (IN_SEQUENCE.test(line) && !/\b(not|n't)\b/.test(line))
      for (const task of tasks) order.afterAll.set(task, saying(line));
    const [, group, members] = /^group (\w+)[^:]*:(.*)/i.exec(line) ?? [];
    if (group && members) names.defineGroup(group, names.named(members.split(WAITS)[0] ?? ''));

    const [, subject, list] = /(\w+) ?← ?\[([^\]]*)\]/.exec(line) ?? [];
    for (const task of names.listed(subject ?? '')) declare(task, names.listed(list ?? ''));
    const [before = '', ...after] = (members ?? line).replace(APART, '').split(WAITS);
    const waiting = names.named(before.split(PRECEDES).at(-1) ?? '');
    const needed = after.join(' ').split(PRECEDES)[0] ?? '';
    imply(waiting, names.named(needed), saying(line));
    if (EVERYTHING.test(needed) && names.named(needed).length === 0)
      for (const task of waiting) order.afterAll.set(task, saying(line));

    const find = (text: string) => (/^\W*t\d/i.test(text) ? names.listed(text) : names.named(text));
    const chain = withoutAsides(line).split(PRECEDES).map(find);
    for (const [at, stage] of chain.entries()) imply(stage, chain[at - 1] ?? [], saying(line));
  }
  return order;
}

function dependencyFields({ blocks, needs }: Task): string[] {
  const fields = valuesUnder(DEPENDS_LABEL, blocks);
  return needs === undefined ? fields : [needs, ...fields];
}

/** Sentences, and the lines of a diagram. */
function statementsOf({ kind, text }: Block): string[] {
  if (kind === 'row' || !/task|group|t\d|←/i.test(text)) return [];
  return (kind === 'code' ? text.split(/\n| · /) : plain(text).split(/[.;]\s|\n(?=task|group)/i)).map(
    (line) => line.slice(0, 1000),
  );
}
