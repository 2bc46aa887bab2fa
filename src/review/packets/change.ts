import { unbroken } from '../../base/text';
import { changedFiles, tooLargeToDiff, unifiedDiff, type ChangedFile } from '../../git/objects';
import type { GitPlace } from '../../git/plumbing';
import { diffsByFile } from './diff';

export interface CommitRange {
  place: GitPlace;
  base: string;
  commit: string;
}

export interface FileChange {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The old path of a renamed file. */
  from?: string;
  binary: boolean;
  /** Too large for git to compare, so `diff` has no lines. */
  huge: boolean;
  diff: string;
}

const SUBMODULE = '160000';

/** The repository's settings can leave a submodule out of a diff. Any other gap is a failed diff. */
function missingDiff({ path, before, after }: ChangedFile): string {
  if ((after ?? before)?.mode !== SUBMODULE) throw new Error(`git gave no diff for ${unbroken(path)}.`);
  return `Submodule ${unbroken(path)}: ${before?.oid ?? 'none'} to ${after?.oid ?? 'none'}\n`;
}

/** The old path of each file that moved and did not change. */
function movedFrom(files: readonly ChangedFile[]): Map<string, string> {
  const deleted = new Map(files.filter((it) => !it.after).map((it) => [JSON.stringify(it.before), it.path]));
  const moves = new Map<string, string>();
  for (const { path, after } of files.filter((it) => !it.before)) {
    const from = deleted.get(JSON.stringify(after));
    if (from !== undefined) moves.set(path, from);
    deleted.delete(JSON.stringify(after));
  }
  return moves;
}

/** Every changed file with its own diff. Throws when git cannot give them. A move that `hides` is told as two changes. */
export async function readChange(
  { place, base, commit }: CommitRange,
  hides?: (from: string, to: string) => boolean,
): Promise<FileChange[]> {
  const diffs = diffsByFile(await unifiedDiff(place, base, commit));
  const files = await changedFiles(place, base, commit);
  const opaque = new Set(files.filter(({ path }) => diffs.get(path)?.includes('\nBinary files ')));
  const large = new Set(await tooLargeToDiff(place, [...opaque]));
  const moves = new Map([...movedFrom(files)].filter(([to, from]) => !hides?.(from, to)));
  const vacated = new Set(moves.values());
  return files
    .filter(({ path }) => !vacated.has(path))
    .map((file): FileChange => {
      const { path, before, after } = file;
      const diff = diffs.get(path) ?? missingDiff(file);
      const [binary, huge] = [opaque.has(file), large.has(file)];
      const from = moves.get(path);
      if (from === undefined) {
        return { path, status: !before ? 'added' : after ? 'modified' : 'deleted', binary, huge, diff };
      }
      const [old, now] = [unbroken(from), unbroken(path)];
      const header = `diff --git a/${old} b/${now}\nsimilarity index 100%\n`;
      return {
        path,
        status: 'renamed',
        from,
        binary,
        huge,
        diff: `${header}rename from ${old}\nrename to ${now}\n`,
      };
    });
}
