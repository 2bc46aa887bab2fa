import * as z from 'zod';
import { jsonSpans } from '../../base/json';
import { cleanText, oneLine } from '../../base/text';
import { formatKeyPath } from '../../base/yaml-file';
import type { Outcome } from '../planner/consult';

export const MAX_QUESTIONS = 5;
const MAX_OPTIONS = 8;

const texts = z.array(z.string());

/** For backends that hold a model to a schema. They take only an object, so both answers share one. */
export const answerSchema = z.object({
  questions: z.array(z.object({ question: z.string(), options: texts })).optional(),
  title: z.string().optional(),
  acceptance_criteria: texts.optional(),
  tasks: z
    .array(
      z.object({
        id: z.string(),
        title: z.string(),
        body: z.string(),
        write_allowed: texts,
        depends_on: texts,
        verify: z.union([texts, z.string()]).optional(),
      }),
    )
    .optional(),
});

const word = z.union([z.string(), z.number().transform(String)]);
const line = word.transform(oneLine).pipe(z.string().min(1, 'It is empty'));
const literal = z
  .string()
  .trim()
  .regex(/^\P{Cc}+$/u, 'It must be one line, with no tab or control character');
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => [value ?? []].flat().filter((it) => it !== ''), z.array(item));
const distinct = (items: string[]) => [...new Set(items)];

export const questionSchema = z.object({
  question: line,
  /** The first is the suggestion. */
  options: listOf(line).transform((options) => distinct(options).slice(0, MAX_OPTIONS)),
});

const taskSchema = z.object({
  id: line,
  title: line,
  body: z.string().transform((text) => cleanText(text).trim()),
  write_allowed: z.array(literal).transform(distinct),
  depends_on: listOf(line).transform(distinct),
  verify: listOf(z.union([literal, z.object({ command: literal }).transform((it) => it.command)])),
});

const questionsSchema = z.object({
  questions: z.array(questionSchema).transform((all) => all.slice(0, MAX_QUESTIONS)),
});
const draftSchema = z.object({
  title: line,
  acceptance_criteria: listOf(line),
  tasks: z.array(taskSchema).min(1, 'A plan needs at least one task'),
});

export type Question = z.output<typeof questionSchema>;
/** `done` and `constraints` come from the plan under revision, never from the agent. */
export type DraftTask = z.output<typeof taskSchema> & { done?: boolean };
export type Draft = Omit<z.output<typeof draftSchema>, 'tasks'> & {
  tasks: DraftTask[];
  constraints?: string[];
};

/** Of a first try and a final answer, the last counts. */
export function readAnswer(answer: string, mayAsk: boolean): Outcome<{ questions: Question[] } | Draft> {
  const span = jsonSpans(answer).findLast(({ start, end }) =>
    /"(questions|tasks)"\s*:/.test(answer.slice(start, end)),
  );
  if (!span) return { problems: ['it has no JSON object with "tasks"'] };
  if (span.value === undefined) return { problems: [`its JSON is ${span.end ? 'not valid' : 'cut off'}`] };
  const { questions, tasks } = span.value as Record<string, unknown[] | undefined>;
  if (questions?.length && !mayAsk && !tasks?.length)
    return { problems: ['it asks questions where the plan is due'] };
  const { data, error } = (questions?.length && mayAsk ? questionsSchema : draftSchema).safeParse(span.value);
  if (data) return { value: data };
  return {
    problems: error.issues.map(
      ({ path, message }) => `${formatKeyPath(path) || 'the top level'}: ${message}`,
    ),
  };
}
