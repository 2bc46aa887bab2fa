import { oneLine, printable, ticksAround } from './text';

/** Text in which Markdown sees no link, mention or markup. */
export function codeSpan(text: string): string {
  const line = oneLine(text);
  const ticks = ticksAround(line, 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/g;
const FENCED = /^[ \t]*```[^`\n]*\n([^]*?)\n[ \t]*```[ \t]*$/m;
/**
 * Addresses, mentions, issue and commit references, and emoji. GitHub finds these after it has undone
 * every escape, and leaves them alone only in code.
 */
const COMES_ALIVE = /`|\/\/|@.|#\d|\bgh-\d|\bwww\.|\S\.\p{L}{2}|\b[\da-f]{7,40}\b|:[\w+-]+:/iu;
/** The punctuation of the sentence around a word is no part of it. */
const WORD = /^(\(*)(.*[^.,;:!?)])?(.*)$/;

const escapeMarkup = (text: string) =>
  text.replace(/[\\*[\]<>&~|$#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&');

interface Piece {
  text: string;
  code?: boolean;
}

function proseIn(text: string): Piece[] {
  return text.split(/( )/).flatMap((word) => {
    if (!COMES_ALIVE.test(word)) return { text: word };
    const [, before = '', core = '', after = ''] = WORD.exec(word) ?? [];
    const closing = core.includes('(') ? after.lastIndexOf(')') + 1 : 0;
    return [
      { text: before },
      { text: core + after.slice(0, closing), code: true },
      { text: after.slice(closing) },
    ];
  });
}

function piecesOf(line: string): Piece[] {
  const parts = line.split(CODE_SPAN);
  return parts.flatMap((text, at) => {
    if (at % 3 === 1) return [];
    return at % 3 === 2 && text.trim() ? { text, code: true } : proseIn(text);
  });
}

/**
 * Someone else's words on one line, in which nothing is markup but their `code`. Not for a table's cell,
 * where a "|" ends the cell even in code.
 */
export function inlineText(text: string): string {
  // The backticks of two spans that touch would be read as one run.
  const runs: Piece[] = [];
  for (const piece of piecesOf(oneLine(text)).filter((it) => it.text)) {
    const last = runs.at(-1);
    if (last && last.code === piece.code) last.text += piece.text;
    else runs.push(piece);
  }
  return runs
    .map((run) => (run.code ? codeSpan(run.text) : escapeMarkup(run.text)))
    .join('')
    .replace(/^[-+=:]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}

/** The fence names no language, since GitHub runs some, such as mermaid. */
function codeBlock(text: string): string {
  const fence = ticksAround(text, 3);
  return `${fence}\n${printable(text)}\n${fence}`;
}

/** As `inlineText`, but keeps lines, paragraphs and fenced code. It must start on a line of its own. */
export function blockText(text: string): string {
  const paragraph = (lines: string) => lines.split('\n').map(inlineText).filter(Boolean).join('  \n');
  return printable(text)
    .split(FENCED)
    .flatMap((part, at) => (at % 2 ? codeBlock(part) : part.split(/\n\s*\n/).map(paragraph)))
    .filter(Boolean)
    .join('\n\n');
}

const BEFORE_A_NAME = /(?<![a-z\d])@(?=[a-z\d])/gi;
const BEFORE_A_NUMBER = /(?:#|\bgh-|\/(?:issues|pull)\/)(?=\d)/gi;

/**
 * Text for a commit message or a title, in which GitHub finds no mention and no issue to close.
 * Neither has Markdown to quote with, so a zero-width space goes where a name or number would start.
 */
export const inertText = (text: string): string =>
  text.replace(BEFORE_A_NAME, '$&\u200b').replace(BEFORE_A_NUMBER, '$&\u200b');
