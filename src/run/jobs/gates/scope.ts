import { globMatcher } from '../../../base/glob';
import { listSome } from '../../../base/text';
import type { Change, GateProblem } from '../../../gates/gate';
import { findOutOfScope, refusalBy, type OutOfScope } from '../../../gates/scope';
import { mayCollide, type NameFault } from '../../../gates/scope-names';
import type { Job } from '../../../plan/manifest';
import type { Violation } from '../../model/events';
import { droppedBy, isDrop, isReadOnly } from '../../model/spec';
import { jobState, landings, type DispatchedState } from '../../model/state';
import { contenders, grantOf } from '../../model/scopes';
import type { RunContext } from '../context';
import { noteLeftOut } from './left-out';
import { wasSyncedSince } from '../../model/syncs';
import { withoutDropped } from '../candidate';

/** Whether the job wrote only what it may, or may claim. If so, it also notes the files that the job should have written. */
export async function checkScope(context: RunContext, job: Job, change: Change) {
  const { state, append, signal } = context;
  const progress = jobState(state, job.id);
  const kept = await leftIn(context, job, change);
  if (kept.length > 0) return { problems: kept, unchecked: [] };
  const found = await findViolations(context, job, change);
  signal.throwIfAborted();
  // Nothing is awaited between the look and the claim, or two jobs could take one path.
  const { claimed, refused } = sortViolations(state, job, change.base, found);
  const claims = refused.length > 0 ? [] : withOwners(state, job, claimed);
  if (claims.length + progress.claims.length > 0) append({ type: 'scope-claimed', job: job.id, claims });
  const violations = refused.length > 0 ? withOwners(state, job, [...refused, ...claimed]) : [];
  const problems = violations.slice(0, refused.length).map(({ path, reason }) => ({ path, message: reason }));
  if (problems.length > 0) return { problems, unchecked: [], violations };
  if (claims.some((it) => it.change === 'requested')) return { problems, unchecked: [] };
  if (change.files.length === 0) return undefined;
  return { problems, unchecked: [], notes: await noteLeftOut(state, job, change) };
}

/** What an agent was to take out or put back, and has not touched. */
async function leftIn(context: RunContext, job: Job, { base, files }: Change): Promise<GateProblem[]> {
  if (!isDrop(job)) return [];
  const untouched = (paths: string[], message: string) =>
    paths.filter((path) => !files.some((it) => it.path === path)).map((path) => ({ path, message }));
  if (!job.drops.jobs) return untouched(droppedBy(job), 'still has the dropped change');
  // Where git meets a conflict, later work may have replaced all of it, so that file need not change if another does.
  const { change, problems } = await withoutDropped(context, job, base);
  const paths = [...change.files, ...(files.length > 0 ? [] : problems)].flatMap((it) => it.path ?? []);
  return untouched(paths, job.restores ? 'still lacks the removed work' : 'still has the rejected work');
}

/** Adds to each reason the other jobs that may write the path. */
function withOwners<T extends OutOfScope>(state: DispatchedState, job: Job, outside: T[]): T[] {
  if (outside.length === 0) return outside;
  const others = state.manifest.jobs
    .filter((other) => other.id !== job.id)
    .map((other) => ({ id: other.id, refusal: refusalBy(grantOf(state, other)) }));
  return outside.map((found) => {
    const owners = others.filter(({ refusal }) => !refusal(found.path)).map(({ id }) => id);
    if (owners.length === 0) return found;
    const who = owners.length === 1 ? `job ${listSome(owners)} owns` : `jobs ${listSome(owners, 3)} own`;
    return { ...found, reason: `${found.reason}; ${who} it` };
  });
}

/** An approval does not cover a collision that the user was not shown. */
const covers = (approved: OutOfScope, { path, twins = [] }: OutOfScope) =>
  approved.path === path && twins.every((twin) => approved.twins?.includes(twin));

