import type { Dialect } from '../checklist/items';
import { checklistReader } from '../checklist/read-checklist';
import { OUTLINE_NUMBER, survey } from '../checklist/recognize';
import type { Reader } from './reader';

const dialect: Dialect = {
  label: OUTLINE_NUMBER,
  phasesByNumber: true,
  documents: ['requirements.md', 'design.md'],
};

/** Kiro's tasks.md: `- [ ] 1. Parent` and `- [ ] 1.1 Child`, with `_Requirements: 1.2_` below. */
export const kiro: Reader = {
  format: 'kiro',
  recognizes(text, file) {
    const { labels, sections } = survey(text, file, dialect.label);
    if (labels.length === 0 || /(^|\/)openspec\//i.test(file)) return false;
    if (/(^|\/)\.kiro\//i.test(file)) return true;
    return (
      sections === 0 && (labels.some((label) => !label.includes('.')) || /[ \t][_*]Requirements:/i.test(text))
    );
  },
  read: checklistReader(dialect),
};
