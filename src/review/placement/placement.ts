import type { LineRange, LineResolution, VendorFinding } from '../../base/finding';
import { withoutUndefined } from '../../base/values';
import { linesBetween, mentionsIn } from '../answers/locations';
import type { Hunk } from '../packets/diff';
import { findQuote, type ReviewedFile, type ReviewedTree } from './reviewed-tree';

interface Spot {
  file_path?: string;
  line_range?: LineRange;
  line_resolution: LineResolution;
}

/** A match this close to the reviewer's own lines is the one they mean, changed or not. */
const NEAR_LINES = 3;

/** Where a line of the old file is now; for a removed line, where its replacement or the gap starts. */
function lineAfterChange(line: number, hunks: readonly Hunk[]): number {
  const hunk = hunks.findLast(({ oldStart }) => oldStart <= line);
  if (!hunk) return line;
  const past = line - (hunk.oldStart + hunk.oldCount);
  if (past >= 0) return hunk.newStart + hunk.newCount + past;
  return hunk.newStart + Math.min(line - hunk.oldStart, Math.max(0, hunk.newCount - 1));
}

function bestMatch(matches: LineRange[], isChanged: (range: LineRange) => boolean, hint?: LineRange) {
  const distance = (range: LineRange) => (hint ? linesBetween(range, hint) : 0);
  const near = matches.filter((range) => hint && distance(range) <= NEAR_LINES);
  const pool = [near, matches.filter(isChanged)].find((ranges) => ranges.length > 0) ?? matches;
  return pool.toSorted((a, b) => distance(a) - distance(b) || Number(isChanged(b)) - Number(isChanged(a)))[0];
}

const touches = (range: LineRange, start: number, count: number) =>
  count > 0 && range.start < start + count && range.end >= start;

function spotOfQuote(file: ReviewedFile, quote: string, hint?: LineRange): Spot | undefined {
  const { path: file_path, hunks, after, before } = file;
  const isAdded = (range: LineRange) => hunks.some((it) => touches(range, it.newStart, it.newCount));
  const current = bestMatch(findQuote(after, quote, 'new'), isAdded, hint);
  if (current && isAdded(current)) return { file_path, line_range: current, line_resolution: 'hunk_new' };

  const isRemoved = (range: LineRange) => hunks.some((it) => touches(range, it.oldStart, it.oldCount));
  const moved = (line: number) => Math.min(lineAfterChange(line, hunks), after.lineCount);
  const removed = findQuote(before, quote, 'old')
    .filter((range) => after.lineCount > 0 && (!current || isRemoved(range)))
    .map(({ start, end }) => ({ start: moved(start), end: moved(end) }));
  const gap = bestMatch(removed, () => true, hint);
  // The removed lines come before an unchanged copy of them, unless the reviewer points at that copy.
  const copyIsNearer = current && gap && hint && linesBetween(current, hint) < linesBetween(gap, hint);
  if (gap && !copyIsNearer) return { file_path, line_range: gap, line_resolution: 'hunk_old' };
  return current && { file_path, line_range: current, line_resolution: 'file' };
}

function spotInFile(file: ReviewedFile, finding: VendorFinding, inText: LineRange[]): Spot {
  const { existing_code: quote, line_range: own } = finding;
  const quoted = quote === undefined ? undefined : spotOfQuote(file, quote, own ?? inText[0]);
  if (quoted) return quoted;
  const { lineCount } = file.after;
  const range = [own, ...inText].find((it) => it && it.start <= lineCount);
  if (!range) return { file_path: file.path, line_resolution: 'unresolved' };
  const line_range = { start: range.start, end: Math.min(range.end, lineCount) };
  return { file_path: file.path, line_range, line_resolution: range === own ? 'vendor' : 'text' };
}

/** With no file to go by, a quote counts only if just one changed file has it. */
async function spotInChange(tree: ReviewedTree, quote: string, hint?: LineRange): Promise<Spot | undefined> {
  const spots: Spot[] = [];
  for (const file of tree.changed) {
    const spot = spotOfQuote(await tree.read(file), quote, hint);
    if (spot) spots.push(spot);
  }
  const added = spots.filter((spot) => spot.line_resolution === 'hunk_new');
  return [added, spots].find((candidates) => candidates.length === 1)?.[0];
}

async function spotOf(finding: VendorFinding, tree: ReviewedTree): Promise<Spot | undefined> {
  const { description, resolution = '', file_path: spelled, existing_code: quote, line_range } = finding;
  const mentions = mentionsIn(`${description}\n${resolution}`).flatMap(({ path, lines }) => {
    const file = lines && tree.resolve(path);
    return lines && file ? { file, lines } : [];
  });
  const linesIn = (file: string) => mentions.filter((it) => it.file === file).map((it) => it.lines);
  const own = spelled === undefined ? undefined : tree.resolve(spelled);
  if (own !== undefined) return spotInFile(await tree.read(own), finding, linesIn(own));

  // The reviewer's range belongs to a file that is not there, so it says nothing of any other.
  const rangeless = { ...finding, line_range: undefined };
  const file = mentions[0]?.file;
  const mentioned =
    file === undefined ? undefined : spotInFile(await tree.read(file), rangeless, linesIn(file));
  const byQuote = mentioned && !['text', 'unresolved'].includes(mentioned.line_resolution);
  if (byQuote || quote === undefined || spelled !== undefined) return mentioned;
  return (await spotInChange(tree, quote, line_range)) ?? mentioned;
}

/** Puts findings on lines of the reviewed commit. None is dropped: what cannot be placed has no location. */
export async function placeFindings(
  findings: readonly VendorFinding[],
  tree: ReviewedTree,
): Promise<VendorFinding[]> {
  const placed: VendorFinding[] = [];
  for (const finding of findings) {
    const spot = await spotOf(finding, tree);
    placed.push(
      withoutUndefined({
        ...finding,
        file_path: spot?.file_path,
        line_range: spot?.line_range,
        line_resolution: spot?.line_resolution ?? 'unresolved',
        reported_path: spot ? undefined : finding.file_path,
      }),
    );
  }
  return placed;
}
