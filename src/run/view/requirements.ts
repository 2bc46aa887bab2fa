import { codeSpan } from '../../base/markdown';
import type { Tracing } from '../model/events';

const cell = (text: string) => codeSpan(text).replaceAll('|', '\\|');

/** The text of requirements.md in the run's record. */
export function requirementTable({ commit, requirements }: Tracing): string {
  const rows = requirements.map(
    ({ id, files }) => `| ${cell(id)} | ${files.map(cell).join(', ') || '**not covered**'} |`,
  );
  return [
    `# Requirements at ${commit.slice(0, 12)}`,
    '',
    '| Requirement | Files |',
    '| --- | --- |',
    ...rows,
    '',
  ].join('\n');
}
