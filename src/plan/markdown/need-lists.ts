import type { Fix } from '../../base/errors';
import { APART, DEPENDS_LABEL } from '../ordering/stated';
import type { Mention } from '../readers/reader';
import { plain, type Block } from './blocks';

type Edit = Fix['edits'][number];
type Lines = Pick<Block, 'start' | 'end'>;

/** The offsets of a list such as "Task 1, Task 3 (the parser)". */
export interface NeedList {
  start: number;
  end: number;
  /** What to do once it names nothing. By default it becomes "none". */
  emptied?: Edit;
}

/** How a format names its tasks. */
interface Naming<T> {
  namedIn(text: string): T[];
  spell(task: T): string;
}

const FIELD = new RegExp(
  String.raw`(?:^[ \t>]*(?:[-*+] +)?|(?<=\s)(?=\*\*))[*_]{0,2}${DEPENDS_LABEL.source.slice(1, -1)}[*_]{0,2}(?: ?\([^)\n]*\))?:[*_]{0,2}[ \t]*`,
  'gim',
);
const INLINE =
  /(?:[,;]? {1,3}| ?[—–-] )?(\()?\b(?:depends on|depends:|blocked by|requires|after) (?=(?:tasks? )?t?\d)/gi;
const LIST_END = new RegExp(
  String.raw`\.(?:\s|$)|[;—)|\]]|\b(?:blocks|before)\b|\*\*\w[^*\n]*(?::\*\*|\*\*:)|${APART.source}|(?<!,|\band)\n`,
  'i',
);
/** It counts only before another name, so that a name keeps the words that explain it. */
const SEPARATOR =
  /(\s*(?:,\s*(?:and\s+)?|\band\s+|[+&/]\s*))(?=[*_`]*(?:tasks?\b|group\b|phase|[a-z]{0,3}-?\d))/gi;
const ITEM = /^([ \t>]*)(?:[-*+]|\d+[.)]) +/;
const MAX_LIST_LENGTH = 2000;

/** Keeps every offset. */
const maskAsides = (text: string) => text.replace(/\([^()]*\)/g, (aside) => '§'.repeat(aside.length));

/** Finds where a Markdown plan writes a dependency, to point at it or take it out. The readers decide what is one. */
export class NeedLists {
  private readonly starts = [0];

  constructor(private readonly text: string) {
    for (const { index } of text.matchAll(/\n/g)) this.starts.push(index + 1);
  }

  /** The values of "Depends on:" fields in these lines, or the items below an empty one. */
  inFields(blocks: readonly (Lines & { kind?: Block['kind'] })[]): NeedList[] {
    return this.matches(
      blocks.filter(({ kind }) => kind !== 'code'),
      FIELD,
    ).flatMap(({ end }) => (this.text[end] === '\n' ? this.itemsBelow(end) : this.listAt(end)));
  }

  /** For a reader that knows the lines, from 0, of a field's value or of its items. */
  inEntries(lines: readonly number[]): NeedList[] {
    return lines.map((line) => {
      const [field] = this.inFields([{ start: line, end: line + 1 }]);
      const start = this.offsetOf(line);
      return field ?? this.listAt(start + (ITEM.exec(this.text.slice(start, start + 80))?.[0].length ?? 0));
    });
  }

  /** "(depends on T012)" in the sentence of a task. */
  inSentences(blocks: readonly Lines[]): NeedList[] {
    return this.matches(blocks, INLINE).map(({ start, end, match }) => {
      const list = this.listAt(end);
      const isClosed = this.text[list.end] === ')';
      const emptied = !match[1]
        ? { start, end: list.end, text: '' }
        : isClosed && { start, end: list.end + 1, text: '' };
      return { ...list, emptied: emptied || undefined };
    });
  }

  /** The cell of a table's row that has this text. */
  inCell({ start, cells = [] }: Block, cell: string): NeedList {
    let offset = this.offsetOf(start);
    for (const earlier of cells.slice(0, cells.lastIndexOf(cell)))
      offset = Math.max(offset, this.text.indexOf(earlier, offset) + earlier.length);
    return this.listAt(Math.max(offset, this.text.indexOf(cell, offset)));
  }

  /** "T3 ← [T1, T2]", for the subjects that `isSubject`. */
  inDiagrams(blocks: readonly Lines[], isSubject: (name: string) => boolean): NeedList[] {
    return this.matches(blocks, /\b(\w+) ?← ?\[/g).flatMap(({ end, match }) => {
      const list = this.listAt(end);
      return isSubject(match[1] ?? '') ? { ...list, emptied: { ...list, text: '' } } : [];
    });
  }

  /** The first line on which the lists name a task that `isMeant`, and the edits after which none does. */
  mention<T>(
    lists: readonly NeedList[],
    naming: Naming<T>,
    isMeant: (task: T) => boolean,
  ): Mention | undefined {
    const found = lists.flatMap((list) => {
      const parts = this.partsOf(list).map((part) => ({
        ...part,
        named: naming.namedIn(plain(maskAsides(part.text))),
      }));
      const first = parts.find(({ named }) => named.some(isMeant));
      if (!first) return [];
      const kept = parts.flatMap(({ separator, text, named }) => {
        // What is left of a range is spelled out.
        const others = named.filter((it) => !isMeant(it));
        const rest = others.length === named.length ? text : others.map((it) => naming.spell(it)).join(', ');
        return rest ? [separator, rest] : [];
      });
      const rest = kept.slice(1).join('');
      const lead = /^\d/.test(rest) ? (/^tasks? /i.exec(parts[0]?.text ?? '')?.[0] ?? '') : '';
      const { start, end, emptied = { start, end, text: 'none' } } = list;
      return { line: this.lineAt(first.start), edit: rest ? { start, end, text: lead + rest } : emptied };
    });
    found.sort((a, b) => a.edit.start - b.edit.start);
    // One list can be found both as a field and in a sentence.
    const removal = found
      .map(({ edit }) => edit)
      .filter((edit, at, all) => edit.start >= (all[at - 1]?.end ?? 0));
    return found[0] && { line: found[0].line, removal };
  }

  /** For a name that no task has. */
  lineOfName(lists: readonly NeedList[], name: string): number | undefined {
    const part = lists.flatMap((list) => this.partsOf(list)).find(({ text }) => plain(text).includes(name));
    return part && this.lineAt(part.start);
  }

  private offsetOf(line: number): number {
    return this.starts[line] ?? this.text.length;
  }

  /** From 1. */
  private lineAt(offset: number): number {
    let [low, high] = [0, this.starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.offsetOf(middle) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private matches(blocks: readonly Lines[], pattern: RegExp) {
    return blocks.flatMap((block) => {
      const offset = this.offsetOf(block.start);
      return Array.from(this.text.slice(offset, this.offsetOf(block.end)).matchAll(pattern), (match) => {
        const start = offset + match.index;
        return { start, end: start + match[0].length, match };
      });
    });
  }

  private listAt(start: number): NeedList {
    const ahead = maskAsides(this.text.slice(start, start + MAX_LIST_LENGTH));
    const value = ahead.slice(0, LIST_END.exec(ahead)?.index).replace(/[\s,]+$/, '');
    // Emphasis around the whole list stays.
    const [, before = '', inner = value] = /^([*_]*)([^*_]+)[*_]*$/.exec(value) ?? [];
    return { start: start + before.length, end: start + before.length + inner.length };
  }

  private itemsBelow(lineEnd: number): NeedList[] {
    const source = (line: number) => this.text.slice(this.offsetOf(line), this.offsetOf(line + 1));
    const next = this.lineAt(lineEnd);
    const depth = ITEM.exec(source(next - 1))?.[1]?.length ?? -1;
    const items: NeedList[] = [];
    for (let line = next; line < this.starts.length; line++) {
      const [mark, indent = ''] = ITEM.exec(source(line)) ?? [];
      if (mark && indent.length > depth) {
        const start = this.offsetOf(line);
        const emptied = { start, end: this.offsetOf(line + 1), text: '' };
        items.push({ ...this.listAt(start + mark.length), emptied });
      } else if (mark ?? /^ ?\S/.test(source(line))) break;
    }
    // With no item left, the label would take over whatever list comes next.
    return items.length === 1 ? items.map(({ start, end }) => ({ start, end })) : items;
  }

  private partsOf({ start, end }: NeedList) {
    const source = this.text.slice(start, end);
    const cuts = Array.from(maskAsides(source).matchAll(SEPARATOR), ({ index, 0: separator }) => ({
      index,
      separator,
    }));
    return [{ index: 0, separator: '' }, ...cuts].map(({ index, separator }, at) => ({
      separator,
      start: start + index + separator.length,
      text: source.slice(index + separator.length, cuts[at]?.index),
    }));
  }
}
