import * as z from 'zod';
import { messageOf } from './errors';
import { parseGlob } from './glob';
import { nameMeant } from './name-meant';

// Most schemas parse one document, for which compiling them costs more than it saves.
z.config({ jitless: true });

/* Building blocks for the schemas of files that people write. */

/** A map that refuses unknown keys, and names the known ones when it does. Its message has a line for each unknown key. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape);
  const keys = known.join(', ');
  const adviceOn = (key: string) => {
    const meant = nameMeant(key, known);
    return meant
      ? `Did you mean "${meant}"? The keys here are: ${keys}`
      : `Remove it, or use one of: ${keys}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map(adviceOn).join('\n')
        : `Write keys with their values. The keys here are: ${keys}`,
  });
}

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A key with nothing after it, as when its entries are commented out, is the same as no key. */
function withoutEmptyKeys(value: unknown): unknown {
  if (!isMap(value)) return value ?? {};
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
}

export const orEmpty = <T extends z.ZodType>(schema: T) => z.preprocess(withoutEmptyKeys, schema);

/** A section that may be left out, or left empty. */
export const optionalSection = <Shape extends z.ZodRawShape>(shape: Shape) => orEmpty(section(shape));

export const lowerCase = (value: unknown) => (typeof value === 'string' ? value.toLowerCase() : value);

export const caseless = <const T extends readonly [string, ...string[]]>(values: T) =>
  z.preprocess(lowerCase, z.enum(values, `Write one of: ${values.join(', ')}`));

export const wholeNumber = (least: number) =>
  z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int(`Write a whole number from ${least}`).min(least),
  );
export const flag = z.boolean('Write true or false');

export const globSchema = z
  .string()
  .min(1)
  .superRefine((glob, context) => {
    try {
      parseGlob(glob);
    } catch (error) {
      context.addIssue(`Write a simpler pattern: ${messageOf(error)}`);
    }
  });

/** One glob or a list of them, as a list. */
export const patterns = (example: string) =>
  z.union(
    [globSchema.transform((glob) => [glob]), z.array(globSchema).min(1)],
    `Write a pattern, such as "${example}", or a list of them`,
  );

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const argv = z
  .array(word, 'Write the program and its arguments as a list, such as [./tool, --fast]')
  .min(1);
export const command = z.union(
  [z.string().min(1), argv],
  'Write a command line, or a program and its arguments as a list',
);
