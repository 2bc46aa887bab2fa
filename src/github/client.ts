import { spawnSync } from 'node:child_process';
import type * as z from 'zod';
import { findProgram } from '../base/programs';
import { explain, GitHubError } from './errors';

export interface GitHubRepo {
  host: string;
  owner: string;
  name: string;
  apiUrl: string;
}

/** `route` is a method and a path below the repository, such as "GET /pulls". Both throw a GitHubError. */
export interface GitHub {
  repo: GitHubRepo;
  hasToken: boolean;
  request: <T>(route: string, fields: object, reply: z.ZodType<T>, signal?: AbortSignal) => Promise<T>;
  /** The items of every page. */
  list: <T>(route: string, fields: object, page: z.ZodType<T[]>, signal?: AbortSignal) => Promise<T[]>;
}

const HEADERS = { 'user-agent': 'shardyard', 'x-github-api-version': '2022-11-28' };
const TIMEOUT_MS = 30_000;
const PAGE_SIZE = 100;
const MAX_PAGES = 100;

function parseUrl(text: string | undefined): URL | undefined {
  const url = text?.includes('://') ? text : `https://${text ?? ''}`;
  return URL.canParse(url) ? new URL(url) : undefined;
}

/** A token goes only to github.com, or to a server that the user's environment names. */
function apiOf(host: string, env: NodeJS.ProcessEnv): string | undefined {
  const [server, chosen, api] = [env.GITHUB_SERVER_URL, env.GH_HOST, env.GITHUB_API_URL].map(parseUrl);
  const isItsApi = [
    server?.hostname ?? chosen?.hostname ?? 'github.com',
    api?.hostname.replace(/^api\./, ''),
  ];
  if (api && isItsApi.includes(host)) return api.href.replace(/\/+$/, '');
  if (host === 'github.com') return 'https://api.github.com';
  const named = [server, chosen].find((it) => it?.hostname === host);
  return named && (host.endsWith('.ghe.com') ? `https://api.${host}` : `${named.origin}/api/v3`);
}

/** The repository that a remote's URL names, if it is on GitHub. */
export function githubRepoOf(url: string, env: NodeJS.ProcessEnv = process.env): GitHubRepo | undefined {
  const full = url.includes('://') ? url.trim() : url.trim().replace(/^([^/:]+):\/?/, 'ssh://$1/');
  const parsed = /^(https?|git|(git\+)?ssh):\/\//i.test(full) ? parseUrl(full) : undefined;
  const [, owner, name] = /^\/([\w-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(parsed?.pathname ?? '') ?? [];
  if (!parsed || !owner || !name) return undefined;
  const host = parsed.hostname.toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, '');
  const apiUrl = apiOf(host, env);
  return apiUrl === undefined ? undefined : { host, owner, name, apiUrl };
}

export function tokenFromEnvironment(): string | undefined {
  const { SHARDYARD_GITHUB_TOKEN, GH_TOKEN, GITHUB_TOKEN } = process.env;
  return [SHARDYARD_GITHUB_TOKEN, GH_TOKEN, GITHUB_TOKEN].map((it) => it?.trim()).find(Boolean);
}

function tokenFromGh(host: string): string | undefined {
  const gh = findProgram('gh', '.');
  if (!gh) return undefined;
  const options = { encoding: 'utf8', timeout: TIMEOUT_MS, windowsHide: true } as const;
  const { status, stdout } = spawnSync(gh, ['auth', 'token', '--hostname', host], options);
  return status === 0 ? stdout.trim() : undefined;
}

/** Node's own `fetch` ignores HTTPS_PROXY and NO_PROXY. */
async function proxyingFetch() {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent();
  return (url: string, options: object) => fetch(url, { ...options, dispatcher });
}

/** Sends nothing yet. Without a token, only a public repository can be read. */
export function connect(repo: GitHubRepo, given?: string): GitHub {
  const { host, owner, name, apiUrl } = repo;
  // A run remembers its server, and today's token may be another's.
  const isSameServer = apiOf(host, process.env) === apiUrl;
  const token = given ?? (isSameServer ? (tokenFromEnvironment() ?? tokenFromGh(host)) : undefined);
  let fetch: ReturnType<typeof proxyingFetch> | undefined;
  const hasToken = !!token;

  async function send<T>(route: string, fields: object, reply: z.ZodType<T>, signal?: AbortSignal) {
    const { request } = await import('@octokit/request');
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const response = await request(route.replace(' ', ' /repos/{owner}/{repo}'), {
      ...fields,
      owner,
      repo: name,
      baseUrl: apiUrl,
      headers: { ...HEADERS, ...(hasToken && { authorization: `token ${token}` }) },
      request: {
        fetch: await (fetch ??= proxyingFetch()),
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      },
    }).catch((error: unknown) => {
      throw explain(error, apiUrl, `${owner}/${name}`, hasToken);
    });
    const parsed = reply.safeParse(response.data);
    if (!parsed.success)
      throw new GitHubError(
        `The answer from ${apiUrl} did not come from GitHub's API. Check the address, and any proxy.`,
      );
    return { data: parsed.data, hasNext: !!response.headers.link?.includes('rel="next"') };
  }

  // Pages are asked for by number, since following a link would send the token wherever it points.
  const list: GitHub['list'] = async (route, fields, reply, signal) => {
    const items = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const { data, hasNext } = await send(route, { ...fields, per_page: PAGE_SIZE, page }, reply, signal);
      items.push(...data);
      if (!hasNext) return items;
    }
    throw new GitHubError(
      `GitHub has more than ${MAX_PAGES * PAGE_SIZE} of them, more than Shardyard reads. Look at them on GitHub.`,
    );
  };
  return { repo, hasToken, list, request: async (...args) => (await send(...args)).data };
}
