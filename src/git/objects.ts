import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gitFields, gitLine, runGit, type GitPlace } from './plumbing';
import { SHARDYARD_IDENTITY, type Identity } from './repository';

export interface Entry {
  mode: string;
  oid: string;
}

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

/** Fields are read as Latin-1, which keeps every byte of a name that is not UTF-8. */
async function rawDiff(place: GitPlace, from: string, to: string) {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to];
  const fields = (await runGit(place, args)).stdout.toString('latin1').split('\0');
  const changes = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [oldMode = '', newMode = '', oldOid = '', newOid = ''] = fields[at]?.slice(1).split(' ') ?? [];
    const rawPath = fields[at + 1] ?? '';
    const before = { mode: oldMode, oid: oldOid };
    const after = { mode: newMode, oid: newOid };
    changes.push({ rawPath, path: Buffer.from(rawPath, 'latin1').toString(), before, after });
  }
  return changes;
}

export async function changedFiles(place: GitPlace, from: string, to: string): Promise<ChangedFile[]> {
  const present = (entry: Entry) => (entry.mode === '000000' ? undefined : entry);
  return (await rawDiff(place, from, to)).map((change) => ({
    path: change.path,
    before: present(change.before),
    after: present(change.after),
  }));
}

/** A unified diff that no tracked file can change or hide. */
export async function unifiedDiff(
  place: GitPlace,
  from: string,
  to: string,
  { paths = [], context = 3 }: { paths?: readonly string[]; context?: number } = {},
): Promise<string> {
  const flags = ['-p', `-U${context}`, '--no-renames', '--no-ext-diff', '--no-textconv'];
  const args = ['-c', 'core.quotePath=false', 'diff-tree', ...flags, from, to, '--', ...paths];
  // With no files and no index to read .gitattributes from, `-diff` cannot make a text file look binary.
  const env = { GIT_LITERAL_PATHSPECS: '1', GIT_INDEX_FILE: path.join(place.gitDir, 'no-index') };
  return (await runGit({ ...place, workTree: place.gitDir }, args, { env })).stdout.toString();
}

/** Reads many blobs with one process. A name is an object id or `commit:path`; what is not a blob is undefined. */
export async function readBlobs(place: GitPlace, names: readonly string[]): Promise<(Buffer | undefined)[]> {
  if (names.length === 0) return [];
  const input = names.map((name) => `${name}\0`).join('');
  const { stdout } = await runGit(place, ['cat-file', '--batch', '-z'], { input });
  let at = 0;
  return names.map((name) => {
    const missing = Buffer.from(`${name} missing\n`);
    if (missing.equals(stdout.subarray(at, at + missing.length))) {
      at += missing.length;
      return undefined;
    }
    const start = stdout.indexOf('\n', at) + 1;
    const [, type, size = 0] = stdout.toString('latin1', at, start - 1).split(' ');
    at = type === 'submodule' ? start : start + Number(size) + 1;
    return type === 'blob' ? stdout.subarray(start, at - 1) : undefined;
  });
}

export const listFiles = (place: GitPlace, commit: string): Promise<string[]> =>
  gitFields(place, ['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]);

export function commitTree(
  place: GitPlace,
  tree: string,
  parents: string[],
  message: string,
  { name, email }: Identity = SHARDYARD_IDENTITY,
): Promise<string> {
  const env = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
  return gitLine(place, args, { input: `${message.replaceAll('\0', '').trim()}\n`, env });
}

/** The tree of `result`, with these paths as they are in `base`. */
export async function revertPaths(place: GitPlace, base: string, result: string, paths: readonly string[]) {
  const unwanted = new Set(paths);
  const entries = (await rawDiff(place, base, result))
    .filter((change) => unwanted.has(change.path))
    .map(({ before, rawPath }) => `${before.mode} ${before.oid}\t${rawPath}\0`);
  const env = { GIT_INDEX_FILE: path.join(tmpdir(), `shardyard-index-${randomUUID()}`) };
  try {
    await runGit(place, ['read-tree', result], { env });
    const input = Buffer.from(entries.join(''), 'latin1');
    await runGit(place, ['update-index', '-z', '--index-info'], { env, input });
    return await gitLine(place, ['write-tree'], { env });
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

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
  if (!tree) throw new Error(`git could not merge ${theirs} into ${ours}.`);
  return exitCode === 0 ? { tree } : { tree, conflicts: paths };
}
