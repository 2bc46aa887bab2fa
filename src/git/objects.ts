import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { memo } from '../base/memo';
import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';
import { SHARDYARD_IDENTITY, type Identity } from './repository';
import { askAboutObjects } from './standing';
import { END_OF_ANSWER } from './standing-process';
import { lacksNone, readObjects, writeCommit } from './store';
import { asText, isObjectId, missingObject, rememberTree, treeOf, type Entry } from './trees';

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

/** A changed file whose path is Latin-1, which keeps every byte of one that is not UTF-8. */
export type RawChange = Omit<ChangedFile, 'path'> & { rawPath: string };

const DIFF = ['diff-tree', '--stdin', '-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none'];
const DIFF_RECORD = /:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g;

export async function rawChanges(place: GitPlace, from: string, to: string): Promise<RawChange[]> {
  const pair = (await Promise.all([treeOf(place, from), treeOf(place, to)])).join(' ');
  // Git echoes a line that names no object.
  const ending = `${END_OF_ANSWER}\n`;
  const question = { input: `${pair}\n${ending}`, ending };
  const answer = (await askAboutObjects(place, DIFF, question, (it) => it.includes(pair))).toString('latin1');
  // Git passes over a tree that it cannot read, which must not look like no change.
  if (!answer.startsWith(pair)) throw missingObject(`${from} or ${to}`);
  const entry = (mode = '', oid = '') => (Number(mode) ? { mode, oid } : undefined);
  return Array.from(answer.matchAll(DIFF_RECORD), ([, oldMode, mode, oldId, id, rawPath = '']) => ({
    rawPath,
    before: entry(oldMode, oldId),
    after: entry(mode, id),
  }));
}

export const changedFiles = async (place: GitPlace, from: string, to: string): Promise<ChangedFile[]> =>
  (await rawChanges(place, from, to)).map(({ rawPath, ...sides }) => ({ path: asText(rawPath), ...sides }));

/** In bytes. Git takes many times a file's size in memory to compare its lines. */
const LARGEST_DIFFED_FILE = 8 * 1024 * 1024;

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

/** Throws when git lacks the blob. `file` is what the error calls it. */
export async function readBlob(place: GitPlace, oid: string, file: string): Promise<Buffer> {
  const [bytes] = await readBlobs(place, [oid]);
  if (!bytes) throw missingObject(file);
  return bytes;
}

const blobsOf = ({ before, after }: ChangedFile) => [before, after].filter(isRegularFile).map((it) => it.oid);

/** For both sides of each file. */
export const sizesOf = (place: GitPlace, files: readonly ChangedFile[]): Promise<Map<string, number>> =>
  blobSizes(place, files.flatMap(blobsOf));

/** In bytes, by object id. Nothing is read, so a huge file costs no memory. */
export async function blobSizes(place: GitPlace, oids: readonly string[]): Promise<Map<string, number>> {
  if (oids.length === 0) return new Map();
  const question = {
    input: `${[...oids, END_OF_ANSWER].join('\n')}\n`,
    ending: `${END_OF_ANSWER} missing\n`,
  };
  const answer = await askAboutObjects(place, ['cat-file', '--batch-check'], question, lacksNone);
  const lines = answer.toString().matchAll(/^(\w+) blob (\d+)$/gm);
  return new Map(Array.from(lines, ([, oid = '', size]) => [oid, Number(size)]));
}

/** The files that are too large to diff, before or after the change. */
export async function tooLargeToDiff(place: GitPlace, files: readonly ChangedFile[]): Promise<ChangedFile[]> {
  const sizes = await sizesOf(place, files);
  return files.filter((file) => blobsOf(file).some((oid) => (sizes.get(oid) ?? 0) > LARGEST_DIFFED_FILE));
}

type ListedEntry = Readonly<Entry & { path: string }>;

/** The proposal, the prompts and the gates all list the commit that a run starts from. */
const listings = memo<ListedEntry[]>(1, 5000);

