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
import { PUSH_LIMIT } from './hold';
import { findSecrets, masked, type Secret } from './secrets';

interface Range {
  base: string;
  commit: string;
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
  /** Lines for `git update-index`, one for each file that has a secret on this side. */
  async function maskedEntries(some: ChangedFile[], side: 'before' | 'after') {
    const sizes = await sizesOf(place, some);
    let entries = '';
    for (const { path, [side]: entry } of some) {
      if (!isRegularFile(entry)) continue;
      // What is too large to search is not shown.
      const isHuge = (sizes.get(entry.oid) ?? 0) > PUSH_LIMIT;
      const bytes = isHuge ? Buffer.from(`\0${entry.oid}`) : await readBlob(place, entry.oid, path);
      const secrets = await findSecrets(path, bytes, own);
      if (secrets.length === 0 && !isHuge) continue;
      const store = ['hash-object', '-w', '--no-filters', '--stdin'];
      entries += `${entry.mode} ${await gitLine(place, store, { input: masked(bytes, secrets) })}\t${path}\0`;
    }
    return entries;
  }
  /** The copy has a fixed date, so the same range gives the same commits, and saved answers still fit. */
  async function maskedCopy(original: string, entries: string, parents: string[]) {
    const tree = entries ? await updatedTree(place, original, ['--index-info'], entries) : original;
    return commitTree(place, tree, parents, 'For review, with secrets hidden', SHARDYARD_IDENTITY, '0 +0000');
  }
  const unchanged = earlier.filter((it) => !changed.has(it.path));
  const shared = await maskedEntries(unchanged, 'after');
  const before = shared + (await maskedEntries(files, 'before'));
  const after = shared + (await maskedEntries(files, 'after'));
  if (!before && !after) return { base, commit };
  const copy = await maskedCopy(base, before, []);
  return { base: copy, commit: await maskedCopy(commit, after, [copy]) };
}
