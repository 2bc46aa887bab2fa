const BOX = /^([ \t>]*(?:(?:[-*+]|\d+[.)]|#+)[ \t]+)+(?:\*\*)?)\[[xX]\]/gm;

const unticked = (text: string) =>
  text
    .replace(/^\uFEFF/, '')
    .replaceAll('\r\n', '\n')
    .replace(BOX, '$1[ ]');

/** Whether two versions of a plan say the same, whichever of its checkboxes are ticked. */
export const differsOnlyInTicks = (before: string, after: string): boolean =>
  unticked(before) === unticked(after);
