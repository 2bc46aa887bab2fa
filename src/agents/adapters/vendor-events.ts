import type * as z from 'zod';
import { tryJson } from '../../base/json';
import { clip, oneLine } from '../../base/text';

/** A change in how usage is reported makes it unknown, and must not fail a finished job. */
export const ifReadable = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

/** Undefined for plain text, and for an event that is of no use here. */
export const eventIn = <T>(line: string, schema: z.ZodType<T>): T | undefined =>
  schema.safeParse(tryJson(line)).data;

type Handlers<Event extends { type: string }, Result> = {
  [Type in Event['type']]?: (event: Event & { type: Type }) => Result;
};

function dispatch<Event extends { type: string }, Result>(
  event: Event | undefined,
  handlers: Handlers<Event, Result>,
) {
  const handle = event && handlers[event.type as Event['type']];
  return event && handle?.(event);
}

/** A listener's `onLine`, which gives each event to `any` and then to the handler of its type. */
export function onEvent<Event extends { type: string }>(
  schema: z.ZodType<Event>,
  handlers: Handlers<Event, unknown> & { any?: (event: Event) => void },
) {
  return (line: string) => {
    const event = eventIn(line, schema);
    if (event) handlers.any?.(event);
    dispatch(event, handlers);
  };
}

type Words = string | false | undefined;

/** Plain text passes through, and each event that has a handler is put into words. */
export function readableWith<Event extends { type: string }>(
  schema: z.ZodType<Event>,
  handlers: Handlers<Event, Words | Words[]>,
) {
  return (line: string): string[] => {
    const json = line.startsWith('{') ? tryJson(line) : undefined;
    if (json === undefined) return [line];
    return [dispatch(schema.safeParse(json).data, handlers)].flat().flatMap((it) => it || []);
  };
}

export const brief = (text: string): string => clip(oneLine(text), 300);

/** A tool with the argument that says most about the call. */
export function toolCall(name: string, input: Record<string, unknown> = {}): string {
  const subject = input.command ?? input.file_path ?? input.filePath ?? input.pattern ?? input;
  return `${name} ${typeof subject === 'string' ? subject : JSON.stringify(subject)}`;
}
