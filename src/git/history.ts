import { gitFields, runGit, type GitPlace } from './plumbing';

/** The commits that `to` has and `from` lacks, each with its parents' ids and the files that it changes. */
export async function commitsBetween(place: GitPlace, from: string, to: string) {
  const { stdout } = await runGit(place, ['rev-list', '--parents', `${from}..${to}`]);
  const commits = new Map(
    stdout
      .toString()
      .split('\n')
      .filter(Boolean)
      .map((line) => {
        const [id = '', ...parents] = line.split(' ');
        return [id, { parents: parents.join(' '), files: [] as string[] }];
      }),
  );
  const args = ['diff-tree', '--stdin', '-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none'];
  const fields = await gitFields(place, args, { input: stdout });
  let files: string[] | undefined;
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? '';
    if (field.startsWith(':')) files?.push(fields[++at] ?? '');
    else files = commits.get(field)?.files;
  }
  return commits;
}
