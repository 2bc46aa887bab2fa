import { Refusal } from '../../base/errors';
import { formatCommand } from '../../base/process';
import { count, listSome } from '../../base/text';
import { addToList } from '../../base/values';
import type { Blame } from '../model/events';
import { ciStepState } from '../model/stages/ci';
import { provisionalJobs, unfinishedDrops } from '../model/provisional';
import { quorumOf } from '../model/reviews';
import { blockersOf } from '../model/stages';
import type { Blocker } from '../model/stages/stage';
import { jobState, type RunState } from '../model/state';
import { isRemoved, rejectedJobs } from '../model/rework/lineage';

function notRun({ manifest, syncWish }: RunState, stage: string): string {
  const own: Record<string, string> = {
    sync: `The update from ${syncWish?.branch ?? ''} has not run yet.`,
    tests: 'The tests have not been run on the merged result yet.',
    contracts: 'The imports and requirements of the merged result have not been checked yet.',
    'fast-path': 'The fast_path rules have not been checked since the review.',
    integration:
      manifest.acceptance_criteria.length > 0
        ? 'The final review has not checked the acceptance criteria yet.'
        : 'The final review of the whole change has not run yet.',
  };
  return own[stage] ?? `The ${stage} check has not run on the merged result yet.`;
}

function failed(state: RunState, stage: string): string {
  const { tests, tracing, ci } = state;
  const own: Record<string, string> = {
    tests:
      tests?.error === undefined
        ? ['The tests fail on the merged result.', ...describeBlames(state)].join(' ')
        : `The tests could not run: ${tests.error}`,
    contracts: `The imports and requirements of the merged result could not be checked: ${tracing?.error ?? ''}`,
    ci: `The review stopped waiting for CI and did not run, because ${ci?.outcome === 'moved' ? 'the branch has new commits' : 'the wait passed ci.maxAgeHours'}.`,
  };
  return own[stage] ?? `The ${stage} check failed.`;
}

const EACH = {
  'not-run': notRun,
  failed,
  problem: (_, text) => text,
  'ci-step': (state, name) =>
    `The plan needs CI to pass for "${name}". ` +
    (state.pushed?.commit === state.tip
      ? `Its status: ${ciStepState(state, name) ?? 'not read yet'}.`
      : `Push the run with "shardyard pr ${state.id}".`),
} satisfies Record<string, (state: RunState, subject: string) => string>;

/** All blockers of one of these kinds make one sentence. */
const TOGETHER: Record<
  Exclude<Blocker['kind'], keyof typeof EACH>,
  (state: RunState, subjects: string[]) => string
> = {
  'open-job': (state, ids) =>
    `${count(ids.length, 'job is', 'jobs are')} not done: ${listSome(ids.map((id) => `${id} (${jobState(state, id).status})`))}.`,
  provisional: (state, ids) =>
    `Approve or drop these out-of-scope changes: ${listSome(
      ids.flatMap((id) => jobState(state, id).violations.map(({ path }) => `${path} (${id})`)),
    )}.`,
  finding: (_, ids) => `${count(ids.length, 'review finding')} must be fixed or dismissed.`,
  'short-quorum': (state, ids) =>
    `The review is incomplete for ${listSome(ids.map((id) => `${id} (${quorumOf(state, id).received} of ${quorumOf(state, id).asked} vendors answered)`))}.`,
  'unchecked-finding': (_, ids) =>
    `${count(ids.length, 'serious finding')} from one reviewer still ${ids.length > 1 ? 'need' : 'needs'} a second opinion.`,
  'unreviewed-fix': ({ spec }, ids) =>
    `No reviewer has checked yet whether ${listSome(ids)} worked.${spec?.reviewers.length ? '' : ' Dispatch the run with review on, or dismiss the findings.'}`,
  'unmet-criterion': (_, texts) => `The acceptance criteria are not met. ${texts.join(' ')}`,
};

const standsAlone = (kind: string): kind is keyof typeof EACH => kind in EACH;

/** Why nothing may leave the run branch, whatever the user overrides. Undefined when nothing undecided or rejected is on it. */
export function provisionalHold(state: RunState): string | undefined {
  const [ids, paths] = [provisionalJobs(state).map((job) => job.id), unfinishedDrops(state)];
  if (ids.length > 0) return TOGETHER.provisional(state, ids);
  const [rejected] = rejectedJobs(state).filter(({ id }) => !isRemoved(jobState(state, id)));
  if (rejected) return `The run branch still has the work of ${rejected.id}, which you rejected.`;
  return paths.length > 0
    ? `The run branch still has the changes that you dropped: ${listSome(paths)}.`
    : undefined;
}

export function requireDecided(state: RunState): void {
  const hold = provisionalHold(state);
  if (hold)
    throw new Refusal(
      `${hold} An override cannot skip that. "shardyard status ${state.id}" shows what to do.`,
    );
}

/** Why the run should not be applied as it stands, in words for the user. Empty when it can be. */
export function applyBlockers(state: RunState): string[] {
  const all = blockersOf(state);
  const subjects = new Map<string, string[]>();
  for (const { kind, subject } of all) addToList(subjects, kind, subject);
  return all.flatMap(({ kind, subject }) => {
    if (standsAlone(kind)) return EACH[kind](state, subject);
    const together = subjects.get(kind);
    subjects.delete(kind);
    return together ? TOGETHER[kind](state, together) : [];
  });
}

export function describeBlame({ command, job, named, neverPassed, unsteady, error }: Blame): string {
  const name = `\`${formatCommand(command)}\``;
  if (job !== undefined && named) return `${name} fails in a file of job ${job}.`;
  if (neverPassed) return `${name} came with this run, and passed on no commit that was tried.`;
  if (job !== undefined) return `${name} passes before job ${job} and fails with it.`;
  if (unsteady)
    return `${name} both passed and failed on one commit, so the test is flaky and no job is blamed.`;
  if (error !== undefined) return `The job that broke ${name} could not be found: ${error}`;
  return `${name} fails on the run's base too, so no job broke it.`;
}

export const describeBlames = ({ blames }: RunState): string[] =>
  Array.isArray(blames) ? blames.map(describeBlame) : [];
