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
