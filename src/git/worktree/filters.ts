import { existsSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { findProgram, whereSought } from '../../base/programs';
import { gitLine, runGit } from '../plumbing';
import type { Repository } from '../repository';
import { userSettings } from '../user-settings';

/** A checkout shows only that the smudge half of a filter works. The clean half first runs after an agent was paid. */
export async function requireFilters(repo: Repository, commit: string): Promise<void> {
  const settings = await userSettings(repo);
  const execPath = () => gitLine(repo, ['--exec-path']);
  for (const [key, command] of settings) {
    const [, name, half] = /^filter\.(.+)\.(process|clean|smudge)$/.exec(key) ?? [];
    if (!name || !/^(true|yes|on|1)$/i.test(settings.get(`filter.${name}.required`) ?? '')) continue;
    if (half !== 'process' && settings.get(`filter.${name}.process`)) continue;
    const program = /^\s*([\w./+-]+)(\s[^|&;]*)?$/.exec(command)?.[1];
    if (!program || findProgram(program, repo.workTree)) continue;
    const search = ['grep', '-q', '-w', '-F', `filter=${name}`, commit, '--', ':(glob)**/.gitattributes'];
    if ((await runGit(repo, search, { accept: [1] })).exitCode !== 0) continue;
    // Git puts its own folder on a filter's PATH.
    if (findProgram(path.join(await execPath(), program), repo.workTree)) continue;
    throw new SetupError(
      `This repository requires the git filter "${name}", but its program ${program} ` +
        `${whereSought(program, repo.workTree)}. Install it, or correct ${key} in git's configuration.`,
    );
  }
}

/**
 * Someone who fetches LFS content only on request gets pointers from a checkout, even for what they have fetched.
 * Gives the folder that has such a user's content.
 */
export async function unsmudgedLfsStore(
  repo: Repository,
  gitDirs: readonly string[],
): Promise<string | undefined> {
  const store = gitDirs.map((it) => path.join(it, 'lfs')).find((it) => existsSync(path.join(it, 'objects')));
  const filter = store && (await userSettings(repo)).get('filter.lfs.process');
  if (!filter) return undefined;
  const skips = filter.includes('--skip') || /^(true|yes|on|1)$/i.test(process.env.GIT_LFS_SKIP_SMUDGE ?? '');
  return skips ? store : undefined;
}

export const isLfsPointer = (bytes: Buffer): boolean =>
  bytes.length < 1024 && bytes.toString().startsWith('version https://git-lfs.github.com/spec/');
