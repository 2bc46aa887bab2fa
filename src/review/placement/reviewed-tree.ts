import path from 'node:path';
import { changedFiles, listFiles, readBlobs, tooLargeToDiff, unifiedDiff } from '../../git/objects';
import { runGit, type GitPlace } from '../../git/plumbing';
import { diffsByFile, readFileDiff, type Hunk } from '../packets/diff';
import { endsWithPath, tidyPath, withoutDiffPrefix } from '../answers/locations';
import { toSource, type Source } from './quotes';

export interface ReviewedFile {
  path: string;
  after: Source;
  before: Source;
  /** Without context lines. */
  hunks: Hunk[];
}

/** The reviewed commit, read from git, since a reviewer's checkout may have been changed or reused. */
export interface ReviewedTree {
  /** The changed files that the commit still has. */
  changed: string[];
  /** The repository path that a reviewer's spelling means, if the commit has it. */
  resolve: (spelled: string) => string | undefined;
  read: (file: string) => Promise<ReviewedFile>;
  /** Whether any file of the commit has one of these pieces of a line. */
  holdsAny: (texts: readonly string[]) => Promise<boolean>;
}

export async function openReviewedTree(place: GitPlace, base: string, commit: string): Promise<ReviewedTree> {
  const [all, changes] = await Promise.all([listFiles(place, commit), changedFiles(place, base, commit)]);
  const files = new Set(all);
  const changed = changes.filter((it) => it.after).map((it) => it.path);
  const deleted = changes.filter((it) => !it.after).map((it) => it.path);
  const root = `${tidyPath(place.workTree)}/`;

  function resolve(spelled: string) {
    if (files.has(spelled)) return spelled;
    const tidy = tidyPath(spelled);
    if (tidy.startsWith(root)) return [tidy.slice(root.length)].find((file) => files.has(file));
    if (path.win32.isAbsolute(tidy)) {
      // The reviewer's checkout can be anywhere, so the longest ending that is a file wins.
      const parts = tidy.split('/');
      if (parts.includes('node_modules')) return undefined;
      return parts.map((_, at) => parts.slice(at).join('/')).find((file) => files.has(file));
    }
    const short = withoutDiffPrefix(tidy);
    const exact = [tidy, short].find((file) => files.has(file));
    if (exact !== undefined || deleted.includes(short)) return exact;
    const endings = [changed, all].map((list) => list.filter((file) => endsWithPath(file, short)));
    return endings.find((matches) => matches.length === 1)?.[0];
  }

  async function load(file: string): Promise<ReviewedFile> {
    const change = changes.find((it) => it.path === file);
    const isHuge = change && (await tooLargeToDiff(place, [change])).length > 0;
    // A name that is not UTF-8 cannot be given back to git, so a changed file goes by its object ids.
    const names = change
      ? [change.after?.oid ?? `${commit}:${file}`, change.before?.oid ?? `${base}:${file}`]
      : [`${commit}:${file}`, `${base}:${file}`];
    const paths = file.includes('\uFFFD') ? [] : [file];
    const [[after, before], diffs] = await Promise.all([
      readBlobs(place, isHuge ? [] : names),
      change?.after ? unifiedDiff(place, base, commit, { paths, context: 0 }) : '',
    ]);
    const diff = diffsByFile(diffs).get(file) ?? '';
    const source = (blob?: Buffer) => toSource(blob?.toString() ?? '');
    return { path: file, after: source(after), before: source(before), hunks: readFileDiff(diff).hunks };
  }

  const loaded = new Map<string, ReviewedFile>();
  async function read(file: string) {
    const content = loaded.get(file) ?? (await load(file));
    loaded.set(file, content);
    return content;
  }

  async function holdsAny(texts: readonly string[]) {
    const args = ['grep', '--quiet', '--fixed-strings', '-f', '-', commit, '--'];
    return (await runGit(place, args, { input: texts.join('\n'), accept: [1] })).exitCode === 0;
  }
  return { changed, resolve, read, holdsAny };
}
