import { globMatcher } from '../base/glob';
import type { Change } from '../gates/gate';
import { findStrays } from '../gates/scope';
import type { Job } from '../plan/manifest';
import type { Violation } from './events';
import { grantedScope, type JobState } from './job-state';

/** What the user has yet to decide: changes outside the job's scope, and files that its agent asks for. */
export async function findViolations(
  job: Job,
  progress: JobState,
  change: Change | undefined,
): Promise<Violation[]> {
  const scope = grantedScope(job, progress);
  const files = new Map(change?.files.map((file) => [file.path, file]));
  const approved = new Set(progress.approved.map(({ path, content }) => `${content} ${path}`));
  const strays = (change ? await findStrays(change, scope) : [])
    .map((stray): Violation => {
      const { before, after } = files.get(stray.path) ?? {};
      if (!after) return { ...stray, change: 'deleted', content: 'none' };
      return { ...stray, change: before ? 'modified' : 'added', content: `${after.mode} ${after.oid}` };
    })
    .filter(({ path, content }) => !approved.has(`${content} ${path}`));

  // What the manifest allows needs no asking, and what it denies is not to be had by asking.
  const isSettled = globMatcher([...scope.allow, ...scope.deny]);
  const requests = (progress.attempts.at(-1)?.result?.requests ?? [])
    .filter((path) => !isSettled(path) && !files.has(path) && !progress.dropped.includes(path))
    .map((path): Violation => ({
      path,
      reason: 'is needed, the agent says',
      change: 'requested',
      content: 'none',
    }));
  return [...strays, ...requests];
}
