import { randomUUID } from 'node:crypto';
import { isRegularFile, readBlobs, type ChangedFile } from '../../git/objects';
import type { GitPlace } from '../../git/plumbing';
import { askGit } from '../../git/standing';

/** GitHub refuses a push that holds a larger file. */
export const PUSH_LIMIT = 100 * 1024 * 1024;

const LAST = `end-${randomUUID()}`;

/** In bytes, by object id, for both sides of each file. Nothing is read, so a huge file costs no memory. */
export async function sizesOf(place: GitPlace, files: readonly ChangedFile[]): Promise<Map<string, number>> {
  const oids = files.flatMap(({ before, after }) =>
    [before, after].filter(isRegularFile).map((it) => it.oid),
  );
  const answer = await askGit(place, ['cat-file', '--batch-check'], {
    input: `${[...oids, LAST].join('\n')}\n`,
    ending: `${LAST} missing\n`,
  });
  return new Map(
    Array.from(answer.toString().matchAll(/^(\w+) blob (\d+)$/gm), ([, oid = '', size]) => [
      oid,
      Number(size),
    ]),
  );
}

export async function readBlob(place: GitPlace, oid: string, file: string): Promise<Buffer> {
  const [bytes] = await readBlobs(place, [oid]);
  if (!bytes) throw new Error(`git has lost the content of ${file}.`);
  return bytes;
}

export function lineAt(bytes: Buffer, offset: number): number {
  let line = 1;
  for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0 && at < offset;) line++;
  return line;
}
