import { parseMarkdown } from '../markdown/blocks';
import { taskName } from '../markdown/task-sections';
import { labelOf } from './items';

/** What tells a task list from a plan with a section for each task. Code blocks do not count. */
export function survey(
  text: string,
  file: string,
  label: RegExp,
): { boxes: number; labels: string[]; sections: number } {
  const blocks = /\.(md|markdown)$/i.test(file) ? parseMarkdown(text).blocks : [];
  const heads = blocks.filter(
    ({ kind, text, ticked }) =>
      ticked === undefined && (kind === 'heading' || (kind === 'paragraph' && /^\*\*task/i.test(text))),
  );
  return {
    boxes: blocks.filter(({ ticked }) => ticked !== undefined).length,
    labels: blocks.flatMap((block) => labelOf(block, label) ?? []),
    sections: heads.filter(({ text }) => taskName(text)?.marked).length,
  };
}

/** "1.", "1.1" and "2.7a", but not the "3" of "3 retries". */
export const OUTLINE_NUMBER = /^(\d+(?:\.\d+)+(?:[a-z]\d?)?\b|\d+[a-z]?(?=[.)](?:\s|$)))/i;
