import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { cannotWrite } from '../base/files';
import { runGit, type GitPlace } from './plumbing';
import { askAboutObjects, askGit } from './standing';
import { END_OF_ANSWER } from './standing-process';

/* Git's object store, read and written without a new process for each object. */

interface GitObject {
  oid: string;
  type: string;
  content: Buffer;
}

const READ = ['cat-file', '--batch', '-z'];
const MISSING = ' missing\n';
/** In an answer of `cat-file`, only the last line, which ends it, says so. */
export const lacksNone = (answer: Buffer): boolean =>
  answer.indexOf(MISSING) === answer.length - MISSING.length;
const FROM_OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?($|:|\^\{)/;

/** A name is any that git knows, such as an object id or `commit:path`. What is missing is undefined. */
export async function readObjects(
  place: GitPlace,
  names: readonly string[],
): Promise<(GitObject | undefined)[]> {
  if (names.length === 0) return [];
  const input = [...names, END_OF_ANSWER].map((name) => `${name}\0`).join('');
  // HEAD is another commit in each worktree, and refs move.
  const stdout = names.every((name) => FROM_OBJECT_ID.test(name))
    ? await askAboutObjects(place, READ, { input, ending: `${END_OF_ANSWER}${MISSING}` }, lacksNone)
    : (await runGit(place, READ, { input })).stdout;
  let at = 0;
  return names.map((name) => {
    const missing = Buffer.from(`${name} missing\n`);
    if (missing.equals(stdout.subarray(at, at + missing.length))) {
      at += missing.length;
      return undefined;
    }
    const start = stdout.indexOf('\n', at) + 1;
    const [oid = '', type = '', size] = stdout.toString('latin1', at, start - 1).split(' ');
    // A submodule's commit has no content here.
    at = size === undefined ? start : start + Number(size) + 1;
    return size === undefined ? undefined : { oid, type, content: stdout.subarray(start, at - 1) };
  });
}

/** Gives the commit's id. Git checks its form. */
export async function writeCommit(place: GitPlace, content: string) {
  const file = path.join(place.commonDir ?? place.gitDir, `shardyard-commit-${randomUUID()}`);
  try {
    try {
      writeFileSync(file, content, { mode: 0o600 });
    } catch (error) {
      throw cannotWrite(file, error);
    }
    const args = ['hash-object', '-w', '-t', 'commit', '--no-filters', '--stdin-paths'];
    return (await askGit(place, args, { input: `${file}\n`, ending: '\n' })).toString().trimEnd();
  } finally {
    rmSync(file, { force: true });
  }
}
