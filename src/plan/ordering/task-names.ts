import { addToList } from '../../base/values';

const LABEL = String.raw`[a-z]{0,3}\d+(?:\.\d+)*[a-z]?`;
const LIST = String.raw`${LABEL}(?:\s*(?:[-–+&/,]|\.\.|,? and|to|through)\s*${LABEL})*`;
const NAMED = new RegExp(
  String.raw`\btasks?[\s#-]*(${LIST}|[a-z])\b|\btask-([a-z][\w-]*)|\bgroup (\w+)`,
  'gi',
);
const BARE = new RegExp(
  String.raw`\btask-([a-z][\w-]*)|\b(?:tasks? ([a-z])|(${LIST}))\b|\bgroup (\w+)`,
  'gi',
);

/** Finds the tasks that a piece of a plan refers to. */
export class TaskNames<T extends { label: string }> {
  private readonly places = new Map<string, number[]>();
  private readonly groups = new Map<string, T[]>();

  constructor(private readonly tasks: readonly T[]) {
    for (const [place, { label }] of tasks.entries()) {
      addToList(this.places, label, place);
    }
  }

  defineGroup(name: string, members: T[]): void {
    this.groups.set(name.toLowerCase(), members);
  }

  /** "Task 2", "Tasks 1–3 and 5", "Group A". Where labels repeat, the last one before place `from` is meant. */
  named(text: string, from = Infinity): T[] {
    return Array.from(text.matchAll(NAMED)).flatMap(([, list, slug, group]) =>
      this.resolve(list ?? slug, group, from),
    );
  }

  /** Also "T2", "A1" and "3", for text that can only be a list of tasks. */
  listed(text: string, from = Infinity): T[] {
    return Array.from(text.matchAll(BARE)).flatMap(([, slug, letter, list, group]) =>
      this.resolve(slug ?? letter ?? list, group, from),
    );
  }

  private resolve(list: string | undefined, group: string | undefined, from: number): T[] {
    if (list === undefined) return this.groups.get(group?.toLowerCase() ?? '') ?? [];
    const find = (name = '') => {
      const places = this.places.get(name) ?? this.places.get(name.replace(/^t/, ''));
      return places?.findLast((place) => place < from) ?? places?.[0];
    };
    return list
      .toLowerCase()
      .split(/\s*(?:[+&/,]|\band\b)\s*/)
      .flatMap((item) => {
        const ends = find(item) === undefined ? item.split(/\s*(?:[-–]|\.\.|\bto\b|\bthrough\b)\s*/) : [item];
        const [first, last = first] = [find(ends[0]), find(ends.at(-1))];
        return first === undefined || last === undefined ? [] : this.tasks.slice(first, last + 1);
      });
  }
}
