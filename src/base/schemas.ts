import * as z from 'zod';
import { messageOf } from './errors';
import { parseGlob } from './glob';

/* Building blocks for the schemas of files that people write. */

/** A map that refuses unknown keys, and names the known ones when it does. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const advice = `Remove it, or use one of: ${Object.keys(shape).join(', ')}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? advice : undefined),
  });
}

/** A key with nothing after it, as when its entries are commented out, is the same as no key. */
export const orEmpty = <T extends z.ZodType>(schema: T) => z.preprocess((value) => value ?? {}, schema);

const lowerCase = (value: unknown) => (typeof value === 'string' ? value.toLowerCase() : value);

export const caseless = <const T extends readonly [string, ...string[]]>(values: T) =>
  z.preprocess(lowerCase, z.enum(values));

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

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const argv = z
  .array(word, 'Write the program and its arguments as a list, such as [./tool, --fast]')
  .min(1);
export const command = z.union(
  [z.string().min(1), argv],
  'Write a command line, or a program and its arguments as a list',
);
