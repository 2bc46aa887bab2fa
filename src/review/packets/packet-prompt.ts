import { fenceUntrusted, paragraphs, unbroken } from '../../base/text';
import { FIXES_FORMAT } from '../answers/fix-verdicts';
import { TASKS_FORMAT } from '../answers/task-verdicts';
import { ANSWER_FORMAT, promptOf, READ_ONLY, UNTRUSTED, type Asks } from '../prompts';
import type { RuleGroup } from './selection';

/** A `batch` is several jobs. A `final` review is a batch and the integration pass in one. */
export type ReviewKind = 'job' | 'change' | 'batch' | 'integration' | 'final';

export const judgesCriteria = (kind: ReviewKind): boolean => kind === 'integration' || kind === 'final';

/** All or part of one file's diff. */
export interface Piece {
  path: string;
  group: RuleGroup;
  fenced: string;
}

interface PacketContent {
  kind: ReviewKind;
  /** The task, the notes and the files that are not shown. */
  background: string;
  pieces: readonly Piece[];
  part: number;
  parts: number;
  asks: Asks;
}

const OPENING: Record<ReviewKind, string> = {
  job: 'Review a change that a coding agent made for the task below. Your working folder has the change applied. Other tasks are reviewed on their own.',
  change:
    'Review a change to a repository. There is no plan for it; what is known of its purpose stands below as the task. Your working folder has the change applied.',
  integration:
    'Review the whole result of a plan that several coding agents built, one job each. Your working folder has every job applied.',
  batch:
    'Review the changes that coding agents made for the jobs below, which are part of a larger plan. Your working folder has them all applied. Other jobs are reviewed on their own.',
  final:
    'Review the whole result of a plan that coding agents built, one job each. Your working folder has every job applied. The jobs that stand below under headings of their own have had no review yet.',
};

const QUALITY =
  '2. Code quality: which defects does it bring in? Look for wrong results, unhandled input or failure, security holes, broken callers and missing tests. Give these any of the other types.';

const twoPasses = (compliance: string) =>
  [
    "Make two passes. Each gets its own verdict, and a finding's type alone says which pass it belongs to.",
    `1. Spec compliance: ${compliance} Use the type spec_gap for what is missing, different or not asked for, and contract_mismatch for a stated interface that is not kept. Use these two types for nothing else.`,
    QUALITY,
  ].join('\n');

const EACH_JOB = twoPasses(
  'does each job do all that its own task and acceptance criteria ask, and no more?',
);

const BETWEEN_JOBS =
  'Look for faults between jobs: a caller and a callee that disagree, names or data shapes that differ, parts that nothing connects, work done twice or left to each other. Use the type contract_mismatch where two parts disagree, and spec_gap for what the plan asks and no job did.';

const FOCUS: Record<ReviewKind, string> = {
  job: twoPasses('does the change do all that the task and its acceptance criteria ask, and no more?'),
  change: twoPasses('does the change do what it says it does? Invent no requirement where none is stated.'),
  batch: EACH_JOB,
  integration: `Each job has been reviewed on its own already. ${BETWEEN_JOBS}`,
  final: paragraphs(EACH_JOB, `Then read the whole change. ${BETWEEN_JOBS}`),
};

const COVERAGE_FORMAT =
  'Beside "findings", give "coverage": {"reviewed": [paths], "skipped": [{"path": path, "reason": why}]}, with each file listed under "Files and their rules" in one of the two. Say so if you skipped a file: silence on it would count as approval.';

const CRITERIA_FORMAT = `Also give "criteria", a list with a verdict on every acceptance criterion. Judge them on your whole working folder, not on the diff alone. A criterion that you cannot show to hold is unmet. Do not repeat an unmet criterion under "findings". An entry has:

- id: the criterion's number
- evidence: the code or test result that shows it to hold, with path:line, or what is missing
- met: true or false
- file_path and line_range: where an unmet criterion should be fixed, or null`;

export function groupSection({ group_id, rule }: RuleGroup, files: readonly string[]): string {
  return paragraphs(`### Group ${group_id}`, rule, fenceUntrusted(files.map(unbroken).join('\n')));
}

export const filesOf = (pieces: readonly Piece[]): string[] => [...new Set(pieces.map((it) => it.path))];

export function packetPrompt({ kind, background, pieces, part, parts, asks }: PacketContent): string {
  const groups = [...new Set(pieces.map((it) => it.group))].map((group) =>
    groupSection(group, filesOf(pieces.filter((it) => it.group === group))),
  );
  const shown = paragraphs(
    '## Files and their rules',
    ...groups,
    parts > 1 ? `## The diff, part ${part} of ${parts}` : '## The diff',
    parts > 1 &&
      'The other parts are reviewed separately. Look in the files before calling anything missing.',
    pieces.map((it) => it.fenced).join('\n\n'),
  );
  return promptOf(
    OPENING[kind],
    READ_ONLY,
    FOCUS[kind],
    `Report only what you can point to in the code. ${UNTRUSTED}`,
    background,
    pieces.length > 0 && shown,
    ANSWER_FORMAT,
    pieces.length > 0 && COVERAGE_FORMAT,
    asks.fixes && FIXES_FORMAT,
    asks.jobs && TASKS_FORMAT,
    asks.criteria
      ? CRITERIA_FORMAT
      : judgesCriteria(kind) && 'Give no verdicts on acceptance criteria in this answer.',
  );
}
