import { posix } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../base/errors';
import { clip, count, fenceUntrusted, paragraphs, unbroken } from '../base/text';
import { committedFiles } from '../git/committed';
import { listFiles } from '../git/objects';
import { runGit, type GitPlace } from '../git/plumbing';
import { sliceText } from './packets/diff';

/*
 * The tools of a reviewer that has none of its own. They read one commit from git's objects and never the disk, so no
 * path or link can lead anywhere else.
 */

/** A longer line is shown in pieces, so that a minified file can be read to its end. */
const LINE_CHARS = 400;
const MATCHES_A_FILE = 20;

const from = z
  .int()
  .min(1)
  .nullish()
  .describe('Where to go on, as the last result said. A line number, as a rule.');
const folder = z.string().nullish().describe('A folder or file to keep to. By default, everything.');

function inCommit(given?: string | null): string {
  const path = posix.normalize(given ?? '').replace(/^\.$|\/$/, '');
  if (posix.isAbsolute(given ?? '') || path.split('/')[0] === '..')
    throw new Error("That is outside the reviewed commit. Give a path from the repository's root.");
  return path === '.' ? '' : path;
}

/** As many rows as fit, and how to get the rest. */
function page(rows: readonly string[], first: number, limit: number): string {
  const shown: string[] = [];
  for (const row of rows.slice(first - 1)) {
    if ((limit -= row.length + 1) < 0 && shown.length > 0) break;
    shown.push(row);
  }
  if (shown.length === 0) return rows.length > 0 ? `It ends at ${rows.length}.` : 'There is nothing.';
  const next = first + shown.length;
  const rest = rows.length - next + 1;
  return paragraphs(
    fenceUntrusted(shown.join('\n')),
    rest > 0 && `Not shown: ${count(rest, 'more row')}. Call again with "from": ${next}.`,
  );
}

function tool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  rowsFor: (input: z.infer<z.ZodObject<Shape>>) => Promise<string[]>,
) {
  const schema = z.object(shape);
  // Some providers take only a small part of JSON Schema, which has no null.
  const { properties, required } = z.toJSONSchema(schema.extend({ from }), { io: 'input' });
  const plain = Object.entries(properties ?? {}).map(([key, property]): [string, object] => [
    key,
    {
      type: key === 'from' ? 'integer' : 'string',
      description: (property as { description?: string }).description,
    },
  ]);
  return {
    offer: {
      name,
      description,
      inputSchema: { type: 'object', properties: Object.fromEntries(plain), required },
    },
    run: async (input: object, limit: number) =>
      page(await rowsFor(schema.parse(input)), z.object({ from }).parse(input).from ?? 1, limit),
  };
}

export function readingTools(place: GitPlace, commit: string) {
  const files = committedFiles(place, commit);

  async function read({ path }: { path: string }) {
    const file = await files.read(inCommit(path));
    if (!file)
      throw new Error('The reviewed commit has no such file. A link that leads out of it is not followed.');
    if (file.content.subarray(0, 8000).includes(0)) throw new Error('That file is binary.');
    const lines = file.content
      .toString()
      .replace(/\r?\n$/, '')
      .split(/\r?\n/);
    return lines.flatMap((line, at) =>
      (line.length > LINE_CHARS ? sliceText(line, 2 * LINE_CHARS) : [line]).map(
        (part) => `${at + 1}: ${part}`,
      ),
    );
  }

  async function list({ path }: { path?: string | null }) {
    const within = inCommit(path);
    const all = await listFiles(place, commit);
    return all.filter((it) => !within || it === within || it.startsWith(`${within}/`)).map(unbroken);
  }

  async function search({ text, path }: { text: string; path?: string | null }) {
    const flags = [
      '-n',
      '-i',
      '-I',
      '-F',
      '--no-color',
      '--no-column',
      '--no-recurse-submodules',
      '--full-name',
    ];
    const args = [
      '-c',
      'core.quotePath=false',
      'grep',
      ...flags,
      `--max-count=${MATCHES_A_FILE}`,
      '-e',
      text,
    ];
    const paths = ['--', `:(top,literal)${inCommit(path)}`];
    const { stdout } = await runGit(place, [...args, commit, ...paths], { accept: [1] });
    const lines = stdout.toString().split('\n').slice(0, -1);
    return lines.map((line) => clip(line.slice(commit.length + 1), LINE_CHARS));
  }

  const all = [
    tool(
      'read_file',
      'Reads a file, with line numbers.',
      { path: z.string().describe("From the repository's root.") },
      read,
    ),
    tool('list_files', 'Lists the files in a folder and below it.', { path: folder }, list),
    tool(
      'search_files',
      `Finds the lines that hold a text, in any letter case: the first ${MATCHES_A_FILE} of each file.`,
      {
        text: z.string().regex(/^.+$/).describe('Part of one line, as plain text. It is no pattern.'),
        path: folder,
      },
      search,
    ),
  ];
  return {
    tools: all.map((it) => it.offer),
    async call(name: string, input: object, limit: number): Promise<string> {
      const found = all.find((it) => it.offer.name === name);
      if (!found) return `There is no such tool. Use ${all.map((it) => it.offer.name).join(', ')}.`;
      return found
        .run(input, limit)
        .catch((error: unknown) => (error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)));
    },
  };
}
