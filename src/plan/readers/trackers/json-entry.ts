import { getNodeValue, parseTree, type Node } from 'jsonc-parser';
import { LineCounter } from 'yaml';
import type { Fix } from '../../../base/errors';
import { firstJsonError } from '../../../base/json';
import { refusal, type Mention } from '../reader';

interface JsonFile {
  name: string;
  lines: LineCounter;
  /** Where the parsed text starts in the file. */
  start: number;
}

const spelling = (key: unknown) =>
  String(key)
    .toLowerCase()
    .replace(/[_\s-]/g, '');

/** A JSON value that knows its place in the file. Keys match in any letter case, with or without underscores. */
export class Entry {
  constructor(
    private readonly node: Node,
    private readonly file: JsonFile,
  ) {}

  get line(): number {
    return this.file.lines.linePos(this.file.start + this.node.offset).line;
  }

  get fields(): [string, Entry][] {
    const properties = this.node.type === 'object' ? (this.node.children ?? []) : [];
    return properties.flatMap(({ children: [key, value] = [] }): [string, Entry][] =>
      value ? [[String(key?.value), new Entry(value, this.file)]] : [],
    );
  }

  /** Of a key that is repeated, the last counts, as for the tool itself. */
  get(key: string): Entry | undefined {
    return this.fields.findLast(([name]) => spelling(name) === spelling(key))?.[1];
  }

  /** A single value may stand without its list. */
  list(key: string): Entry[] {
    const node = this.get(key)?.node;
    const nodes = node?.type === 'array' ? (node.children ?? []) : node ? [node] : [];
    return nodes.filter(({ type }) => type !== 'null').map((it) => new Entry(it, this.file));
  }

  /** Throws at an item of the list that is not an object. */
  objects(key: string): Entry[] {
    const entries = this.list(key);
    const odd = entries.find(({ node }) => node.type !== 'object');
    if (odd) throw refusal(this.file.name, odd.line, `Each item of "${key}" must be an object, in braces.`);
    return entries;
  }

  get value(): string {
    const value: unknown = getNodeValue(this.node) ?? '';
    return typeof value === 'string' ? value.replace(/\r\n?/g, '\n').trim() : JSON.stringify(value);
  }

  texts(key: string): string[] {
    return this.list(key).flatMap(({ value }) => value || []);
  }

  text(key: string): string {
    return this.texts(key).join('\n');
  }

  required(key: string): string {
    const text = this.text(key);
    if (!text) throw refusal(this.file.name, this.line, `This entry has no "${key}". Add one.`);
    return text;
  }

  /** Where the first item that `isMeant` stands in a list of this object, and how to remove all that are. */
  mention(key: string, isMeant: (item: Entry) => boolean): Mention | undefined {
    const list = this.get(key)?.node;
    const items = this.list(key);
    const first = items.find(isMeant);
    if (!list || !first) return undefined;
    const cut = (start: number, end: number, text = '') => ({
      start: this.file.start + start,
      end: this.file.start + end,
      text,
    });
    const endOf = (node: Node) => node.offset + node.length;
    const firstKept = items.findIndex((it) => !isMeant(it));
    if (firstKept < 0) return { line: first.line, removal: [cut(list.offset, endOf(list), '[]')] };
    // Each item takes one comma with it.
    const removal = items.flatMap((item, at) => {
      const [before = item, after = item] = [items[at - 1], items[at + 1]];
      if (!isMeant(item)) return [];
      return at < firstKept
        ? cut(item.node.offset, after.node.offset)
        : cut(endOf(before.node), endOf(item.node));
    });
    return { line: first.line, removal };
  }

  /** The edit that gives this object's key a value. */
  set(key: string, value: string | boolean): Fix['edits'][number] {
    const old = this.get(key)?.node;
    const start = this.file.start + (old ? old.offset : this.node.offset + 1);
    const text = JSON.stringify(value);
    return { start, end: start + (old?.length ?? 0), text: old ? text : `"${key}": ${text},` };
  }
}

function linesOf(text: string): LineCounter {
  const lines = new LineCounter();
  for (const { index } of text.matchAll(/(?<![^\n])/g)) lines.addNewLine(index);
  return lines;
}

function parse(text: string, file: JsonFile, advice: string): Entry {
  const error = firstJsonError(text, true);
  const node = error ? undefined : parseTree(text, [], { allowTrailingComma: true });
  if (node) return new Entry(node, file);
  const { line } = file.lines.linePos(file.start + (error?.offset ?? 0));
  throw refusal(file.name, line, `This is not valid JSON. ${advice}.`);
}

export const readJson = (text: string, name: string): Entry =>
  parse(text, { name, lines: linesOf(text), start: 0 }, 'Check the commas, quotes and brackets here');

export function readJsonLines(text: string, name: string): Entry[] {
  const lines = linesOf(text);
  return Array.from(text.matchAll(/\S[^\n]*/g), (line) =>
    parse(line[0], { name, lines, start: line.index }, 'Each line must be one whole object'),
  );
}

/** Whether a JSON object has this key at some depth. It may be broken, and still deserves its own format's error. */
export const hasJsonKey = (text: string, key: string): boolean =>
  /^\s*(\/\/.*\n\s*)*\{/.test(text) && new RegExp(`"${key}"\\s*:`, 'i').test(text);
