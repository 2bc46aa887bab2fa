import { commitTree, mergeCommits, readBlobs, revertPaths, updatedTree } from './objects';
import { gitFields, runGit, type GitPlace } from './plumbing';
import { asText, treeOf, type Entry } from './trees';

/* Merges of two lines of work, and replays of one on top of the other. No file or ref is touched. */

/** A side that lacks the file is undefined. */
export interface Conflict {
  path: string;
  /** Latin-1, which keeps every byte of a path that is not UTF-8. */
  rawPath: string;
  ours?: Entry;
  theirs?: Entry;
}

const STAGED = /^(\d+) (\w+) (\d)\t([^]+)$/;

/** With each side's version of every conflicted file. `base` is needed when `theirs` does not descend from it. */
export async function mergeBranches(place: GitPlace, ours: string, theirs: string, base?: string) {
  const other = base ? await commitTree(place, theirs, [base], 'Merge base') : theirs;
  const args = ['merge-tree', '--write-tree', '-z', '--no-messages', ours, other];
  const { stdout } = await runGit(place, args, { accept: [1] });
  const [tree, ...entries] = stdout.toString('latin1').split('\0').filter(Boolean);
  if (!tree)
    throw new Error(`git could not merge ${theirs} into ${ours}. Run "git fsck" to check the repository.`);
  const conflicts = new Map<string, Conflict>();
  for (const entry of entries) {
    const [, mode = '', oid = '', stage, rawPath = ''] = STAGED.exec(entry) ?? [];
    const conflict = conflicts.get(rawPath) ?? { path: asText(rawPath), rawPath };
    if (stage !== '1') conflict[stage === '2' ? 'ours' : 'theirs'] = { mode, oid };
    conflicts.set(rawPath, conflict);
  }
  return { tree, conflicts: [...conflicts.values()] };
}

/** `tree`, with one side's version of each of these files. */
export function withSide(
  place: GitPlace,
  tree: string,
  conflicts: readonly Conflict[],
  side: 'ours' | 'theirs',
): Promise<string> {
  const absent = { mode: '0', oid: '0'.repeat(tree.length) };
  const lines = conflicts.map(
    ({ rawPath, [side]: { mode, oid } = absent }) => `${mode} ${oid}\t${rawPath}\0`,
  );
  return lines.length > 0
    ? updatedTree(place, tree, ['--index-info'], Buffer.from(lines.join(''), 'latin1'))
    : treeOf(place, tree);
}

const MARKER = /^(<{7,}|>{7,}|\|{7,})( |$)|^={7}$/;

/** The numbers of the lines in a blob that look like conflict markers, and that neither side has as often. */
export async function markersLeft(
  place: GitPlace,
  oid: string,
  { ours, theirs }: Pick<Conflict, 'ours' | 'theirs'>,
): Promise<number[]> {
  const blobs = await readBlobs(place, [oid, ...[ours, theirs].flatMap((it) => it?.oid ?? [])]);
  const [lines = [], ...sides] = blobs.map((it) => it?.toString('latin1').split(/\r?\n/) ?? []);
  const known = sides.flat().filter((line) => MARKER.test(line));
  return lines.flatMap((line, at) => {
    if (!MARKER.test(line)) return [];
    const twin = known.indexOf(line);
    if (twin < 0) return at + 1;
    known.splice(twin, 1);
    return [];
  });
}

/**
 * The tree after each of these commits is replayed, starting from `onto`. `target` is the outcome of merging them all
 * at once, and a file that conflicts on the way is taken from there.
 */
export async function replayTrees(
  place: GitPlace,
  onto: string,
  commits: readonly { parent: string; commit: string }[],
  target: string,
): Promise<string[]> {
  const trees: string[] = [];
  const settled: string[] = [];
  for (const { parent, commit } of commits) {
    const ours = await commitTree(place, trees.at(-1) ?? onto, [parent], 'Merge base');
    const { tree, conflicts = [] } = await mergeCommits(place, ours, commit);
    settled.push(...conflicts);
    trees.push(settled.length > 0 ? await revertPaths(place, target, tree, settled) : tree);
  }
  return trees;
}

/** Each commit of `git log` with these arguments. `time` is its author's, as a commit has it. */
export async function readLog(place: GitPlace, revisions: string[], flags: string[] = []) {
  const format = ['-z', '--no-show-signature', '--date=raw', '--format=%H %P%n%ad%n%B'];
  const input = revisions.map((it) => `${it}\n`).join('');
  const entries = input ? await gitFields(place, ['log', ...format, ...flags, '--stdin'], { input }) : [];
  return entries.map((entry) => {
    const [ids = '', time = '', ...lines] = entry.split('\n');
    const [id = '', parent = ''] = ids.split(' ');
    return { id, parent, time, subject: lines[0] ?? '', message: lines.join('\n').trim() };
  });
}
