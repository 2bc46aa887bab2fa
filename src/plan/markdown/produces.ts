import { itemsAfter, plain, type Block } from './blocks';
import { namesHandedOver } from './code-names';

const LABEL = /(?:^|[*_(]|[—–.;-] )produces\)?[*_]{0,2}(?: \([^()]*\))?[*_]{0,2}\s?:[*_]{0,2}/im;
const NEXT_LABEL = /\*\*\w[^*\n]{0,60}(?::\*\*|\*\*:)|\bconsumes[*_]*:/i;

/** The names that a task's "Produces" clearly has it define. The rest of such a line is prose, and binds nobody. */
export function producedNames(blocks: readonly Block[]): string[] {
  const lines = blocks.flatMap(({ kind, text }, at) => {
    if (kind === 'code') return [];
    const label = LABEL.exec(text);
    if (!label && !/^produces$/i.test(plain(text))) return [];
    const [value = '', later] = label ? text.slice(label.index + label[0].length).split(NEXT_LABEL) : [];
    const items = value.trim() || later !== undefined ? [] : itemsAfter(blocks, at);
    const listed = items.filter((it) => it.kind === 'paragraph' && it.depth === items[0]?.depth);
    const end = listed.findIndex((it) => it.ticked !== undefined || /^\W*consumes\b/i.test(it.text));
    return [value, ...listed.slice(0, end < 0 ? undefined : end).map((it) => it.text)];
  });
  return [...new Set(lines.flatMap((line) => namesHandedOver(line.replace(/\s+/g, ' '), { bare: true })))];
}
