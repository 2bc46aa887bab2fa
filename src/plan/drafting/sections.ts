import { oneLine } from '../../base/text';
import { FIELD, TASK_HEADING, topBlocks, type TopBlock } from './layout';

/** One line of a field or list. `line` counts from 1. */
export interface Entry {
  text: string;
  line: number;
}

export interface Section {
  /** By label, in lower case. */
  fields: Map<string, Entry[]>;
  /** The lines that belong to no field. */
  text: string[];
}

export interface TaskSection extends Section {
  label: string;
  title: string;
  done: boolean;
  line: number;
}

const LIST_HEADING = /^ *#+\s+(acceptance criteria|global constraints)\W*$/i;

/** The items of a list, or of a paragraph the one. A line that opens no item goes on with the one before. */
function entriesOf(lines: string[], { start, end }: TopBlock): Entry[] {
  const entries: Entry[] = [];
  for (const [at, source] of lines.slice(start, end).entries()) {
    const item = /^\s*(?:[-*+]|\d+[.)])\s+(.*)/s.exec(source)?.[1];
    const last = entries.at(-1);
    if (item !== undefined || !last) entries.push({ text: (item ?? source).trim(), line: start + at + 1 });
    else last.text = `${last.text} ${source.trim()}`.trim();
  }
  return entries;
}

/**
 * Cuts an exact plan into its title, its tasks and the rest. `unclosed` is a line whose block hides a task,
 * and `orphans` are the lines of file lists that have no task heading of their own.
 */
export function splitSections(text: string) {
  const lines = text.split('\n');
  const blocks = topBlocks(text);
  const head: Section = { fields: new Map(), text: [] };
  const tasks: TaskSection[] = [];
  const orphans: number[] = [];
  let title: string | undefined;
  let section = head;
  let level = 0;
  /** Takes what stands under a heading such as "Acceptance criteria". */
  let listed: Entry[] | undefined;
  /** A field with nothing on its line, which takes the list below it. */
  let awaiting: Entry[] | undefined;
  const fieldNamed = (label: string) => {
    const key = oneLine(label).toLowerCase();
    const entries = section.fields.get(key) ?? [];
    section.fields.set(key, entries);
    return entries;
  };

  for (const [at, block] of blocks.entries()) {
    const { kind, start } = block;
    const first = lines[start] ?? '';
    let source = lines.slice(start, blocks[at + 1]?.start);
    const taker = listed ?? (kind === 'list' ? awaiting : undefined);
    awaiting = undefined;
    if (kind === 'heading') {
      const [, box = '', label, name = ''] = TASK_HEADING.exec(first) ?? [];
      if (label || block.level <= level) section = head;
      const list = section === head ? LIST_HEADING.exec(first)?.[1] : undefined;
      listed = list ? fieldNamed(list) : undefined;
      if (label) {
        const task = {
          label: label.toLowerCase(),
          title: name.trim(),
          done: /x/i.test(box),
          line: start + 1,
        };
        tasks.push({ ...task, ...(section = { fields: new Map(), text: [] }) });
        level = block.level;
      } else if (title === undefined && /^ *# /.test(first)) title = first.trim().slice(1).trim();
      else if (!list && (section !== head || !/^ *#+\s+tasks\s*$/i.test(first))) section.text.push(...source);
      continue;
    }
    if (kind === 'html' && /^\s*<!--/.test(first)) continue;
    if (taker) {
      taker.push(...entriesOf(lines, block));
      continue;
    }
    if (kind === 'paragraph') {
      source = source.filter((line, n) => {
        const [, label, value = ''] = FIELD.exec(line) ?? [];
        if (/files/i.test(label ?? '') && (section === head || section.fields.has('files')))
          orphans.push(start + n + 1);
        if (!label || (section === head) !== /closes/i.test(label)) return true;
        const entries = fieldNamed(label);
        if (value.trim()) entries.push({ text: value.trim(), line: start + n + 1 });
        awaiting = value.trim() ? undefined : entries;
        return false;
      });
    }
    if (source.some((line) => line.trim())) section.text.push(...source);
  }

  const last = blocks.at(-1);
  const rest = last && /fence|html/.test(last.kind) ? lines.slice(last.start + 1, last.end) : [];
  const isClosed = /^ *(```+|~~~+)\s*$|-->/.test(rest.findLast((line) => line.trim()) ?? '');
  const unclosed =
    last && !isClosed && rest.some((line) => TASK_HEADING.test(line)) ? last.start + 1 : undefined;
  return { title, head, tasks, unclosed, orphans };
}