/** What the user has yet to decide: changes outside the job's scope, and files that its agent asks for. */
export async function findViolations(
  { state, git }: RunContext,
  job: Job,
  change: Change,
): Promise<Violation[]> {
  const progress = jobState(state, job.id);
  const grant = grantOf(state, job);
  const files = new Map(change.files.map((file) => [file.path, file]));
  const approvals = new Map(progress.approved.map((it) => [`${it.content} ${it.path}`, it]));
  const outside = (
    change.files.length > 0 ? await findOutOfScope(change, grant, await git.findNameFaults(change)) : []
  )
    .map((found): Violation => {
      const { before, after } = files.get(found.path) ?? {};
      if (!after) return { ...found, change: 'deleted', content: 'none' };
      return { ...found, change: before ? 'modified' : 'added', content: `${after.mode} ${after.oid}` };
    })
    .filter((found) => {
      const approval = approvals.get(`${found.content} ${found.path}`);
      return !approval || !covers(approval, found);
    });

  // What the manifest grants needs no asking, and what it denies is not to be had by asking.
  const refusal = refusalBy(grant);
  const isDenied = globMatcher(grant.deny);
  const requests = (progress.attempts.at(-1)?.result?.requests ?? [])
    .filter((path) => refusal(path) && !isDenied(path) && !files.has(path))
    .filter((path) => !progress.dropped.includes(path) && !progress.lent.includes(path))
    .map((path): Violation => ({
      path,
      reason: 'is needed, the agent says',
      change: 'requested',
      content: 'none',
    }));
  return [...outside, ...requests];
}

/** The out-of-scope changes that come of merging `gated` with what has landed since. `unseen` is what the merge changed. */
export async function findMergedViolations(
  { state, git }: RunContext,
  job: Job,
  { gated, merged, unseen }: { gated: Change; merged: Change; unseen: Change['files'] },
): Promise<OutOfScope[]> {
  const addedBy = ({ files }: Change) => files.filter((file) => !file.before).map((file) => file.path);
  const added = addedBy(merged);
  const judged = new Set(addedBy(gated));
  // The journal knows what has landed, so git is asked only when the names give cause.
  const isInDoubt =
    (added.length > 0 && wasSyncedSince(state, gated.base)) ||
    added.some((it) => !judged.has(it)) ||
    mayCollide(
      added,
      landings(state, gated.base).flatMap((it) => it.files),
    );
  const names = isInDoubt ? await git.findNameFaults(merged) : new Map<string, NameFault>();
  const files = [...new Set([...unseen, ...merged.files.filter((file) => names.has(file.path))])];
  const { approved, claims } = jobState(state, job.id);
  const outside = (await findOutOfScope({ ...merged, files }, grantOf(state, job), names)).filter(
    (found) => ![...approved, ...claims].some((approval) => covers(approval, found)),
  );
  return withOwners(state, job, outside);
}

/** Parts the violations that an unattended job may go on with from those that stop it. Pure. */
function sortViolations(state: DispatchedState, job: Job, base: string, found: Violation[]) {
  const sorted = { claimed: [] as Violation[], refused: [] as Violation[] };
  if (!state.spec.options.unattended || isReadOnly(job) || found.length === 0)
    return { ...sorted, refused: found };
  const grant = grantOf(state, job);
  const [refusal, refusedAlways] = [refusalBy(grant), refusalBy({ ...grant, allow: ['**'] })];
  const contendersFor = contenders(state, job, base);
  // Each loan costs a call, so an agent that asks a second time waits for the user.
  const mayBorrow = jobState(state, job.id).lent.length === 0 && droppedBy(job).length === 0;
  for (const violation of found) {
    const { path, reason, change } = violation;
    // Any other reason is a fault of the file itself, such as a link that leaves the repository.
    const isPlain = change === 'requested' ? mayBorrow && !path.endsWith('/') : reason === refusal(path);
    const rivals = contendersFor(path);
    if (!isPlain || refusedAlways(path)) sorted.refused.push(violation);
    else if (rivals.length === 0) sorted.claimed.push(violation);
    else
      sorted.refused.push({
        ...violation,
        reason: `${reason}, and contested by ${listSome([...new Set(rivals)], 3)}`,
      });
  }
  return sorted;
}
