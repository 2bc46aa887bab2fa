import { parseMarkdown } from '../markdown/blocks';
import { taskName } from '../markdown/task-sections';
import type { Reader } from '../readers/reader';
import { labelOf, type Dialect } from './items';
import { readChecklist } from './read-checklist';

/** "1.", "1.1" and "2.7a", but not the "3" of "3 retries". */
const OUTLINE_NUMBER = /^(\d+(?:\.\d+)+(?:[a-z]\d?)?\b|\d+[a-z]?(?=[.)](?:\s|$)))/i;

/** What tells a task list from a plan with a section for each task. Code blocks do not count. */
function survey(source: string, label: RegExp) {
  const { blocks } = parseMarkdown(source);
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

type Recognizer = (found: ReturnType<typeof survey>, file: string, text: string) => boolean;

const checklist = (format: string, dialect: Dialect, recognizes: Recognizer): Reader => ({
  format,
  recognizes: (text, file) => recognizes(survey(text, dialect.label), file, text),
  read: (text, file, tracked, readFile) => readChecklist(dialect, text, file, tracked, readFile),
});

/** Spec Kit's tasks.md: `- [ ] T001 [P] [US1] text`, under a heading for each phase. */
export const specKit = checklist(
  'spec-kit',
  {
    label: /^\[?(t-?\d+(?:\.\d+)*[a-z]?)\b/i,
    documents: ['spec.md', 'plan.md', 'data-model.md', 'research.md', 'quickstart.md'],
  },
  ({ labels, sections }) => labels.length > sections,
);

/** Kiro's tasks.md: `- [ ] 1. Parent` and `- [ ] 1.1 Child`, with `_Requirements: 1.2_` below. */
export const kiro = checklist(
  'kiro',
  { label: OUTLINE_NUMBER, phasesByNumber: true, documents: ['requirements.md', 'design.md'] },
  ({ labels, sections }, file, text) => {
    if (labels.length === 0 || /(^|\/)openspec\//i.test(file)) return false;
    const looksLikeIt = labels.some((label) => !label.includes('.')) || /[ \t][_*]Requirements:/i.test(text);
    return /(^|\/)\.kiro\//i.test(file) || (sections === 0 && looksLikeIt);
  },
);

/** OpenSpec's tasks.md: `- [ ] 1.1 text` under `## 1. Group`. The numbers are a habit, and may be missing. */
export const openSpec = checklist(
  'openspec',
  {
    label: OUTLINE_NUMBER,
    everyBoxIsTask: true,
    listsAllDependencies: true,
    documents: ['proposal.md', 'design.md'],
  },
  ({ boxes, labels, sections }, file) => {
    if (labels.length > 0) return sections === 0 || /(^|\/)openspec\//i.test(file);
    return boxes > 0 && sections === 0 && /(^|\/)tasks\.md$/i.test(file);
  },
);
