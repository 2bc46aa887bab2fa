import { resolveCommit, userEmail, type Repository } from '../../git/repository';
import type { Job } from '../../plan/manifest';
import { describeClash } from '../../plan/partition';
import { ScopeIndex } from '../../plan/scope-index';
import { listRuns } from '../store/catalog';
import { stateIfSound } from '../store/reader';
import type { DispatchedState } from '../model/state';
import { isClosed } from '../view/status';
import { type Target } from './target';

/** Older runs are not read, so that a dispatch stays quick. */
const MAX_RUNS = 10;

/** A run is continued only when it is known to be this user's, in this repository. */
export async function whyNotContinued(repo: Repository, state: DispatchedState): Promise<string | undefined> {
  const [email, base, tip] = await Promise.all([
    userEmail(repo),
    resolveCommit(repo, state.base),
    resolveCommit(repo, state.tip),
  ]);
  if (!base || !tip) return 'its commits are not in this repository.';
  if (!state.owner)
    return "its owner is unknown, since git's user.email was not recorded when it was dispatched.";
  if (!email) return `it is ${state.owner}'s, and git has no user.email for you.`;
  if (email.toLowerCase() !== state.owner.toLowerCase())
    return `it is ${state.owner}'s, and you are ${email}.`;
  return state.manifest.fast_path && 'a fast path has one job only.';
}

function overlap(earlier: readonly Job[], jobs: readonly Job[]): boolean {
  const scopes = new ScopeIndex();
  const bitOf = (at: number) => 1n << BigInt(at);
  earlier.forEach((job, at) => scopes.add(job, bitOf(at)));
  return jobs.some((job) => {
    const near = scopes.add(job, 0n);
    return (
      near > 0n && earlier.some((other, at) => (near & bitOf(at)) > 0n && describeClash(scopes, other, job))
    );
  });
}

/** The newest run that is not applied yet, can write what these jobs can, and could take them. */
export async function overlappingRun(
  { run, recordFolder }: Target,
  jobs: readonly Job[],
): Promise<string | undefined> {
  for (const other of listRuns(run.repo, recordFolder).slice(0, MAX_RUNS)) {
    const state = stateIfSound(other);
    if (!state || state.spec.change || state.cancelled || isClosed(state)) continue;
    const earlier = state.spec.manifest.jobs.filter((job) => !job.done);
    if (overlap(earlier, jobs) && !(await whyNotContinued(run.repo, state))) return other.id;
  }
  return undefined;
}
