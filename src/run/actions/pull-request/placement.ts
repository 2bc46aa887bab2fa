import type { LineRange } from '../../../base/finding';
import { unifiedDiff } from '../../../git/objects';
import type { Repository } from '../../../git/repository';
import { diffsByFile, followLines, readFileDiff, type Hunk } from '../../../review/packets/diff';
import type { RunFinding } from '../../model/findings';

export interface PlacedFinding {
  /** With the lines that it has in the head commit, or none if they have been rewritten. */
  finding: RunFinding;
  /** The part of those lines that the pull request's diff shows. */
  shown?: LineRange;
}

const GITHUB_CONTEXT = 3;
const PATHS_PER_CALL = 100;

async function hunksByFile(
  repo: Repository,
  from: string,
  to: string,
  findings: RunFinding[],
  context: number,
) {
  const files = from === to ? [] : [...new Set(findings.flatMap((it) => it.file_path ?? []))];
  const hunks = new Map<string | null, Hunk[]>();
  for (let at = 0; at < files.length; at += PATHS_PER_CALL) {
    const diff = await unifiedDiff(repo, from, to, { paths: files.slice(at, at + PATHS_PER_CALL), context });
    for (const [file, text] of diffsByFile(diff)) hunks.set(file, readFileDiff(text).hunks);
  }
  return hunks;
}

const shownPart = ({ start, end }: LineRange, hunks: Hunk[]) =>
  hunks
    .map(({ newStart, newCount }) => ({
      start: Math.max(start, newStart),
      end: Math.min(end, newStart + newCount - 1),
    }))
    .find((part) => part.start <= part.end);

/** Finds each finding's lines in `head`, and in the diff from `fork` to it. */
export async function placeFindings(
  repo: Repository,
  findings: RunFinding[],
  fork: string,
  head: string,
): Promise<PlacedFinding[]> {
  const located = findings.filter((it) => it.line_range);
  const since = new Map<string, Map<string | null, Hunk[]>>();
  for (const commit of new Set(located.map((it) => it.commit))) {
    const own = located.filter((it) => it.commit === commit);
    since.set(commit, await hunksByFile(repo, commit, head, own, 0));
  }
  const whole = await hunksByFile(repo, fork, head, located, GITHUB_CONTEXT);
  return findings.map((finding) => {
    const { commit, file_path, line_range } = finding;
    const lines = line_range && followLines(line_range, since.get(commit)?.get(file_path) ?? []);
    return {
      finding: { ...finding, line_range: lines },
      shown: lines ? shownPart(lines, whole.get(file_path) ?? []) : undefined,
    };
  });
}
