import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { parseJson } from '../../base/json';
import { globSchema, optionalSection, section } from '../../base/schemas';
import { cleanText } from '../../base/text';
import { parseYaml, validateYaml } from '../../base/yaml-file';
import { GENERATED_PATHS } from './default-rules';

export const RULES_FILE = '.review-rules.json';

const MAX_RULE_LENGTH = 20_000;

const glob = z
  .string('Write a pattern in quotes, such as "docs/**"')
  .trim()
  .refine((it) => !it.startsWith('!'), 'A pattern cannot start with "!". Use "include" and "exclude"')
  .transform((it) => it.replace(/^\//, ''))
  .refine((it) => it !== '', 'Write a pattern, such as "docs/**"')
  .pipe(globSchema);
const globs = z.array(glob, 'Write a list of patterns, such as ["docs/**"]');
const share = z.number('Write a number from 0 to 1').min(0).max(1);
const rule = z
  .string('Write what reviewers should check, in quotes')
  .trim()
  .min(1)
  .max(MAX_RULE_LENGTH, `Shorten it to ${MAX_RULE_LENGTH} characters`);

const rulesSchema = optionalSection({
  $schema: z.string().optional(),
  schema_version: z.literal(1, 'Only version 1 is known. Write 1, or update Shardyard').optional(),
  include: globs.default([]),
  exclude: globs.default([]),
  generated_paths: globs.default(GENERATED_PATHS),
  // The project's own. They come before the built-in ones.
  rules: z.array(section({ path: glob, rule }), 'Write a list of {"path": …, "rule": …}').default([]),
  coverage_quorum_threshold: share.default(0.8),
  // On the scale of a word-overlap matcher, so it is no threshold for `mergeFindings`.
  match_threshold: share.optional(),
});

export type ReviewRules = Omit<z.infer<typeof rulesSchema>, '$schema' | 'schema_version'>;

const refuse = (message: string, line?: number) =>
  new SetupError([{ severity: 'error', file: RULES_FILE, line, message }]);

/** JSON is YAML, whose reader knows each key's line, and refuses a repeated key where JSON would drop one. */
function withLines(json: string) {
  try {
    return parseYaml(json.replaceAll('\t', ' '), RULES_FILE);
  } catch (error) {
    if (!(error instanceof SetupError) || !error.message.includes('unique')) throw error;
    throw refuse('This key is given twice. Join the two.', error.problems[0]?.line);
  }
}

/** `text` is undefined when the repository has no rules file. */
export function readReviewRules(text: string | undefined): ReviewRules {
  const json = cleanText(text ?? '{}');
  if (json.trim() === '') throw refuse('The file is empty. Write {} in it, or delete it.', 1);
  const advice = 'Check the commas and quotes here, and remove any comment or text around the JSON.';
  const value = parseJson(json, RULES_FILE, advice);
  const read = validateYaml(withLines(json), rulesSchema, value);
  delete read.$schema;
  delete read.schema_version;
  return read;
}
