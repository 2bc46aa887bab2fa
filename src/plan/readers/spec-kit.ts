import type { Dialect } from '../checklist/items';
import { checklistReader } from '../checklist/read-checklist';
import { survey } from '../checklist/recognize';
import type { Reader } from './reader';

const dialect: Dialect = {
  label: /^\[?(t-?\d+(?:\.\d+)*[a-z]?)\b/i,
  documents: ['spec.md', 'plan.md', 'data-model.md', 'research.md', 'quickstart.md'],
};

/** Spec Kit's tasks.md: `- [ ] T001 [P] [US1] text`, under a heading for each phase. */
export const specKit: Reader = {
  format: 'spec-kit',
  recognizes(text, file) {
    const { labels, sections } = survey(text, file, dialect.label);
    return labels.length > sections;
  },
  read: checklistReader(dialect),
};
