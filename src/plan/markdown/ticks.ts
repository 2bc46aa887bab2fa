import { cleanText } from '../../base/text';

const BOX = /^([ \t>]*(?:(?:[-*+]|\d+[.)]|#+)[ \t]+)+(?:\*\*)?)\[[xX~-]\]/gm;

const unticked = (text: string) => cleanText(text).replace(BOX, '$1[ ]');

/** Whether two versions of a plan say the same, whichever of its checkboxes are ticked. */
export const differsOnlyInTicks = (before: string, after: string): boolean =>
  unticked(before) === unticked(after);
