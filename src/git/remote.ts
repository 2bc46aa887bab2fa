import { headRef } from './checkout/checkout';
import { gitAsUser } from './checkout/as-user';
import { gitFields } from './plumbing';
import type { Repository } from './repository';

export interface Remote {
  name: string;
  /** As configured, before any insteadOf. It may hold a password. */
  url: string;
}

/** Where git would push the current branch, else origin, else the only one. */
export async function findRemote(repo: Repository): Promise<Remote | undefined> {
  const keys = String.raw`^(remote\.(.*\.url|pushdefault)|branch\..*\.(push)?remote)$`;
  const entries = await gitFields(repo, ['config', '-z', '--get-regexp', keys], { accept: [1] });
  const settings = entries.map((entry) => entry.split('\n'));
  const remotes = settings.flatMap(([key = '', url = '']) =>
    key.endsWith('.url') ? { name: key.slice('remote.'.length, -'.url'.length), url } : [],
  );
  const own = `branch.${(await headRef(repo)).slice('refs/heads/'.length)}`;
  const chosen = [`${own}.pushremote`, 'remote.pushdefault', `${own}.remote`]
    .map((name) => settings.findLast(([key]) => key === name))
    .find(Boolean);
  const named = (name: string | undefined) => remotes.find((it) => it.name === name);
  const isOnlyOne = new Set(remotes.map((it) => it.name)).size === 1;
  return named(chosen?.[1]) ?? named('origin') ?? (isOnlyOne ? remotes[0] : undefined);
}

/** Where those of these branches that the remote has are now. */
export async function remoteBranches(repo: Repository, { name }: Remote, branches: string[]) {
  const refs = branches.map((it) => `refs/heads/${it}`);
  const listing = await gitAsUser(repo, ['ls-remote', '--', name, ...refs], `git could not reach ${name}.`);
  const found = listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
  return new Map(Array.from(found, ([, commit = '', branch = '']) => [branch, commit]));
}

/** Brings in the commits of a branch, and moves no ref. */
export async function fetchBranch(repo: Repository, { name }: Remote, branch: string): Promise<void> {
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];
  const failure = `git could not fetch ${branch} from ${name}.`;
  await gitAsUser(repo, ['fetch', ...flags, '--', name, `refs/heads/${branch}`], failure);
}

/** Never by force, and with no tags, whatever git's configuration says. */
export async function pushCommit(
  repo: Repository,
  { name }: Remote,
  commit: string,
  ref: string,
): Promise<void> {
  const args = ['push', '--no-follow-tags', '--', name, `${commit}:${ref}`];
  await gitAsUser(repo, args, `git did not push to ${name}.`);
}

/** The commits that `to` has and none of `known` has, the newest first. */
export async function messagesOf(repo: Repository, to: string, known: string[]) {
  const args = ['log', '-z', '--no-show-signature', '--format=%h %B', to, '--not', ...known, '--'];
  return (await gitFields(repo, args)).map((entry) => {
    const gap = entry.indexOf(' ');
    return { id: entry.slice(0, gap), message: entry.slice(gap + 1) };
  });
}
