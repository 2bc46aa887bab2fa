import MarkdownIt from 'markdown-it';

/* What the writer and the reader of an exact plan agree on. */

export const EXACT_MARK =
  '<!-- shardyard: exact. A task may write its Files, waits for its Depends on, and must pass its Checks. Nothing is inferred from other text. -->';

export const TASK_HEADING = /^ *#+\s+(\[[ x]\]\s+)?\**Task\s+(\d+(?:\.\d+)*[a-z]?)\b\**\s*[:.)—–-]?\s*(.*)/is;
export const FIELD = /^ *\**(files|depends\son|checks|closes)\**:(?:\*\*)?(.*)/is;

/** A block that stands in no list or quotation. Lines count from 0, without `end`. */
export interface TopBlock {
  kind: 'heading' | 'paragraph' | 'list' | 'quote' | 'html' | 'fence' | 'other';
  start: number;
  end: number;
  /** Of a heading. */
  level: number;
}

const KINDS: Record<string, TopBlock['kind']> = {
  heading_open: 'heading',
  paragraph_open: 'paragraph',
  bullet_list_open: 'list',
  ordered_list_open: 'list',
  blockquote_open: 'quote',
  html_block: 'html',
  fence: 'fence',
};

const parser = new MarkdownIt({ html: true });
parser.core.ruler.enableOnly(['normalize', 'block']);

/** Strict CommonMark, so the plan means what its preview shows. */
export function topBlocks(text: string): TopBlock[] {
  // Pasted text brings no-break spaces, which would hide a heading or a bullet.
  return parser.parse(text.replaceAll('\u00a0', ' '), {}).flatMap(({ type, level, map, tag }) => {
    if (level > 0 || !map) return [];
    return { kind: KINDS[type] ?? 'other', start: map[0], end: map[1], level: Number(tag.slice(1)) };
  });
}

export function isExactPlan(text: string): boolean {
  const isMark = (line = '') => /^\s*<!--\s*shardyard: exact\b/i.test(line);
  const lines = text.split('\n');
  return lines.some(isMark) && topBlocks(text).some((it) => it.kind === 'html' && isMark(lines[it.start]));
}

export const quoted = (text: string): string =>
  text
    .split('\n')
    .map((line) => (line ? `> ${line}` : '>'))
    .join('\n');

/** Undoes `quoted`, for a text that is nothing but a quotation. */
export function unquoted(text: string): string {
  const lines = text.split('\n');
  return lines.every((line) => line.startsWith('>'))
    ? lines.map((line) => line.replace(/^> ?/, '')).join('\n')
    : text;
}
