import { project } from '../support/project';

export const CODE =
  'export function mean(xs) {\n  const sum = xs.reduce((a, b) => a + b, 0);\n  return sum / xs.length;\n}\n';

/** A reviewer's turn that reports the division in CODE. */
export const division = (disposition, more = {}) => ({
  findings: [
    {
      type: 'correctness',
      criticality: 'high',
      disposition,
      description: 'mean divides by zero and returns NaN when xs is empty.',
      file_path: 'a.js',
      line_range: { start: 1, end: 1 },
      existing_code: 'return sum / xs.length;',
      ...more,
    },
  ],
});

export const answer = (json) => ({ print: JSON.stringify(json) });

/** A project whose job `a` writes CODE, with each reviewer's turn on it. */
export function reviewed(answers, options = {}) {
  const reviewers = Object.fromEntries(Object.entries(answers).map(([name, a]) => [name, { a }]));
  return project({ jobs: { a: 'a.js' }, script: { a: { write: { 'a.js': CODE } } }, reviewers, ...options });
}

/** A fact-check's turn that removes these findings, counted from 1, since the diff lacks the code they quote. */
export const removal = (...ids) =>
  answer({
    tool: 'report_incorrect_comments',
    items: ids.map((id) => ({
      finding_id: id,
      ground: 'A_absent_from_subject_diff',
      reason: 'No such call.',
    })),
  });
