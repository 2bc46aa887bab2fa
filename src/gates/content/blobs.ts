import { readBlobs } from '../../git/objects';
import type { GitPlace } from '../../git/plumbing';
import { missingObject } from '../../git/trees';

/** GitHub refuses a push that holds a larger file. */
export const PUSH_LIMIT = 100 * 1024 * 1024;

export async function readBlob(place: GitPlace, oid: string, file: string): Promise<Buffer> {
  const [bytes] = await readBlobs(place, [oid]);
  if (!bytes) throw missingObject(file);
  return bytes;
}

export function lineAt(bytes: Buffer, offset: number): number {
  let line = 1;
  for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0 && at < offset;) line++;
  return line;
}
