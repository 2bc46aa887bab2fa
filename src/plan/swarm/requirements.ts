import { stringify } from 'yaml';
import { tryJson } from '../../base/json';
import { parseMarkdown, type Block } from '../markdown/blocks';
import { idOf, statedId } from '../traces';

export interface Requirement {
  text: string;
  /** The headings, introduction or table header that it stands under, outermost first. */
  leads: string[];
  /** As `idsIn` spells it. */
  id?: string;
}

interface Cut {
  start: number;
  /** Present for what leads other pieces: a heading's level, or more for an introduction or table header. */
  level?: number;
}

const BELOW_HEADINGS = 7;
const REFERS_BACK = /^\s*(its?|they|their|this|these|that|otherwise|then)\b/i;

/** Where a block starts a new piece. Nested items, code and an item's later paragraphs start none. */
function cutsOf(block: Block, next: Block | undefined, lines: readonly string[]): Cut[] {
  const { kind, start, end, depth, text } = block;
  if (kind === 'heading') return [{ start, level: depth }];
  if (kind === 'row' && depth === 0) return [{ start, level: block.header ? undefined : BELOW_HEADINGS }];
  if (kind !== 'paragraph' || depth > (block.opensItem ? 1 : 0)) return [];
  // Plain text has one requirement to a line, with no bullets.
  const starts = lines.slice(start, end).flatMap((line, n) => {
    const opensSentence = /[.;]\s*$/.test(lines[start + n - 1] ?? '') && !REFERS_BACK.test(line);
    return n === 0 || (depth === 0 && (statedId(line) ?? opensSentence)) ? start + n : [];
  });
  const introduces = depth === 0 && next?.opensItem && /:\W*$|^\*\*.*\*\*$/.test(text);
  return starts.map((at) => ({
    start: at,
    level: introduces && at === starts.at(-1) ? BELOW_HEADINGS : undefined,
  }));
}

/** Cuts a document into requirements. A section whose heading has an id is one; elsewhere each item or row is. */
export function splitRequirements(document: string): Requirement[] {
  // Pasted text has no-break spaces after its bullets, where Markdown takes only plain ones.
  const spaced = document.replaceAll('\u00A0', ' ');
  const data = tryJson(spaced);
  const { lines, blocks } = parseMarkdown(data ? stringify(data, { lineWidth: 0 }) : spaced);
  const cuts: (Cut & { isPlain: boolean })[] = [];
  let wholeSection = Infinity;
  for (const [at, block] of blocks.entries()) {
    const isHeading = block.kind === 'heading';
    if (isHeading && block.depth <= wholeSection) wholeSection = Infinity;
    const isPlain = block.kind === 'paragraph' && block.depth === 0;
    if (wholeSection === Infinity)
      cuts.push(...cutsOf(block, blocks[at + 1], lines).map((cut) => ({ ...cut, isPlain })));
    if (
      isHeading &&
      wholeSection === Infinity &&
      (statedId(block.text) ?? /^requirement:/i.test(block.text))
    ) {
      wholeSection = block.depth;
    }
  }
  if (cuts[0]?.start !== 0) cuts.unshift({ start: 0, isPlain: true });

  const requirements: Requirement[] = [];
  let leads: { level: number; text: string }[] = [];
  for (const [at, { start, level, isPlain }] of cuts.entries()) {
    const next = cuts[at + 1];
    const text = lines.slice(start, next?.start).join('\n').trim();
    const ends = level ?? (isPlain ? BELOW_HEADINGS : Infinity);
    leads = leads.filter((lead) => lead.level < ends);
    const isWhole = level !== undefined && level < BELOW_HEADINGS && /\n[^]*\p{L}/u.test(text);
    const leadsOthers = level !== undefined && next !== undefined && (next.level ?? Infinity) > level;
    if (text && (isWhole || !leadsOthers)) {
      requirements.push({ text, leads: leads.map((lead) => lead.text), id: idOf(text) });
    }
    if (leadsOthers) leads.push({ level, text: isWhole ? (lines[start] ?? '') : text });
  }
  // A title stands above everything, so a name in it must not tie every requirement to one file.
  const [title = ''] = requirements[0]?.leads ?? [];
  const isTitle = /^#|\n[=-]+$/.test(title) && requirements.every(({ leads: [first] }) => first === title);
  return isTitle ? requirements.map((it) => ({ ...it, leads: it.leads.slice(1) })) : requirements;
}

/** The Markdown of these requirements, with each lead once. */
export function formatRequirements(requirements: readonly Requirement[]): string {
  const pieces = requirements.flatMap(({ leads, text }, at) => {
    const fresh = leads.findIndex((lead, n) => lead !== requirements[at - 1]?.leads[n]);
    return [...(fresh < 0 ? [] : leads.slice(fresh)), text];
  });
  return pieces.join('\n\n').replace(/\|\n\n\|/g, '|\n|');
}
