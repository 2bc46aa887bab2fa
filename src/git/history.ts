import { count } from '../base/text';
import { gitFields, gitLines, type GitPlace } from './plumbing';

/** The commits that `to` has and `from` lacks, each with its parents' ids and the files that it changes. */
export async function commitsBetween(place: GitPlace, from: string, to: string) {
  const lines = await gitLines(place, ['rev-list', '--parents', `${from}..${to}`]);
  const commits = new Map(
    lines.map((line) => {
      const [id = '', ...parents] = line.split(' ');
      return [id, { parents: parents.join(' '), files: [] as string[] }];
    }),
  );
  const args = ['diff-tree', '--stdin', '-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none'];
  const fields = await gitFields(place, args, { input: lines.map((line) => `${line}\n`).join('') });
  let files: string[] | undefined;
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? '';
    if (field.startsWith(':')) files?.push(fields[++at] ?? '');
    else files = commits.get(field)?.files;
  }
  return commits;
}

/** The new name of each file that was renamed, by its old one. */
export async function renamesBetween(
  place: GitPlace,
  from: string,
  to: string,
): Promise<Map<string, string>> {
  const args = ['diff-tree', '-r', '-z', '--find-renames', '--diff-filter=R', '--name-status', from, to];
  const fields = await gitFields(place, args);
  const renames = new Map<string, string>();
  for (let at = 0; at < fields.length; at += 3) renames.set(fields[at + 1] ?? '', fields[at + 2] ?? '');
  return renames;
}

/** Both numbers are null for a binary file. */
export interface LineCount {
  path: string;
  added: number | null;
  removed: number | null;
}

export async function lineCounts(place: GitPlace, from: string, to: string): Promise<LineCount[]> {
  const fields = await gitFields(place, ['diff-tree', '-r', '-z', '--numstat', '--no-renames', from, to]);
  const lines = (text = '-') => (text === '-' ? null : Number(text));
  return fields.map((field) => {
    const [added, removed, ...name] = field.split('\t');
    return { path: name.join('\t'), added: lines(added), removed: lines(removed) };
  });
}

export function describeLineCounts(files: readonly LineCount[]): string {
  const total = (side: 'added' | 'removed') => files.reduce((sum, it) => sum + (it[side] ?? 0), 0);
  return `${count(files.length, 'file')} changed, +${total('added')} -${total('removed')}`;
}
