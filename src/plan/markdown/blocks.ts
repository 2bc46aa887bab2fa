import MarkdownIt from 'markdown-it';
import { cleanText } from '../../base/text';
import { widenNestedFences } from './nested-fences';

/** A leaf of the document. Inline markup stays in `text`; bullets, checkboxes and heading marks do not. */
export interface Block {
  kind: 'heading' | 'paragraph' | 'code' | 'row' | 'rule';
  text: string;
  /** Lines from 0, without `end`. */
  start: number;
  end: number;
  /** A heading's level; otherwise the number of lists around the block. */
  depth: number;
  /** It is the first block of a list item. */
  opensItem?: boolean;
  /** Present when it has a checkbox. */
  ticked?: boolean;
  /** Present for fenced code: the language, in lower case. */
  language?: string;
  /** A fence that runs to the end of the file. */
  unclosed?: boolean;
  cells?: string[];
  /** The cells of the first row of its table; absent for that row itself. */
  header?: string[];
}

export interface MarkdownDocument {
  lines: string[];
  blocks: Block[];
}

const parser = new MarkdownIt();
parser.core.ruler.enableOnly(['normalize', 'block']);

let latest: { text: string; document: MarkdownDocument } | undefined;

/** Each reader looks at a file in turn, so the latest result is kept. */
export function parseMarkdown(text: string): MarkdownDocument {
  if (latest?.text !== text) latest = { text, document: parse(cleanText(text)) };
  return latest.document;
}

function parse(text: string): MarkdownDocument {
  const frontMatter = /^---\n\w[\w-]*:[^]*?\n---(?=\n)/;
  const lines = text.replace(frontMatter, (matter) => matter.replace(/[^\n]/g, '')).split('\n');
  const blocks: Block[] = [];
  // Pasted text brings no-break spaces, which would hide a heading or a bullet.
  const tokens = parser.parse(widenNestedFences(lines).join('\n').replaceAll('\u00a0', ' '), {});
  let depth = 0;
  let header: string[] | undefined;
  for (const [at, token] of tokens.entries()) {
    if (/^(bullet|ordered)_list_/.test(token.type)) depth += token.nesting;
    if (token.type === 'table_open') header = undefined;
    if (!token.map) continue;
    const place = { start: token.map[0], end: token.map[1], depth };
    const inline = tokens[at + 1]?.content ?? '';
    if (token.type === 'heading_open') {
      blocks.push({ kind: 'heading', ...place, ...checkbox(inline), depth: Number(token.tag.slice(1)) });
    } else if (token.type === 'paragraph_open') {
      const opensItem = tokens[at - 1]?.type === 'list_item_open';
      blocks.push({ kind: 'paragraph', ...place, ...checkbox(inline), opensItem });
    } else if (token.type === 'fence') {
      const language = /^\w*/.exec(token.info.trim().toLowerCase())?.[0];
      const isClosed = place.end - place.start > 1 && /^[\s>]*(```|~~~)/.test(lines[place.end - 1] ?? '');
      const unclosed = !isClosed && depth === 0;
      blocks.push({ kind: 'code', ...place, text: token.content, language, unclosed });
    } else if (token.type === 'code_block') {
      blocks.push({ kind: 'code', ...place, text: token.content });
    } else if (token.type === 'hr') {
      blocks.push({ kind: 'rule', ...place, text: '' });
    } else if (token.type === 'tr_open') {
      const cells: string[] = [];
      for (let cell = at + 2; tokens[cell]?.type === 'inline'; cell += 3)
        cells.push(tokens[cell]?.content ?? '');
      blocks.push({ kind: 'row', ...place, text: cells.join(' | '), cells, header });
      header ??= cells;
    }
  }
  return { lines, blocks: withoutComments(blocks) };
}

function checkbox(text: string): Pick<Block, 'text' | 'ticked'> {
  // Kiro marks work in progress with "-" or "~", and optional work with a star after the box.
  const [box, mark = ''] = /^\[([ xX~-]?)\](?:\\?\*)?\s+/.exec(text) ?? [];
  return box ? { text: text.slice(box.length), ticked: /x/i.test(mark) } : { text };
}

/** HTML is otherwise read as text, since a stray tag would hide the lines below it. */
function withoutComments(blocks: Block[]): Block[] {
  const lastEnd = blocks.findLastIndex((block) => block.text.includes('-->'));
  let inside = false;
  return blocks.filter(({ kind, text }, at) => {
    if (!inside && !(kind === 'paragraph' && text.startsWith('<!--') && at <= lastEnd)) return true;
    const shown = `${inside ? '<!--' : ''}${text}`.replace(/<!--[^]*?(-->|$)/g, (_, end) => {
      inside = !end && at < lastEnd;
      return '';
    });
    return kind === 'paragraph' && shown.trim() !== '';
  });
}

/** The bullet and checkbox that open an item's source. */
export const LIST_MARK = /^\s*([-*+]|\d+[.)])\s+(\[[ xX~-]?\]\*?\s+)?/;

/** Text without bold, italic and code marks. */
export const plain = (text: string): string => text.replace(/\*+|`|(?<!\w)__?|__?(?!\w)/g, '').trim();

export const codeSpans = (text: string): string[] =>
  Array.from(text.matchAll(/`([^`]+)`/g), ([, span = '']) => span.trim());

/** The Markdown of these blocks. `edits` replaces the source of a block, by its first line. */
export function sourceOf(
  { lines }: MarkdownDocument,
  blocks: readonly Block[],
  edits?: ReadonlyMap<number, string>,
): string {
  const pieces: string[] = [];
  for (const [at, block] of blocks.entries()) {
    const previous = blocks[at - 1];
    const followsHeader = previous?.kind === 'row' && !previous.header;
    if (followsHeader) pieces.push(lines[previous.end] ?? '');
    else if (previous && !lines[block.start - 1]?.replaceAll('>', '').trim()) pieces.push('');
    pieces.push(edits?.get(block.start) ?? lines.slice(block.start, block.end).join('\n'));
  }
  return pieces.join('\n');
}

/** A paragraph cut before each bold label, as in `**Files:** … **Depends on:** …`. */
export const fieldsOf = (text: string): string[] =>
  text.split(/(?<=\s)(?=\*\*\w[^*\n]{0,60}(?::\*\*|\*\*:))/).map((field) => field.trim());

/** The label and value of `**Label:** value`, `**Label**: value` or `Label: value`. */
export function labelled(text: string): { label: string; value: string } | undefined {
  const [whole, label] =
    /^[*_]{0,2}(\p{L}[^:`*\n]{0,60})[*_]{0,2}(?: ?\([^)]{0,60}\))?:[*_]{0,2}(?![/\w])/u.exec(text) ?? [];
  return whole && label ? { label: plain(label), value: text.slice(whole.length).trim() } : undefined;
}

