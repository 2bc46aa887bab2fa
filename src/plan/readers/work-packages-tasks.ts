import { parseMarkdown, plain, type Block } from '../markdown/blocks';

/** A task or a section of tasks.md, with all that stands under it. */
interface Entry {
  id?: string;
  isSection: boolean;
  words: string[];
  start: number;
  end: number;
}

export interface TaskClaim {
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

function isWithin(id: string, from: string, to?: string): boolean {
  const [own = [], first = [], last = []] = [id, from, to ?? from].map(numbersOf);
  const against = (other: number[]) => own.map((part, n) => part - (other[n] ?? 0)).find(Boolean) ?? 0;
  if (own.length !== first.length || id.startsWith('t') !== from.startsWith('t')) return false;
  if (to === undefined) return against(first) === 0 && /[a-z]?$/.exec(id)?.[0] === /[a-z]?$/.exec(from)?.[0];
  return against(first) >= 0 && against(last) <= 0;
}

function closes(block: Block, opener: Block): boolean {
  if (opener.kind === 'heading') return block.kind === 'heading' && block.depth <= opener.depth;
  return block.kind === 'heading' || block.depth < opener.depth + (block.opensItem ? 1 : 0);
}

/** The tasks.md beside a work-packages.yaml. */
export class TaskList {
  private readonly lines: string[];
  private readonly entries: Entry[] = [];

  constructor(text: string) {
    const { lines, blocks } = parseMarkdown(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
    this.lines = lines;
    let open: [Block, Entry][] = [];
    for (const block of blocks) {
      open = open.filter(([opener]) => !closes(block, opener));
      for (const [, entry] of open) entry.end = block.end;
      if (block.kind !== 'heading' && !block.opensItem) continue;
      const label = plain(block.text).toLowerCase();
      // A numbered detail below a task is not a task.
      const isNamed = block.kind === 'heading' || block.ticked !== undefined || block.depth === 1;
      const entry = {
        id: isNamed ? LABEL.exec(label)?.[1] : undefined,
        isSection: block.kind === 'heading',
        words: label.split(/[^\w-]+/),
        start: block.start,
        end: block.end,
      };
      this.entries.push(entry);
      open.push([block, entry]);
    }
  }

  private named(spans: string): Entry[] {
    return Array.from(spans.matchAll(new RegExp(SPAN, 'g'))).flatMap(([, from = '', to]) =>
      this.entries.filter(({ id }) => id !== undefined && isWithin(id, from, to)),
    );
  }

  private mentioned(text: string | undefined, mention: RegExp): Entry[] {
    return (text?.toLowerCase().match(mention) ?? []).flatMap((spans) => this.named(spans));
  }

  private listed(task: string): Entry[] {
    return this.mentioned(task, new RegExp(String.raw`^(?:task\s+)?${SPANS}`, 'g'));
  }

  /** Those of a package's `tasks` that are not in the list. */
  missing(tasks: string[]): string[] {
    return tasks.filter((task) => this.listed(task).length === 0);
  }

  /** The tasks that a package lists, or else those that it mentions or whose heading names it, as written. */
  textFor({ id, title, description, tasks }: TaskClaim): string {
    const sections = this.entries.filter(
      (entry) => entry.isSection && entry.words.includes(id.toLowerCase()),
    );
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
