import { createHash } from 'node:crypto';
import { isRegularFile, readBlob, sizesOf } from '../../git/objects';
import type { Change } from '../gate';
import { findOrigins, type Version } from '../history';
import { PUSH_LIMIT, type Hold } from './hold';
import { findMixing, hasMixedEnds, lineAt } from './line-ends';
import { findMigrationClashes } from './migrations';
import type { Secret } from './secretlint';
import { findSecrets, notIn } from './secrets';

interface ContentResult {
  holds: Hold[];
  /** The values behind the holds, to be kept out of all that is written down. */
  secrets: Secret[];
  /** Too large to read. */
  unchecked: string[];
}

function secretHold({ path, line, kind, value }: Secret & { path: string; line: number }): Hold {
  const which = createHash('sha256').update(value).digest('hex').slice(0, 12);
  const advice =
    'Take it out, and read it from the environment. In a test or an example, use an obvious placeholder.';
  return { rule: 'secret', path, line, reason: `holds a secret (${kind})`, advice, which };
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
    for (const secret of await findSecrets(path, bytes, own))
      found.push({ ...secret, path, line: lineAt(bytes, bytes.indexOf(secret.value)) });
    if (!hasMixedEnds(path, bytes)) continue;
    const origin = (origins ??= await findOrigins(change)).get(path);
    if (origin && !isHuge(origin.oid))
      holds.push(...findMixing(path, await readBlob(place, origin.oid, path), bytes));
  }
  const secrets = await notIn(place, base, found);
  return { holds: [...secrets.map(secretHold), ...holds], secrets, unchecked };
}
