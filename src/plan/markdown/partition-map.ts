import type { TrackedFiles } from '../tracked-files';
import { itemsAfter, plain, type Block } from './blocks';
import { pathsOfEntry, type NamedPath } from './file-list';

/** What a table of tasks says about one of them. */
export interface MapEntry {
  /** In lower case, without "Task". */
  label: string;
  block: Block;
  paths: NamedPath[];
  /** The words beside the task, such as "serial" or "Parallel after T1". */
  notes: string;
  /** The value of a "Depends on" column. */
  needs?: string;
  batch?: string;
  /** The row is in a Partition Map, which can define a task that has no heading. */
  defines: boolean;
}

export const PARTITION_HEADING = /\bpartition( map)?\b/i;

const column = (header: string[], name: RegExp) => header.findIndex((cell) => name.test(plain(cell)));

function labelsOf(cell: string): string[] {
  const text = plain(cell)
    .toLowerCase()
    .replace(/^tasks?[ -]?|^t(?=\d)/, '');
  const list = /^\d+(?:, ?\d+)+$/.exec(text)?.[0] ?? /^[a-z\d]+(?:[.-][a-z\d]+)*/.exec(text)?.[0];
  return list?.split(/, ?/) ?? [];
}

function readRow(block: Block, defines: boolean, tracked: TrackedFiles): MapEntry[] {
  const { cells = [], header = [], start } = block;
  const task = cells[column(header, /^(tasks?|jobs?|owner)\b/i)];
  const files = column(header, /^(?!.*\bread)(.*\b(files?|owns|paths?)\b|write)/i);
  const needs = cells[column(header, /^(depends|dependencies|needs|requires|after|blocked by)/i)];
  if (task === undefined || (files < 0 && needs === undefined)) return [];
  const isRead = cells.some((cell) => /^(read(-only)?|reference)$/i.test(plain(cell)));
  const paths = pathsOfEntry(cells[files] ?? '', start + 1, isRead ? 'read' : 'write', tracked);
  const notes = plain(cells.filter((_, at) => at !== files).join(' | '));
  const batch = cells[column(header, /^(batch|wave)$/i)];
  return labelsOf(task).map((label) => ({
    label,
    block,
    paths,
    notes,
    needs,
    batch: batch && plain(batch),
    defines,
  }));
}

/** "**Serial pre-phase — Task 0**:" with the paths after it. */
function readParagraph(blocks: readonly Block[], at: number, tracked: TrackedFiles): MapEntry[] {
  const block = blocks[at];
  const [lead, label] = /^[^:`]{0,60}\btask (\w{0,3}\d\w?)\b[^:`]{0,120}:\**/i.exec(block?.text ?? '') ?? [];
  if (!block || !lead || !label) return [];
  const rest = block.text.slice(lead.length).trim();
  const items = itemsAfter(blocks, at).filter(({ kind }) => kind === 'paragraph');
  const sources = rest ? [{ ...block, text: rest }] : items.length > 0 ? items : blocks.slice(at + 1, at + 2);
  const paths = sources.flatMap(({ text, start, kind }) =>
    kind === 'paragraph' ? pathsOfEntry(text, start + 1, 'write', tracked) : [],
  );
  return [{ label: label.toLowerCase(), block, paths, notes: plain(lead), defines: false }];
}

/** Reads the tables that give tasks their files or dependencies. */
export function readPartitionMap(blocks: readonly Block[], tracked: TrackedFiles): MapEntry[] {
  let level = Infinity;
  return blocks.flatMap((block, at) => {
    if (block.kind === 'heading' && (block.depth <= level || /^\W*task \w{0,3}\d/i.test(block.text))) {
      level =
        PARTITION_HEADING.test(block.text) && !/^\W*task \w{0,3}\d/i.test(block.text) && at > 0
          ? block.depth
          : Infinity;
    }
    if (block.header) return readRow(block, level < Infinity, tracked);
    return block.kind === 'paragraph' && level < Infinity ? readParagraph(blocks, at, tracked) : [];
  });
}
