import { oneLine, paragraphs, ticksAround } from '../../base/text';
import type { Draft, DraftTask } from './answer';
import { EXACT_MARK, FIELD, quoted, TASK_HEADING, topBlocks, unquoted } from './layout';

export interface Answer {
  question: string;
  answer: string;
}

/** What a plan says besides the agent's draft. */
export interface Preamble {
  /** Markdown in which nothing can be taken for a part of the plan. */
  context: string;
  answers: Answer[];
  closes?: number;
}

const list = (items: string[]) => items.map((item) => `- ${item}`).join('\n');
const section = (title: string, items: string[]) => items.length > 0 && `## ${title}\n\n${list(items)}`;

/** Unlike `codeSpan`, this keeps every space, which counts in a path or a command. */
function code(text: string): string {
  const ticks = ticksAround(text, 1);
  return text.includes('`') ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}

const field = (label: string, items: string[]) =>
  items.length > 0 ? `**${label}:**\n\n${list(items.map(code))}` : `**${label}:** none`;

/** The text itself, or a quotation of it when it could pass for a task or a field, or swallow what follows. */
function contained(text: string): string {
  const followed = `${text}\n\n# Next`;
  const lines = followed.split('\n');
  const blocks = topBlocks(followed);
  const isClosed = blocks.pop()?.start === lines.length - 1;
  const misleads = blocks.some(({ kind, level, start, end }) => {
    if (kind === 'heading') return level <= 3 || TASK_HEADING.test(lines[start] ?? '');
    return kind === 'html' || (kind === 'paragraph' && lines.slice(start, end).some((it) => FIELD.test(it)));
  });
  return isClosed && !misleads && unquoted(text) === text ? text : quoted(text);
}

function taskSection(task: DraftTask, numbers: Map<string, number>): string {
  const name = (id: string) => `Task ${numbers.get(id) ?? ''}`;
  return paragraphs(
    `### ${task.done ? '[x] ' : ''}${name(task.id)}: ${task.title}`,
    field('Files', task.write_allowed),
    task.verify.length > 0 && field('Checks', task.verify),
    // Last, since a body that opens with a list would join the list above it.
    `**Depends on:** ${task.depends_on.map(name).join(', ') || 'none'}`,
    task.body && contained(task.body),
  );
}

/** The Markdown from which `readers/exact.ts` reads this very draft. */
export function writePlan(draft: Draft, { context, answers, closes }: Preamble): string {
  const numbers = new Map(draft.tasks.map(({ id }, at) => [id, at + 1]));
  const text = paragraphs(
    `# ${draft.title}`,
    EXACT_MARK,
    closes !== undefined && `**Closes:** #${closes}`,
    context,
    section(
      'Answers',
      answers.map(({ question, answer }) => `${oneLine(question)} **${oneLine(answer)}**`),
    ),
    section('Global constraints', draft.constraints ?? []),
    section('Acceptance criteria', draft.acceptance_criteria),
    '## Tasks',
    ...draft.tasks.map((task) => taskSection(task, numbers)),
  );
  return `${text}\n`;
}
