import { formatProblem, isError, type Problem } from '../../base/errors';
import { blocksApply, vendorsOf, type Finding } from '../../base/finding';
import { clip, oneLine, unbroken } from '../../base/text';
import { formatGateProblem, type GateProblem } from '../../gates/gate';
import type { Violation } from '../../run';
import { toned, type Line, type Span } from '../terminal';

/* Pieces that several commands print. */

const MAX_PROBLEMS = 8;

/** Lines up all columns but the last. */
export function table(rows: readonly Span[][], indent = '  '): Line[] {
  const text = (span: Span) => oneLine(typeof span === 'string' ? span : span.text);
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((span, column) => (widths[column] = Math.max(widths[column] ?? 0, text(span).length)));
  return rows.map((row) => [
    indent,
    ...row.map((span, column) => {
      const padded = column < row.length - 1 ? text(span).padEnd((widths[column] ?? 0) + 2) : text(span);
      return typeof span === 'string' ? padded : { ...span, text: padded };
    }),
  ]);
}

/** Indents another program's output, so that none of its lines can pass for Shardyard's. */
export const quoted = (text: string, indent = '      '): Line[] =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => toned('dim', `${indent}${line}`));

export const problemLine = (problem: Problem): Line => [
  isError(problem) ? toned('red', 'error: ') : toned('yellow', 'warning: '),
  formatProblem(problem),
];

export const violationLines = (violations: readonly Violation[]): Line[] =>
  table(violations.map(({ change, path, reason }) => [change, unbroken(path), toned('dim', reason)]));

export function gateProblemLines(problems: readonly GateProblem[], indent?: string): Line[] {
  const rest = problems.length - MAX_PROBLEMS;
  const texts = [
    ...problems
      .slice(0, MAX_PROBLEMS)
      .map((it) => formatGateProblem({ ...it, path: it.path && unbroken(it.path) })),
    ...(rest > 0 ? [`and ${rest} more`] : []),
  ];
  return texts.flatMap((text) => quoted(text, indent));
}

export function findingLines(finding: Finding & { id?: string }): Line[] {
  const place = [finding.file_path ?? 'no file', finding.line_range?.start].filter(Boolean).join(':');
  const vendors = vendorsOf(finding).join(', ') + (finding.single_vendor ? ', single-vendor' : '');
  const blocks = blocksApply(finding);
  return [
    [
      toned(blocks ? 'red' : 'yellow', `  ${finding.status} ${finding.criticality} `),
      oneLine(`${place} (${vendors})${blocks ? ', blocks Apply' : ''}`),
      toned('dim', finding.id ? ` [${finding.id}]` : ''),
    ],
    `      ${clip(oneLine(finding.description), 400)}`,
    ...(finding.votes ?? []).map(({ vendor, upheld, reason }) =>
      toned('dim', `      ${clip(oneLine(`${upheld ? 'Upheld' : 'Refuted'} by ${vendor}: ${reason}`), 400)}`),
    ),
  ];
}

export const diffLines = (diff: readonly string[]): Line[] =>
  diff.map((line) =>
    toned(line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim', `  ${line}`),
  );

export const checklistLines = (steps: readonly string[]): Line[] =>
  steps.length > 0
    ? [toned('bold', 'For you to do by hand'), ...steps.map((step) => `  [ ] ${oneLine(step)}`)]
    : [];
