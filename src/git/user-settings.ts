import { gitFields } from './plumbing';
import type { Repository } from './repository';

const known = new WeakMap<Repository, Promise<Map<string, string>>>();

/** The `filter.*`, `hook.*` and `core.ignoreCase` settings, read once. */
export function userSettings(repo: Repository): Promise<Map<string, string>> {
  const read = async () => {
    const args = ['config', '-z', '--get-regexp', '^(filter\\.|hook\\.|core\\.ignorecase$)'];
    const entries = await gitFields(repo, args, { accept: [1] });
    return new Map(
      entries.map((entry) => entry.split('\n')).map(([key = '', value = 'true']) => [key, value]),
    );
  };
  const settings = known.get(repo) ?? read();
  known.set(repo, settings);
  return settings;
}

/** Options that turn off the hooks in git's configuration. Git 2.54 can do that only by their names. */
export async function withoutNamedHooks(repo: Repository): Promise<string[]> {
  return [...(await userSettings(repo)).keys()]
    .filter((key) => /^hook\..+\.event$/.test(key))
    .flatMap((key) => ['-c', key.replace(/event$/, 'enabled=false')]);
}

/** Git sets this when it makes a repository on a disk that ignores letter case. */
export const ignoresCase = async (repo: Repository): Promise<boolean> =>
  /^(true|yes|on|1)$/i.test((await userSettings(repo)).get('core.ignorecase') ?? '');
