import { listSome } from '../../base/text';
import type { RunFinding } from '../model/findings';
import { fixJobsFor, fixOutcome } from '../model/fixes/fix-outcomes';
import { jobState, type RunState } from '../model/state';
import { unmetNeeds } from '../schedule/readiness';
import { describeBlock } from './inbox';
import { jobsOfFix, obstacleTo } from './single-fix';

export const FIX_STAGES = {
  working: 'Fix under way',
  stopped: 'Fix stopped',
  undecided: 'Fix needs your decision',
  failed: 'Fix failed',
  'in-review': 'Fix in review',
  unreviewed: 'Fix not reviewed',
  /** The finding is open to another fix. */
  ineffective: 'Fix did not help',
  /** It worked, and something else about it must be settled. */
  held: 'Fix held back',
  ready: 'Fix ready to apply',
};

export interface FixProgress {
  job: string;
  stage: keyof typeof FIX_STAGES;
  /** A sentence or two. They change only with the stage or its cause. */
  detail: string;
}

/** How far the latest fix for a finding has come. `live` is whether a runner holds the run. */
export function fixProgress(state: RunState, finding: RunFinding, live: boolean): FixProgress | undefined {
  const job = finding.fix ?? fixJobsFor(state, finding).at(-1);
  const plan = job === undefined ? undefined : state.manifest.jobs.find((it) => it.id === job);
  if (job === undefined || !plan) return undefined;
  const at = (stage: FixProgress['stage'], what: string) => ({ job, stage, detail: `Job ${job} ${what}` });
  const progress = jobState(state, job);
  const { status, landed, halt, takenOver, failure } = progress;
  if (status === 'skipped') return undefined;
  if (finding.fix === undefined)
    return at('ineffective', landed ? 'left the fault in place.' : 'changed nothing.');
  if (status === 'failed') return at('failed', failure ? `failed: ${failure.message}` : 'failed.');
  if (status === 'cancelled') return at('failed', 'was cancelled.');
  if (status === 'blocked' || progress.violations.length > 0)
    return at('undecided', `${describeBlock(progress)}.`);
  if (fixOutcome(state, finding).isFixed) {
    const obstacle = obstacleTo(state, jobsOfFix(state, finding));
    return obstacle
      ? at('held', `fixed this. ${obstacle}`)
      : at('ready', 'fixed this, and its reviewers agree.');
  }
  if (landed)
    return live
      ? at('in-review', 'is done. Reviewers are checking whether the fault is gone.')
      : at('unreviewed', 'is done, but no full review has said that the fault is gone.');
  if (takenOver) return at('stopped', 'is yours until you hand it back.');
  if (halt === 'pause' || state.paused) return at('stopped', 'is paused.');
  const needs = unmetNeeds(state, plan);
  if (needs.length > 0) return at(live ? 'working' : 'stopped', `waits for ${listSome(needs, 3)}.`);
  return live ? at('working', 'is working on it.') : at('stopped', 'waits for the run to go on.');
}
