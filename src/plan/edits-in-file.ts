import type { Fix } from '../base/errors';

type Edit = Fix['edits'][number];

/** Turns an edit of `cleanText(text)` into the same edit of `text`, which keeps its BOM and its line ends. */
export function editsInFile(text: string): (edit: Edit) => Edit {
  const bom = text.startsWith('\uFEFF') ? 1 : 0;
  const lostReturns = Array.from(text.matchAll(/\r\n/g), ({ index }, earlier) => index - earlier - bom);
  const lineBreak = ['\r\n', '\n', '\r'].find((it) => text.includes(it)) ?? '\n';

  /** An offset at a line's end stays before its CR, and one at the very start comes after the BOM. */
  function restore(offset: number): number {
    let [before, most] = [0, lostReturns.length];
    while (before < most) {
      const middle = (before + most) >> 1;
      if ((lostReturns[middle] ?? 0) < offset) before = middle + 1;
      else most = middle;
    }
    return offset + before + bom;
  }
  return (edit) => ({
    start: restore(edit.start),
    end: restore(edit.end),
    text: edit.text.replaceAll('\n', lineBreak),
  });
}

/** `text` with these edits of its clean text made. */
export const applyEdits = (text: string, edits: Edit[]): string =>
  edits
    .map(editsInFile(text))
    .sort((a, b) => a.start - b.start)
    .reduceRight((rest, edit) => rest.slice(0, edit.start) + edit.text + rest.slice(edit.end), text);
