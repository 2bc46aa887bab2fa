import { gitFields, gitLine } from './plumbing';
import type { Repository } from './repository';

export interface Remote {
  name: string;
  /** As configured, before any insteadOf. It may hold a password. */
  url: string;
}

/** The current branch's remote, else origin, else the only one. */
export async function findRemote(repo: Repository): Promise<Remote | undefined> {
  const [entries, branch] = await Promise.all([
    gitFields(repo, ['config', '-z', '--get-regexp', String.raw`^(remote\..*\.url|branch\..*\.remote)$`], {
      accept: [1],
    }),
    gitLine(repo, ['symbolic-ref', '--quiet', 'HEAD'], { accept: [1] }),
  ]);
  const settings = entries.map((entry) => entry.split('\n'));
  const remotes = settings.flatMap(([key = '', url = '']) =>
    key.startsWith('remote.') ? { name: key.slice('remote.'.length, -'.url'.length), url } : [],
  );
  const tracked = settings.findLast(([key]) => key === `branch.${branch.slice('refs/heads/'.length)}.remote`);
  const named = (name: string | undefined) => remotes.find((it) => it.name === name);
  const isOnlyOne = new Set(remotes.map((it) => it.name)).size === 1;
  return named(tracked?.[1]) ?? named('origin') ?? (isOnlyOne ? remotes[0] : undefined);
}
