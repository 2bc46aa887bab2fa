import { setTimeout as sleep } from 'node:timers/promises';
import { loadConfig } from '../../base/config';
import { SetupError } from '../../base/errors';
import { lockHolder } from '../../base/lock';
import { currentBranch } from '../../git/checkout/checkout';
import { listFiles } from '../../git/objects';
import { setRef } from '../../git/refs';
import { headCommit, userEmail, userIdentity, type Repository } from '../../git/repository';
import { JOURNAL_VERSION } from '../model/events';
import type { JournalWriter } from '../store/journal';
import { readState } from '../store/reader';
import type { DispatchOptions } from '../model/spec';
import type { DispatchedState } from '../model/state';
import { asWriter } from '../store/writer';
import { submit } from '../store/requests';
import { hasWork } from '../schedule/scheduler';
import { meaningOf, proposeFor, type DispatchRequest, type Proposal } from './proposal';
import { forOneAgent } from './single-agent';
import { eventsOf, pendingReview, withSavedReview } from './split-review';
import { readSkeleton, type Skeleton } from './swarm';
import { findTarget, targetOfPlan, writeRecord, type Reuse } from './target';

const POLL_MS = 20;

/** A plan's or manifest's path, a run's id, or a skeleton. */
export type PlanName = string | Skeleton;

async function locate(repo: Repository, cwd: string, name: PlanName, reuse: Reuse) {
  const configFile = loadConfig(repo.workTree);
  const { recordFolder, stance } = configFile.config;
  const head = await headCommit(repo);
  const tracked = await listFiles(repo, head);
  const around = { repo, tracked, recordFolder, stance };
  const target = await (typeof name === 'string'
    ? findTarget(around, cwd, name, reuse)
    : targetOfPlan(around, await readSkeleton(repo, name, tracked), reuse));
  return { configFile, head, tracked, target };
}

/** Writes the run's record without running anything. */
export async function materialize(repo: Repository, cwd: string, name: PlanName) {
  const { target } = await locate(repo, cwd, name, 'undispatched');
  return { run: target.run, manifestFile: writeRecord(target), warnings: target.problems };
}

/** Checks all that can be checked before an agent is paid. Throws a SetupError for what would stop the run. */
export async function propose(
  repo: Repository,
  cwd: string,
  name: PlanName,
  request: DispatchRequest,
): Promise<Proposal> {
  const located = await locate(repo, cwd, name, request.fresh ? 'none' : 'open');
  const again = (more: DispatchRequest = {}) => propose(repo, cwd, name, { ...request, ...more });
  const { target, split } = withSavedReview(located, request);
  const single = request.singleAgent ? forOneAgent({ ...located, target }, request) : undefined;
  const proposal = await proposeFor({ ...located, target: single?.target ?? target }, request);
  if (single) {
    proposal.spec.joined = single.joined;
    // The verdict was on jobs that are now one, but its cost stays.
    return { ...proposal, again, split: split && { ...split, judgement: undefined } };
  }
  return {
    ...proposal,
    again,
    split: split && { ...split, pending: pendingReview(located, proposal, split, again) },
  };
}

/** What can be chosen at the confirmation. Nothing is read again, so the rest stays as it was shown. */
export function withChoices(proposal: Proposal, { unattended, tests }: DispatchOptions): Proposal {
  const spec = { ...proposal.spec };
  if (unattended) Object.assign(spec, { options: { ...spec.options, unattended }, onViolation: 'continue' });
  if (tests === false)
    Object.assign(spec, {
      options: { ...spec.options, tests },
      test: undefined,
      detectedTests: undefined,
      ownScripts: spec.ownScripts && { ...spec.ownScripts, tests },
    });
  return { ...proposal, spec };
}

/** Puts a confirmed proposal in the journal, for a runner to act on. A run that is live is left to its runner. */
export async function accept({ target, spec, reviewOnly, split }: Proposal): Promise<void> {
  const { run } = target;
  const [base, author, owner, branch] = await Promise.all([
    spec.change?.commit ?? headCommit(run.repo),
    userIdentity(run.repo),
    userEmail(run.repo),
    currentBranch(run.repo),
  ]);
  const differs = (state: DispatchedState) => meaningOf(spec) !== meaningOf(state.spec);
  const record = (journal: JournalWriter) => {
    if (target.state && !spec.change) writeRecord(target);
    if (journal.state)
      journal.append({ type: 'resumed', spec: differs(journal.state) ? spec : undefined, reviewOnly });
    else journal.append({ type: 'dispatched', version: JOURNAL_VERSION, base, author, owner, branch, spec });
    const reviewer = split?.judgement?.reviewer ?? split?.calls.at(-1)?.backend;
    if (!split || reviewer === undefined) return;
    for (const event of eventsOf(split, spec)) journal.append(event);
    split.file.handOver(run, reviewer);
  };
  if (spec.change) await setRef(run.repo, run.ref('change'), base);
  else if (!target.state) writeRecord(target);
  while (!(await asWriter(run, record))) {
    const state = readState(run);
    // With nothing to run, the lock's holder is about to dispatch, to record a decision or to leave.
    if (!state || !hasWork(state)) await sleep(POLL_MS);
    else if (!differs(state)) break;
    else {
      throw new SetupError(
        `Run ${run.id} is running in process ${lockHolder(run.lock) ?? ''}, with other jobs or settings than these. ` +
          'Wait for it, or cancel it, and dispatch again.',
      );
    }
  }
  if (target.fixes) await submit(run, { choice: 'fix' });
}