/** The list items, and the rows or code, that directly follow the label in `blocks[at]`. */
export function itemsAfter(blocks: readonly Block[], at: number): Block[] {
  const depth = blocks[at]?.kind === 'paragraph' ? blocks[at].depth : 0;
  const items: Block[] = [];
  for (let next = at + 1, block; (block = blocks[next]); next++) {
    const belongs = block.kind === 'row' || (block.kind !== 'heading' && block.depth > depth);
    if (!belongs) break;
    items.push(block);
  }
  return items;
}

/** What is given for a label such as `**Spec:**`: the rest of its line, or else each item below it. */
export function valuesUnder(label: RegExp, blocks: readonly Block[]): string[] {
  return blocks.flatMap((block, at) =>
    (block.kind === 'paragraph' ? fieldsOf(block.text) : []).flatMap((text) => {
      const field = labelled(text);
      if (!field || !label.test(field.label)) return [];
      return field.value ? [field.value] : itemsAfter(blocks, at).map((item) => item.text);
    }),
  );
}

/** Leaves out each heading that `isDropped`, with all that stands under it. */
export function withoutSections(
  blocks: readonly Block[],
  isDropped: (title: string, at: number) => boolean,
): Block[] {
  let level = Infinity;
  return blocks.filter(({ kind, text, depth }, at) => {
    if (kind === 'heading' && depth <= level) level = isDropped(plain(text), at) ? depth : Infinity;
    return level === Infinity;
  });
}

/** Cuts blocks into groups, before each one that `opens` a group. */
export function splitBefore(blocks: readonly Block[], opens: (block: Block) => boolean | undefined) {
  const groups: Block[][] = [];
  for (const block of blocks) if (opens(block) || !groups.at(-1)?.push(block)) groups.push([block]);
  return groups;
}
