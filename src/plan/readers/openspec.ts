import type { Dialect } from '../checklist/items';
import { checklistReader } from '../checklist/read-checklist';
import { OUTLINE_NUMBER, survey } from '../checklist/recognize';
import type { Reader } from './reader';

const dialect: Dialect = {
  label: OUTLINE_NUMBER,
  everyBoxIsTask: true,
  listsAllDependencies: true,
  documents: ['proposal.md', 'design.md'],
};

/** OpenSpec's tasks.md: `- [ ] 1.1 text` under `## 1. Group`. The numbers are a habit, and may be missing. */
export const openSpec: Reader = {
  format: 'openspec',
  recognizes(text, file) {
    const { boxes, labels, sections } = survey(text, file, dialect.label);
    if (labels.length > 0) return sections === 0 || /(^|\/)openspec\//i.test(file);
    return boxes > 0 && sections === 0 && /(^|\/)tasks\.md$/i.test(file);
  },
  read: checklistReader(dialect),
};