/** The files and submodules of a tree, or those at or below these paths. */
export function listEntries(
  place: GitPlace,
  tree: string,
  paths: readonly string[] = [],
): Promise<readonly ListedEntry[]> {
  const args = ['ls-tree', '-r', '-z', '--full-tree', tree, '--', ...paths.map((it) => `:(literal)${it}`)];
  const list = async () =>
    (await gitFields(place, args)).map((line) => {
      const tab = line.indexOf('\t');
      const oid = line.slice(line.lastIndexOf(' ', tab) + 1, tab);
      return { mode: line.slice(0, line.indexOf(' ')), oid, path: line.slice(tab + 1) };
    });
  return paths.length === 0 && isObjectId(tree) ? listings(`${place.gitDir}\0${tree}`, list) : list();
}

export const listFiles = async (place: GitPlace, commit: string): Promise<string[]> =>
  (await listEntries(place, commit)).map((it) => it.path);

/** The time as a commit has it: seconds, then the local offset. */
const timeNow = (now = new Date()) =>
  `${Math.floor(now.getTime() / 1000)} ${/[+-]\d{4}/.exec(now.toTimeString())?.[0] ?? '+0000'}`;

/** `tree` may name a commit, for its tree. `parents` are object ids. */
export async function commitTree(
  place: GitPlace,
  tree: string,
  parents: string[],
  message: string,
  { name, email }: Identity = SHARDYARD_IDENTITY,
  time = timeNow(),
): Promise<string> {
  const plain = (text: string) => text.replace(/[<>\n\0]/g, '');
  const signature = `${plain(name)} <${plain(email)}> ${time}`;
  const root = await treeOf(place, tree);
  const lines = [
    `tree ${root}`,
    ...[...new Set(parents)].map((parent) => `parent ${parent}`),
    `author ${signature}`,
    `committer ${signature}`,
    '',
    message.replaceAll('\0', '').trim(),
  ];
  const commit = await writeCommit(place, `${lines.join('\n')}\n`);
  rememberTree(place, commit, root);
  return commit;
}

/** The tree of `result`, with these paths as they are in `base`. */
export async function revertPaths(place: GitPlace, base: string, result: string, paths: readonly string[]) {
  const unwanted = new Set(paths);
  const entries = (await rawChanges(place, base, result))
    .filter((change) => unwanted.has(asText(change.rawPath)))
    .map(
      ({ before, after, rawPath }) => `${before?.mode ?? 0} ${(before ?? after)?.oid ?? ''}\t${rawPath}\0`,
    );
  return updatedTree(place, result, ['--index-info'], Buffer.from(entries.join(''), 'latin1'));
}

/** Gives `work` the environment for an index that starts empty and is thrown away. */
export function withSpareIndex<T>(work: (env: { GIT_INDEX_FILE: string }) => Promise<T>): Promise<T> {
  const env = { GIT_INDEX_FILE: path.join(tmpdir(), `shardyard-index-${randomUUID()}`) };
  return work(env).finally(() => rmSync(env.GIT_INDEX_FILE, { force: true }));
}

/** The tree of `revision` after `git update-index`, which gets an index of its own. */
export function updatedTree(
  place: GitPlace,
  revision: string,
  flags: string[],
  input: string | Buffer,
  settings: string[] = [],
): Promise<string> {
  return withSpareIndex(async (env) => {
    await runGit(place, ['read-tree', revision], { env });
    await runGit(place, [...settings, 'update-index', '-z', ...flags], { env, input });
    return gitLine(place, ['write-tree'], { env });
  });
}

/** What a merge adds to the name of a file that is in a folder's way. */
export const MOVED_ASIDE = /~[0-9a-f]{40,}$/;

export interface Merge {
  tree: string;
  conflicts?: string[];
}

/** Merges without touching any file. Attributes such as `merge=union` come from the work tree of `place`. */
export async function mergeCommits(place: GitPlace, ours: string, theirs: string): Promise<Merge> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { exitCode, stdout } = await runGit(place, args, { accept: [1] });
  const [tree, ...paths] = stdout.toString().split('\0').filter(Boolean);
  // A bad revision also exits with 1, but prints no tree.
  if (!tree)
    throw new Error(`git could not merge ${theirs} into ${ours}. Run "git fsck" to check the repository.`);
  rememberTree(place, tree);
  return exitCode === 0 ? { tree } : { tree, conflicts: paths };
}
