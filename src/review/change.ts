import { unbroken } from '../base/text';
import { changedFiles, unifiedDiff, type ChangedFile } from '../git/objects';
import type { GitPlace } from '../git/plumbing';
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

/** Every changed file with its own diff. Throws when git cannot give them. */
export async function readChange({ place, base, commit }: CommitRange): Promise<FileChange[]> {
  const diffs = diffsByFile(await unifiedDiff(place, base, commit));
  const files = await changedFiles(place, base, commit);
  const moves = movedFrom(files);
  const vacated = new Set(moves.values());
  return files
    .filter(({ path }) => !vacated.has(path))
    .map((file): FileChange => {
      const { path, before, after } = file;
      const diff = diffs.get(path) ?? missingDiff(file);
      const binary = diff.includes('\nBinary files ');
      const from = moves.get(path);
      if (from === undefined) {
        return { path, status: !before ? 'added' : after ? 'modified' : 'deleted', binary, diff };
      }
      const [old, now] = [unbroken(from), unbroken(path)];
      const header = `diff --git a/${old} b/${now}\nsimilarity index 100%\n`;
      return {
        path,
        status: 'renamed',
        from,
        binary,
        diff: `${header}rename from ${old}\nrename to ${now}\n`,
      };
    });
}
