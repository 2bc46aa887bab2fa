import * as z from 'zod';
import { cleanText, oneLine } from '../../base/text';
import { lastJson, parseAnswer, type Outcome } from '../planner/consult';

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

export function readAnswer(answer: string, mayAsk: boolean): Outcome<{ questions: Question[] } | Draft> {
  const json = lastJson(answer, ['questions', 'tasks']) ?? {
    problems: ['it has no JSON object with "tasks"'],
  };
  if ('problems' in json) return json;
  const { questions, tasks } = json.value as Record<string, unknown[] | undefined>;
  if (questions?.length && !mayAsk && !tasks?.length)
    return { problems: ['it asks questions where the plan is due'] };
  if (questions?.length && mayAsk) return parseAnswer(questionsSchema, json.value);
  return parseAnswer(draftSchema, json.value);
}
