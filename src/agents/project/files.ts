import { posix } from 'node:path';
import JSON5 from 'json5';
import type * as z from 'zod';
import { messageOf, SetupError } from '../../base/errors';
import type { Committed } from '../../base/files';
import { cleanText, paragraphs } from '../../base/text';

const IMPORT = /(?<=^|\s)@([\w./-]*\w)/g;
const ADVICE = "The agent would run without this file's rules, so correct it, commit it and start a new run.";
const CODE = /```[^]*?```|`[^`\n]*`/g;

export async function textOf(project: Committed, file: string): Promise<string | undefined> {
  const found = await project.read(file);
  return found && cleanText(found.content.toString());
}

export const unreadable = (file: string, cause: string, line?: number): SetupError =>
  new SetupError([{ file, line, severity: 'error', message: `${cause}. ${ADVICE}` }]);

/** Undefined for a missing or empty file. Throws a SetupError for a broken one, since its rules would be lost. */
export async function settingsIn<T>(
  project: Committed,
  file: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const text = await textOf(project, file);
  if (!text?.trim()) return undefined;
  let value: unknown;
  try {
    value = JSON5.parse(text);
  } catch (error) {
    const { lineNumber } = error as { lineNumber?: number };
    throw unreadable(file, messageOf(error).replace('JSON5', 'This is not JSON'), lineNumber);
  }
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue) throw unreadable(file, `${issue.path.join('.')}: ${issue.message}`);
  return data;
}

/** These files and those that they import with `@path`, as one text. Empty when there are none. */
export async function instructionsIn(project: Committed, files: readonly string[]): Promise<string> {
  const wanted = new Set(files);
  const texts = new Map<string, string>();
  for (const file of wanted) {
    const text = (await textOf(project, file))?.trim();
    if (!text || texts.has(text)) continue;
    texts.set(text, `The project's instructions in ${file}:\n\n${text}`);
    for (const [, name = ''] of text.replace(CODE, '').matchAll(IMPORT))
      wanted.add(posix.join(posix.dirname(file), name));
  }
  return paragraphs(...texts.values());
}
