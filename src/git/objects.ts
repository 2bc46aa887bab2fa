import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';
import { SHARDYARD_IDENTITY, type Identity } from './repository';
import { readObjects, writeObject } from './store';
import { asText, diffTrees, joinTrees, memo, treeOf, type Entry } from './trees';

/** A rename is a deletion and an addition, so that both paths are gated. */
export interface ChangedFile {
  path: string;
  /** Absent for a new file. */
  before?: Entry;
  /** Absent for a deleted file. */
  after?: Entry;
}

export const isRegularFile = (entry: Entry | undefined): entry is Entry =>
  entry?.mode.startsWith('100') ?? false;

const KEPT_DIFFERENCES = 16;

/** A job's prompt, gates and landing ask for the same few differences. */
const knownChanges = memo<ChangedFile[]>(KEPT_DIFFERENCES);

export async function changedFiles(place: GitPlace, from: string, to: string): Promise<ChangedFile[]> {
  const roots = await Promise.all([treeOf(place, from), treeOf(place, to)]);
  const find = async () =>
    (await diffTrees(place, ...roots)).map(({ rawPath, before, after }) => ({
      path: asText(rawPath),
      before,
      after,
    }));
  return [...(await knownChanges(roots.join(), find))];
}

/** In bytes. Git takes many times a file's size in memory to compare its lines. */
export const LARGEST_DIFFED_FILE = 8 * 1024 * 1024;

/** A unified diff that no tracked file can change or hide. A file over `LARGEST_DIFFED_FILE` shows as binary. */
export async function unifiedDiff(
  place: GitPlace,
  from: string,
  to: string,
  { paths = [], context = 3 }: { paths?: readonly string[]; context?: number } = {},
): Promise<string> {
  const flags = ['-p', `-U${context}`, '--no-renames', '--no-ext-diff', '--no-textconv'];
  const settings = ['-c', 'core.quotePath=false', '-c', `core.bigFileThreshold=${LARGEST_DIFFED_FILE}`];
  const args = [...settings, 'diff-tree', ...flags, from, to, '--', ...paths];
  // With no files and no index to read .gitattributes from, `-diff` cannot make a text file look binary.
  const env = { GIT_LITERAL_PATHSPECS: '1', GIT_INDEX_FILE: path.join(place.gitDir, 'no-index') };
  return (await runGit({ ...place, workTree: place.gitDir }, args, { env })).stdout.toString();
}

/** A name is an object id or `commit:path`; what is not a blob is undefined. */
export async function readBlobs(place: GitPlace, names: readonly string[]): Promise<(Buffer | undefined)[]> {
  return (await readObjects(place, names)).map((it) => (it?.type === 'blob' ? it.content : undefined));
}

/** Those of these files that are too large to diff, before or after. No content is read. */
export async function tooLargeToDiff(place: GitPlace, files: readonly ChangedFile[]): Promise<ChangedFile[]> {
  const oidsOf = ({ before, after }: ChangedFile) =>
    [before, after].filter(isRegularFile).map((it) => it.oid);
  const oids = files.flatMap(oidsOf);
  if (oids.length === 0) return [];
  const input = oids.map((oid) => `${oid}\n`).join('');
  const sizes = (await gitLine(place, ['cat-file', '--batch-check=%(objectsize)'], { input })).split('\n');
  const large = new Set(oids.filter((_, at) => Number(sizes[at]) > LARGEST_DIFFED_FILE));
  return files.filter((file) => oidsOf(file).some((oid) => large.has(oid)));
}

export const listFiles = (place: GitPlace, commit: string): Promise<string[]> =>
  gitFields(place, ['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]);

/** The files and submodules of a tree, or those at or below these paths. */
export async function listEntries(
  place: GitPlace,
  tree: string,
  paths: readonly string[] = [],
): Promise<(Entry & { path: string })[]> {
  const args = ['ls-tree', '-r', '-z', '--full-tree', tree, '--', ...paths.map((it) => `:(literal)${it}`)];
  return (await gitFields(place, args)).map((line) => {
    const tab = line.indexOf('\t');
    const oid = line.slice(line.lastIndexOf(' ', tab) + 1, tab);
    return { mode: line.slice(0, line.indexOf(' ')), oid, path: line.slice(tab + 1) };
  });
}

/** The time as a commit has it: seconds, then the local offset. */
function timeNow(): string {
  const now = new Date();
  const east = -now.getTimezoneOffset();
  const offset = Math.trunc(Math.abs(east) / 60) * 100 + (Math.abs(east) % 60);
  return `${Math.floor(now.getTime() / 1000)} ${east < 0 ? '-' : '+'}${String(offset).padStart(4, '0')}`;
}

/** `tree` may name a commit, for its tree. `parents` are object ids. */
export async function commitTree(
  place: GitPlace,
  tree: string,
  parents: string[],
  message: string,
  { name, email }: Identity = SHARDYARD_IDENTITY,
): Promise<string> {
  const plain = (text: string) => text.replace(/[<>\n\0]/g, '');
  const signature = `${plain(name)} <${plain(email)}> ${timeNow()}`;
  const lines = [
    `tree ${await treeOf(place, tree)}`,
    ...[...new Set(parents)].map((parent) => `parent ${parent}`),
    `author ${signature}`,
    `committer ${signature}`,
    '',
    message.replaceAll('\0', '').trim(),
  ];
  return writeObject(place, 'commit', Buffer.from(`${lines.join('\n')}\n`));
}

/** The tree of `result`, with these paths as they are in `base`. */
export async function revertPaths(place: GitPlace, base: string, result: string, paths: readonly string[]) {
  const unwanted = new Set(paths);
  const entries = (await diffTrees(place, await treeOf(place, base), await treeOf(place, result)))
    .filter((change) => unwanted.has(asText(change.rawPath)))
    .map(
      ({ before, after, rawPath }) => `${before?.mode ?? 0} ${(before ?? after)?.oid ?? ''}\t${rawPath}\0`,
    );
  return updatedTree(place, result, ['--index-info'], Buffer.from(entries.join(''), 'latin1'));
}

/** The tree of `revision` after `git update-index`, which gets an index of its own. */
export async function updatedTree(
  place: GitPlace,
  revision: string,
  flags: string[],
  input: string | Buffer,
): Promise<string> {
  const env = { GIT_INDEX_FILE: path.join(tmpdir(), `shardyard-index-${randomUUID()}`) };
  try {
    await runGit(place, ['read-tree', revision], { env });
    await runGit(place, ['update-index', '-z', ...flags], { env, input });
    return await gitLine(place, ['write-tree'], { env });
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

export interface Merge {
  tree: string;
  conflicts?: string[];
}

/**
 * Merges without touching any file. Attributes such as `merge=union` come from the work tree of `place`.
 * It is quicker when told the `base` that git would find.
 */
export async function mergeCommits(
  place: GitPlace,
  ours: string,
  theirs: string,
  base?: string,
): Promise<Merge> {
  const roots =
    base && (await Promise.all([treeOf(place, base), treeOf(place, ours), treeOf(place, theirs)]));
  const joined = roots && (await joinTrees(place, ...roots));
  if (joined) return { tree: joined };
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { exitCode, stdout } = await runGit(place, args, { accept: [1] });
  const [tree, ...paths] = stdout.toString().split('\0').filter(Boolean);
  // A bad revision also exits with 1, but prints no tree.
  if (!tree) throw new Error(`git could not merge ${theirs} into ${ours}.`);
  return exitCode === 0 ? { tree } : { tree, conflicts: paths };
}
