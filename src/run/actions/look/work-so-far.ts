import { Refusal } from '../../../base/errors';
import { listSome } from '../../../base/text';
import { changedFiles, revertPaths } from '../../../git/objects';
import { peekAt } from '../../../git/pool/peek';
import { carriedOnto } from '../../jobs/candidate';
import { editedWork } from '../../jobs/user-edits';
import { resolveCommit } from '../../../git/repository';
import { isSettled } from '../../model/job-state';
import { jobState, requireJob, type DispatchedState } from '../../model/state';
import { syncJobOf } from '../../model/syncs';
import { requireState } from '../../store/requests';
import type { Run } from '../../store/run';

/** What changed from a commit to a later commit or tree. */
export interface Work {
  from: string;
  to: string;
  /** The jobs whose work is in it, and has not landed. */
  unlanded: string[];
  /** Those whose work is not in it, since it conflicts with the rest. */
  conflicting: string[];
  /** Those whose agent is at work on a worker. Its latest changes arrive when its attempt ends. */
  away: string[];
}

/** Reads only, so it holds up nothing. With `landed`, a run's work is just what Apply would take. */
export async function workSoFar(run: Run, job?: string, { landed = false } = {}): Promise<Work> {
  const state = requireState(run);
  const asked = job === undefined ? (landed ? [] : [...state.jobs.keys()]) : [job];
  const away = asked.filter((id) => state.jobs.get(id)?.sent);
  if (job !== undefined) {
    requireJob(state, job);
    const progress = jobState(state, job);
    const own = await workOfJob(run, state, job);
    const isOpen = !!own && !progress.landed && !progress.merged;
    return { from: state.tip, to: state.tip, ...own, unlanded: isOpen ? [job] : [], conflicting: [], away };
  }
  const from = state.spec.change?.parent ?? state.base;
  const work: Work = { from, to: state.tip, unlanded: [], conflicting: [], away };
  for (const id of asked) {
    const progress = jobState(state, id);
    // A resolution stands on the user's commits, which are not the run's work.
    const isOpen = !isSettled(progress) && progress.status !== 'failed' && !syncJobOf(state, id);
    const own = isOpen && (await workOfJob(run, state, id));
    if (!own) continue;
    const { tree, conflicts } = await carriedOnto(work.to, { place: run.repo, base: own.from, tree: own.to });
    (conflicts ? work.conflicting : work.unlanded).push(id);
    if (!conflicts) work.to = tree;
  }
  return work;
}

export const describeAway = ({ away }: Work): string =>
  `At work on a worker, whose changes arrive when the attempt ends: ${listSome(away)}.`;

/** As `workSoFar`, but throws a Refusal when there is none. */
export async function requireWork(...args: Parameters<typeof workSoFar>): Promise<Work> {
  const [run, job] = args;
  const work = await workSoFar(...args);
  if (work.from !== work.to) return work;
  if (work.away.length > 0) throw new Refusal(describeAway(work));
  throw new Refusal(
    job === undefined
      ? `Nothing has landed in run ${run.id} yet. Name a job to see its work so far.`
      : `Job ${job} has no changes yet.`,
  );
}

async function workOfJob(run: Run, state: DispatchedState, id: string) {
  const range = await latestOf(run, state, id);
  return range && (await changedFiles(run.repo, range.from, range.to)).length > 0 ? range : undefined;
}

async function latestOf(run: Run, state: DispatchedState, id: string) {
  const job = jobState(state, id);
  const { attempts, landed, work, dropped, takenOver } = job;
  const attempt = attempts.at(-1);
  if (attempt && !attempt.result) {
    const ref = run.attemptRef(id, attempt.number);
    // A snapshot is saved a moment before the journal says so.
    const to = (await peekAt(run.repo, ref)) ?? (await resolveCommit(run.repo, ref));
    if (to) return { from: attempt.base, to };
  }
  const edited = takenOver && (await editedWork(run, id, job));
  if (edited) return { from: edited.base, to: edited.tree };
  if (landed) return { from: landed.parent, to: landed.commit };
  return work && { from: work.base, to: await revertPaths(run.repo, work.base, work.commit, dropped) };
}
