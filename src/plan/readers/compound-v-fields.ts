import { stringify } from 'yaml';
import * as z from 'zod';
import { isMap } from './yaml-fields';

const text = z.union([z.string(), z.number(), z.boolean()], 'Write text here').transform(String);
const lowerCase = text.transform((value) => value.toLowerCase());
const path = z.string('Write a path here, in quotes').trim().min(1, 'Write a path here');
const positive = z.preprocess(
  (value) => (typeof value === 'string' ? Number(value) : value),
  z.int('Write a whole number').min(1, 'Write a number above 0'),
);

/** A sentence with a colon in it is a map to YAML. */
const prose = z.preprocess(
  (value) => (isMap(value) ? stringify(value, { lineWidth: 0 }).trim() : value),
  text,
);

/** A single item may stand without its list. */
const list = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item));
const listOrNone = <T extends z.ZodType>(item: T) => list(item).default(() => []);

/** Keeps the entries that hold text. An audit that was skipped, for one, is a map. */
const textMap = z
  .custom<Record<string, unknown>>(isMap, 'Write a map of names to text')
  .transform((map) =>
    Object.fromEntries(
      Object.entries(map).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
    ),
  )
  .default(() => ({}));

const BACKENDS = ['claude', 'codex', 'antigravity', 'cursor', 'devin', 'opencode'];

export const JOB_FIELDS = {
  schema: z.object({
    id: text.optional(),
    title: text.optional(),
    done: z.boolean('Write true or false').default(false),
    depends_on: listOrNone(text),
    reasons: textMap,
    run: lowerCase.pipe(z.enum(['serial', 'parallel'], 'Write serial or parallel')).optional(),
    write_allowed: listOrNone(path),
    deny: listOrNone(path),
    read_allowed: listOrNone(path),
    acceptance: listOrNone(prose),
    body: prose.optional(),
    description: prose.optional(),
    prompt: prose.optional(),
    spec: prose.optional(),
    commit_message: prose.optional(),
    type: text.optional(),
    // Any other name is the user's own, from the configuration, where case counts.
    backend: text.transform((name) => BACKENDS.find((it) => it === name.toLowerCase()) ?? name).optional(),
    tier: lowerCase.optional(),
    model: text.optional(),
    effort: lowerCase.optional(),
    timeout_sec: positive.optional(),
    max_turns: positive.optional(),
  }),
  ignored: ['isolation', 'advisor', 'test_scope', 'interfaces'],
  synonyms: new Map([
    ...['needs', 'after', 'deps', 'depends', 'dependencies', 'requires'].map(
      (key) => [key, 'depends_on'] as const,
    ),
    ...['exclude', 'denied', 'write_denied'].map((key) => [key, 'deny'] as const),
    ['timeout', 'timeout_sec'],
    ['acceptance_criteria', 'acceptance'],
  ]),
};

/** Keys that a user would rely on, with what happens instead. */
export const NOT_ACTED_ON = new Map([
  ['fast_path', 'its records are not checked, and the job runs as any other'],
  ['test_contract', 'its commands do not run'],
  ['provision_command', 'it does not run'],
]);

export const MANIFEST_FIELDS = {
  schema: z.object({
    run_id: text.optional(),
    feature: prose.optional(),
    plan_path: path.optional(),
    spec_path: path.optional(),
    audits: textMap,
    context: prose.optional(),
    global_constraints: listOrNone(prose),
    acceptance_criteria: listOrNone(prose),
    // Compound V takes any integer, so one below 1 means only that no limit is set.
    max_parallel: z
      .preprocess((value) => (Number(value) < 1 ? undefined : value), positive.optional())
      .optional(),
  }),
  ignored: [
    ...['version', 'jobs', 'routing_stance', 'shared_resources', 'triage', 'retry', 'recall_exclude'],
    ...['provision_timeout_s', ...NOT_ACTED_ON.keys()],
  ],
  synonyms: new Map([
    ['constraints', 'global_constraints'],
    ['acceptance', 'acceptance_criteria'],
  ]),
};

export const LEVELS = {
  tier: ['light', 'standard', 'deep', 'frontier'],
  effort: ['low', 'medium', 'high', 'xhigh'],
};
