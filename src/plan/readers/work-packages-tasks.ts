import { addToList } from '../../base/values';
import { parseMarkdown, plain, type Block } from '../markdown/blocks';

/** A task or a section of tasks.md, with all that stands under it. */
interface Entry {
  /** The parts of its id. */
  numbers: number[];
  isSection: boolean;
  start: number;
  end: number;
}

interface TaskClaim {
  id: string;
  title?: string;
  description?: string;
  tasks: string[];
}

const ID = String.raw`t?\d+(?:\.\d+)*[a-z]?\b`;
const SPAN = String.raw`(${ID})(?:\s*(?:[-–—]|\.\.|through|to)\s*(${ID}))?`;
const SPANS = String.raw`${SPAN}(?:(?:\s*(?:[,/&+]|and))+\s*${SPAN})*`;
const LABEL = new RegExp(String.raw`^(?:(?:task|phase)\s+)?(${ID})`);

/** After these words, a task is another package's. */
const ASIDE = String.raw`(?<!\b(?:after|before|see|by|from|in|of|on|until|per|than|except)\s+)`;
const TASKS = new RegExp(String.raw`${ASIDE}\btasks?:?\s+${SPANS}`, 'g');
const PHASES = new RegExp(String.raw`(?:^|\()phases?\s+${SPANS}`, 'g');
const EXCEPTIONS = new RegExp(String.raw`\b(?:except|excluding)\s+(?:tasks?\s+)?${SPANS}`, 'g');

const numbersOf = (id: string) => (id.match(/\d+/g) ?? []).map(Number);

/** Ids can be in one span only if they are of one form: `T3`, `3` and `3.1` are three forms. */
const formOf = (id: string) => `${id.startsWith('t') ? 't' : ''}${numbersOf(id).length}`;

/** `T003` and `T3` are one id, and `1.2a` is not `1.2`. */
const keyOf = (id: string) => `id ${id.replace(/(?<!\d)0+(?=\d)/g, '')}`;

function compare(own: number[], other: number[]): number {
  const at = own.findIndex((part, n) => part !== (other[n] ?? 0));
  return at < 0 ? 0 : (own[at] ?? 0) - (other[at] ?? 0);
}

function closes(block: Block, opener: Block): boolean {
  if (opener.kind === 'heading') return block.kind === 'heading' && block.depth <= opener.depth;
  return block.kind === 'heading' || block.depth < opener.depth + (block.opensItem ? 1 : 0);
}

/** The tasks.md beside a work-packages.yaml. */
export class TaskList {
  private readonly lines: string[];
  /** Entries by their id, by its form and, for sections, by each word of the heading. */
  private readonly index = new Map<string, Entry[]>();

  constructor(text: string) {
    const { lines, blocks } = parseMarkdown(text);
    this.lines = lines;
    let open: [Block, Entry][] = [];
    for (const block of blocks) {
      open = open.filter(([opener]) => !closes(block, opener));
      for (const [, entry] of open) entry.end = block.end;
      if (block.kind !== 'heading' && !block.opensItem) continue;
      const label = plain(block.text).toLowerCase();
      // A numbered detail below a task is not a task.
      const isNamed = block.kind === 'heading' || block.ticked !== undefined || block.depth === 1;
      const id = isNamed ? LABEL.exec(label)?.[1] : undefined;
      const isSection = block.kind === 'heading';
      const entry = { numbers: numbersOf(id ?? ''), isSection, start: block.start, end: block.end };
      const words = isSection ? label.split(/[^\w-]+/).map((word) => `word ${word}`) : [];
      for (const key of [...(id ? [keyOf(id), formOf(id)] : []), ...words]) addToList(this.index, key, entry);
      open.push([block, entry]);
    }
  }

  private named(spans: string): Entry[] {
    return Array.from(spans.matchAll(new RegExp(SPAN, 'g'))).flatMap(([, from = '', to]) => {
      if (to === undefined) return this.index.get(keyOf(from)) ?? [];
      const [first, last] = [numbersOf(from), numbersOf(to)];
      const alike = this.index.get(formOf(from)) ?? [];
      return alike.filter(({ numbers }) => compare(numbers, first) >= 0 && compare(numbers, last) <= 0);
    });
  }

  private mentioned(text: string | undefined, mention: RegExp): Entry[] {
    return (text?.toLowerCase().match(mention) ?? []).flatMap((spans) => this.named(spans));
  }

  private listed(task: string): Entry[] {
    return this.mentioned(task, new RegExp(String.raw`^(?:task\s+)?${SPANS}`, 'g'));
  }

  /** The ids in a package's `tasks` that are not in the list. */
  missing(tasks: string[]): string[] {
    return tasks.filter((task) => this.listed(task).length === 0);
  }

  /** The tasks that a package lists, or else those that it mentions or whose heading names it, as written. */
  textFor({ id, title, description, tasks }: TaskClaim): string {
    const sections = this.index.get(`word ${id.toLowerCase()}`) ?? [];
    const candidates = [
      tasks.flatMap((task) => this.listed(task)),
      [...this.mentioned(description, TASKS), ...this.mentioned(title, TASKS), ...sections],
      [title, description].flatMap((text) => this.mentioned(text, PHASES)).filter((it) => it.isSection),
    ];
    const linesOf = (entries: Entry[]) =>
      new Set(entries.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, n) => start + n)));
    const excepted = linesOf(this.mentioned(description, EXCEPTIONS));
    return [...linesOf(candidates.find((entries) => entries.length > 0) ?? [])]
      .filter((line) => !excepted.has(line))
      .sort((a, b) => a - b)
      .map((line) => this.lines[line])
      .join('\n')
      .trimEnd();
  }
}
