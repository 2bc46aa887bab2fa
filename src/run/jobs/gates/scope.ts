import { globMatcher } from '../../../base/glob';
import { listSome } from '../../../base/text';
import type { Change } from '../../../gates/gate';
import { findStrays, refusalBy, type Stray } from '../../../gates/scope';
import { findNameFaults, mayCollide, type NameFault } from '../../../gates/scope-names';
import type { Job } from '../../../plan/manifest';
import type { Violation } from '../../model/events';
import { jobState, landings, type DispatchedState } from '../../model/state';
import { grantOf } from '../../model/scopes';

/** Adds to each reason the other jobs that may write the path. */
function withOwners<T extends Stray>(state: DispatchedState, job: Job, strays: T[]): T[] {
  if (strays.length === 0) return strays;
  const others = state.manifest.jobs
    .filter((other) => other.id !== job.id)
    .map((other) => ({ id: other.id, refusal: refusalBy(grantOf(state, other)) }));
  return strays.map((stray) => {
    const owners = others.filter(({ refusal }) => !refusal(stray.path)).map(({ id }) => id);
    if (owners.length === 0) return stray;
    const who = owners.length === 1 ? `job ${listSome(owners)} owns` : `jobs ${listSome(owners, 3)} own`;
    return { ...stray, reason: `${stray.reason}; ${who} it` };
  });
}

/** An approval does not cover a collision that the user was not shown. */
const covers = (approved: Stray, { path, twins = [] }: Stray) =>
  approved.path === path && twins.every((twin) => approved.twins?.includes(twin));

/** What the user has yet to decide: changes outside the job's scope, and files that its agent asks for. */
export async function findViolations(
  state: DispatchedState,
  job: Job,
  change: Change | undefined,
): Promise<Violation[]> {
  const progress = jobState(state, job.id);
  const grant = grantOf(state, job);
  const files = new Map(change?.files.map((file) => [file.path, file]));
  const approvals = new Map(progress.approved.map((it) => [`${it.content} ${it.path}`, it]));
  const strays = (change ? await findStrays(change, grant) : [])
    .map((stray): Violation => {
      const { before, after } = files.get(stray.path) ?? {};
      if (!after) return { ...stray, change: 'deleted', content: 'none' };
      return { ...stray, change: before ? 'modified' : 'added', content: `${after.mode} ${after.oid}` };
    })
    .filter((stray) => {
      const approval = approvals.get(`${stray.content} ${stray.path}`);
      return !approval || !covers(approval, stray);
    });

  // What the manifest grants needs no asking, and what it denies is not to be had by asking.
  const refusal = refusalBy(grant);
  const isDenied = globMatcher(grant.deny);
  const requests = (progress.attempts.at(-1)?.result?.requests ?? [])
    .filter(
      (path) => refusal(path) && !isDenied(path) && !files.has(path) && !progress.dropped.includes(path),
    )
    .map((path): Violation => ({
      path,
      reason: 'is needed, the agent says',
      change: 'requested',
      content: 'none',
    }));
  return withOwners(state, job, [...strays, ...requests]);
}

/** The strays that come of merging `gated` with what has landed since. `unseen` is what the merge changed. */
export async function findMergedStrays(
  state: DispatchedState,
  job: Job,
  { gated, merged, unseen }: { gated: Change; merged: Change; unseen: Change['files'] },
): Promise<Stray[]> {
  const addedBy = ({ files }: Change) => files.filter((file) => !file.before).map((file) => file.path);
  const added = addedBy(merged);
  const judged = new Set(addedBy(gated));
  // The journal knows what has landed, so git is asked only when the names give cause.
  const isInDoubt = added.some((it) => !judged.has(it)) || mayCollide(added, landedSince(state, gated.base));
  const names = isInDoubt ? await findNameFaults(merged) : new Map<string, NameFault>();
  const files = [...new Set([...unseen, ...merged.files.filter((file) => names.has(file.path))])];
  const { approved } = jobState(state, job.id);
  const strays = (await findStrays({ ...merged, files }, grantOf(state, job), names)).filter(
    (stray) => !approved.some((approval) => covers(approval, stray)),
  );
  return withOwners(state, job, strays);
}

function landedSince(state: DispatchedState, base: string): string[] {
  return landings(state, base).flatMap((it) => it.files);
}
