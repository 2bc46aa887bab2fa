import * as z from 'zod';
import type { LineRange } from '../base/finding';
import type { GitHub } from './client';
import { GitHubError } from './errors';

/** GitHub's limits, in characters. */
export const MAX_TITLE = 256;
export const MAX_BODY = 65_536;

const COMMENTS_PER_REVIEW = 50;

const pull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  body: z.string().nullable(),
  merged_at: z.string().nullable(),
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string() }),
});

export type Pull = z.output<typeof pull>;

interface LineComment {
  path: string;
  /** In the head commit, and within one hunk of the diff. */
  lines: LineRange;
  body: string;
}

export async function defaultBranch(github: GitHub): Promise<string> {
  return (await github.request('GET ', {}, z.object({ default_branch: z.string() }))).default_branch;
}

/** Open and closed, the newest first. */
export const pullsFrom = (github: GitHub, branch: string): Promise<Pull[]> =>
  github.list('GET /pulls', { head: `${github.repo.owner}:${branch}`, state: 'all' }, z.array(pull));

export const openPull = (
  github: GitHub,
  fields: { title: string; body: string; head: string; base: string; draft: boolean },
): Promise<Pull> => github.request('POST /pulls', fields, pull);

export const readPull = (github: GitHub, number: number): Promise<Pull> =>
  github.request('GET /pulls/{number}', { number }, pull);

export const editPull = (
  github: GitHub,
  number: number,
  fields: { body?: string; base?: string },
): Promise<Pull> => github.request('PATCH /pulls/{number}', { number, ...fields }, pull);

export function commentBodies(github: GitHub, number: number): Promise<string[]> {
  const bodies = z.array(z.object({ body: z.string() }).transform((it) => it.body));
  return github.list('GET /pulls/{number}/comments', { number }, bodies);
}

/** Posts them in few reviews, since each one notifies people. Gives those whose lines GitHub would not take. */
export async function addComments<T extends LineComment>(
  github: GitHub,
  number: number,
  commit: string,
  comments: T[],
): Promise<T[]> {
  async function inParts(all: T[], size: number): Promise<T[]> {
    const refused: T[] = [];
    for (let at = 0; at < all.length; at += size) refused.push(...(await review(all.slice(at, at + size))));
    return refused;
  }

  async function review(some: T[]): Promise<T[]> {
    const placed = some.map(({ path, lines: { start, end }, body }) => ({
      ...{ path, body, line: end, side: 'RIGHT' },
      ...(start < end && { start_line: start, start_side: 'RIGHT' }),
    }));
    const fields = { commit_id: commit, event: 'COMMENT', body: "Findings of Shardyard's reviewers." };
    try {
      await github.request(
        'POST /pulls/{number}/reviews',
        { number, ...fields, comments: placed },
        z.unknown(),
      );
      return [];
    } catch (error) {
      // One bad line fails the whole review, and the answer does not say which.
      const isOfALine =
        error instanceof GitHubError &&
        error.status === 422 &&
        /line|path|diff|position/i.test(error.message);
      if (!isOfALine) throw error;
      return some.length > 1 ? inParts(some, Math.ceil(some.length / 2)) : some;
    }
  }
  return inParts(comments, COMMENTS_PER_REVIEW);
}
