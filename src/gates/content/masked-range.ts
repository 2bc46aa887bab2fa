import { PUSH_LIMIT } from './hold';
import {
  changedFiles,
  commitTree,
  isRegularFile,
  readBlob,
  sizesOf,
  updatedTree,
  type ChangedFile,
} from '../../git/objects';
import { gitLine, type GitPlace } from '../../git/plumbing';
import { SHARDYARD_IDENTITY } from '../../git/repository';
import type { Secret } from './secretlint';
import { findSecrets, masked } from './secrets';

interface Range {
  base: string;
  commit: string;
}

/** Lines for `git update-index`, one for each file that has a secret on this side. */
async function maskedEntries(
  place: GitPlace,
  files: ChangedFile[],
  side: 'before' | 'after',
  own: readonly Secret[],
) {
  const sizes = await sizesOf(place, files);
  const entries: string[] = [];
  for (const { path, [side]: entry } of files) {
    if (!isRegularFile(entry)) continue;
    // What is too large to search is not shown.
    const isHuge = (sizes.get(entry.oid) ?? 0) > PUSH_LIMIT;
    const bytes = isHuge ? Buffer.from(`\0${entry.oid}`) : await readBlob(place, entry.oid, path);
    const secrets = await findSecrets(path, bytes, own);
    if (secrets.length === 0 && !isHuge) continue;
    const oid = await gitLine(place, ['hash-object', '-w', '--no-filters', '--stdin'], {
      input: masked(bytes, secrets),
    });
    entries.push(`${entry.mode} ${oid}\t${path}\0`);
  }
  return entries;
}

/** The copy has a fixed date, so the same range gives the same commits, and saved answers still fit. */
async function maskedCopy(place: GitPlace, commit: string, entries: string[], parents: string[] = []) {
  const tree =
    entries.length > 0 ? await updatedTree(place, commit, ['--index-info'], entries.join('')) : commit;
  return commitTree(place, tree, parents, 'For review, with secrets hidden', SHARDYARD_IDENTITY, '0 +0000');
}

/**
 * Copies of two commits with the secrets masked, or the commits themselves if they have none. A reviewer reads its
 * checkout and runs git there, so masking the prompt would not be enough. The files searched are those that differ
 * between the two, and those of `earlier`, which were changed on the way to `base`.
 */
export async function maskedRange(
  place: GitPlace,
  { base, commit }: Range,
  earlier: readonly ChangedFile[],
  own: readonly Secret[],
): Promise<Range> {
  const files = await changedFiles(place, base, commit);
  const changed = new Set(files.map((it) => it.path));
  const shared = await maskedEntries(
    place,
    earlier.filter((it) => !changed.has(it.path)),
    'after',
    own,
  );
  const before = [...shared, ...(await maskedEntries(place, files, 'before', own))];
  const after = [...shared, ...(await maskedEntries(place, files, 'after', own))];
  if (before.length + after.length === 0) return { base, commit };
  const copy = await maskedCopy(place, base, before);
  return { base: copy, commit: await maskedCopy(place, commit, after, [copy]) };
}
