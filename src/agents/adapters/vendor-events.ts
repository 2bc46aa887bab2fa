import type * as z from 'zod';
import { tryJson } from '../../base/json';
import { clip, oneLine } from '../../base/text';
import type { Adapter } from '../adapter';

/** A change in how usage is reported makes it unknown, and must not fail a finished job. */
export const ifReadable = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

/** Undefined for plain text, and for an event that is of no use here. */
export const eventIn = <T>(line: string, schema: z.ZodType<T>): T | undefined =>
  schema.safeParse(tryJson(line)).data;

/** Plain text passes through, and each known event is put into words. */
export function readableWith<T>(schema: z.ZodType<T>, describe: (event: T) => string[]): Adapter['readable'] {
  return (line) => {
    const json = line.startsWith('{') ? tryJson(line) : undefined;
    if (json === undefined) return [line];
    const event = schema.safeParse(json).data;
    return event === undefined ? [] : describe(event);
  };
}

export const brief = (text: string): string => clip(oneLine(text), 300);

/** A tool with the argument that says most about the call. */
export function toolCall(name: string, input: Record<string, unknown> = {}): string {
  const subject = input.command ?? input.file_path ?? input.filePath ?? input.pattern ?? input;
  return `${name} ${typeof subject === 'string' ? subject : JSON.stringify(subject)}`;
}
