import { createHash } from 'node:crypto';
import { isRegularFile, readBlob, sizesOf } from '../../git/objects';
import type { Change } from '../gate';
import { findOrigins, type Version } from '../history';
import { PUSH_LIMIT, type Hold } from './hold';
import { findMigrationClashes } from './migrations';
import { findSecrets, isBinary, KEPT_BACK, notIn, type Secret } from './secrets';

/** These quote other files or a protocol, line ends and all. */
const QUOTING = /\.(patch|diff|eml|http|snap|golden)$/i;

/** Where the first line end of each kind is. */
function firstEnds(bytes: Buffer): { CRLF: number; LF: number } {
  let bare = bytes.indexOf(10);
  while (bare >= 0 && bytes[bare - 1] === 13) bare = bytes.indexOf(10, bare + 1);
  return { CRLF: bytes.indexOf('\r\n'), LF: bare };
}

function hasMixedEnds(file: string, bytes: Buffer): boolean {
  return !QUOTING.test(file) && !isBinary(bytes) && Object.values(firstEnds(bytes)).every((at) => at >= 0);
}

/** For a file that is mixed now. */
function findMixing(path: string, before: Buffer, after: Buffer): Hold[] {
  const old = firstEnds(before);
  if (old.CRLF >= 0 === old.LF >= 0) return [];
  const [kept, added] = old.CRLF >= 0 ? (['CRLF', 'LF'] as const) : (['LF', 'CRLF'] as const);
  const reason = `had only ${kept} line ends, and now has ${added} too`;
  const line = lineAt(after, firstEnds(after)[added]);
  return [{ rule: 'line-ends', path, line, reason, advice: `End every line with ${kept}.` }];
}

function lineAt(bytes: Buffer, offset: number): number {
  let line = 1;
  for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0 && at < offset;) line++;
  return line;
}

interface ContentResult {
  holds: Hold[];
  /** The values behind the holds, to be kept out of all that is written down. */
  secrets: Secret[];
  /** Too large to read. */
  unchecked: string[];
}

const SECRET_ADVICE =
  'Take it out, and read it from the environment. In a test or an example, use an obvious placeholder.';

function secretHold({ path, line, kind, value }: Secret & { path: string; line: number }): Hold {
  const which = createHash('sha256').update(value).digest('hex').slice(0, 12);
  return { rule: 'secret', path, line, reason: `holds a secret (${kind})`, advice: SECRET_ADVICE, which };
}

/** Counted in the one file, since a mark that stands elsewhere in the repository excuses no new one. */
function findKeptBack(path: string, line: number, before: Buffer | undefined, after: Buffer): Hold[] {
  const marksIn = (bytes?: Buffer) => (bytes?.toString('latin1') ?? '').split(KEPT_BACK.value).length;
  const reason = 'has a mark in place of an unsent secret';
  return marksIn(after) > marksIn(before)
    ? [{ rule: 'kept-back', path, line, reason, advice: SECRET_ADVICE }]
    : [];
}

function sizeHold(path: string, size: number): Hold {
  const reason = `is ${Math.ceil(size / 2 ** 20)} MiB, and GitHub refuses a push with a file over ${PUSH_LIMIT / 2 ** 20} MiB`;
  return { rule: 'size', path, reason, advice: 'Delete it, or have it made or fetched when it is needed.' };
}

/** What a change brings in that should not land unasked. It holds one file in memory at a time. */
export async function checkContent(
  change: Change,
  own: readonly Secret[],
  signal?: AbortSignal,
): Promise<ContentResult> {
  const { place, base, files } = change;
  const sizes = await sizesOf(place, files);
  const isHuge = (oid = '') => (sizes.get(oid) ?? 0) > PUSH_LIMIT;
  const holds = await findMigrationClashes(change);
  const unchecked: string[] = [];
  const found = [];
  let origins: Map<string, Version> | undefined;

  for (const { path, before, after } of files) {
    signal?.throwIfAborted();
    if (!isRegularFile(after) || before?.oid === after.oid) continue;
    if (isHuge(after.oid)) {
      unchecked.push(path);
      const wasThere = isHuge(before?.oid) || files.some((it) => it.before?.oid === after.oid);
      if (!wasThere) holds.push(sizeHold(path, sizes.get(after.oid) ?? 0));
      continue;
    }
    const bytes = await readBlob(place, after.oid, path);
    for (const secret of await findSecrets(path, bytes, own)) {
      const line = lineAt(bytes, bytes.indexOf(secret.value));
      if (secret.value === KEPT_BACK.value) {
        const isReadable = isRegularFile(before) && !isHuge(before.oid);
        const earlier = isReadable ? await readBlob(place, before.oid, path) : undefined;
        holds.push(...findKeptBack(path, line, earlier, bytes));
      } else found.push({ ...secret, path, line });
    }
    if (!hasMixedEnds(path, bytes)) continue;
    const origin = (origins ??= await findOrigins(change)).get(path);
    if (origin && !isHuge(origin.oid))
      holds.push(...findMixing(path, await readBlob(place, origin.oid, path), bytes));
  }
  const secrets = await notIn(place, base, found);
  return { holds: [...secrets.map(secretHold), ...holds], secrets, unchecked };
}
