import { stringify } from 'yaml';
import * as z from 'zod';
import { isMap } from '../../base/schemas';

/* Values as people type them. `also` tells json-schemas.ts what a value may be before it is tidied. */

/** A key that is also there in lower case stays as it is, and is reported as having no effect. */
export const withLowerCaseKeys = (map: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(map).map(([key, value]) => [
      Object.hasOwn(map, key.toLowerCase()) ? key : key.toLowerCase(),
      value,
    ]),
  );

/** A key with nothing after it is the same as no key. */
export const given = (map: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(withLowerCaseKeys(map)).filter(([, value]) => value !== null && value !== ''),
  );

export const text = z.union([z.string(), z.number(), z.boolean()], 'Write text here').transform(String);
export const lowerCase = text.transform((value) => value.toLowerCase());
export const path = z.string('Write a path here, in quotes').trim().min(1, 'Write a path here');

export const wholeNumber = (min: number) =>
  z.preprocess(
    (value) => (typeof value === 'string' ? Number(value) : value),
    z.int('Write a whole number').min(min, `Write ${min} or more`),
  );

export const oneOf = <const T extends readonly [string, ...string[]]>(values: T) =>
  lowerCase
    .pipe(z.enum(values, `Write ${values.slice(0, -1).join(', ')} or ${values.at(-1) ?? ''}`))
    .meta({ choices: [...values] });

/** A sentence with a colon in it is a map to YAML. */
export const prose = z
  .preprocess((value) => (isMap(value) ? stringify(value, { lineWidth: 0 }).trim() : value), text)
  .meta({ also: 'map' });

/** `true` is a command too, and one with a colon in it would be changed by reading it as prose. */
export const commandLine = z
  .union([z.string(), z.boolean()], 'Write a command line here, in quotes')
  .transform(String)
  .refine((value) => value.trim() !== '', 'Write a command line here');

/** A single item may stand without its list. */
export const list = <T extends z.ZodType>(item: T) =>
  z
    .preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item))
    .meta({ also: 'item' });
export const listOrNone = <T extends z.ZodType>(item: T) => list(item).default(() => []);

export const block = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => (isMap(value) ? given(value) : value),
    z.object(shape, `Write a map with ${Object.keys(shape).slice(0, 4).join(', ')}`),
  );

/** Keeps the entries that hold text. An audit that was skipped, for one, is a map. */
export const textMap = z
  .custom<Record<string, unknown>>(isMap, 'Write a map of names to text')
  .meta({ type: 'object' })
  .transform((map) =>
    Object.fromEntries(
      Object.entries(map).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
    ),
  )
  .default(() => ({}));

export const commandFields = {
  name: text.optional().describe('What to call the command in reports.'),
  cwd: path.optional().describe('The folder to run it in, from the root of the repository.'),
  env: z.record(z.string(), text).optional().describe('Environment variables to set.'),
  expect_exit_code: wholeNumber(0).optional().describe('The exit code that passes. 0 unless given.'),
};

export const ciFields = {
  workflow: text.optional().describe('The name or the file of a workflow.'),
  required_checks: listOrNone(text).describe('The checks that must pass. All of the workflow unless given.'),
};
