import type { Finding } from '../../../base/finding';
import { formatCommand } from '../../../base/process';
import { count } from '../../../base/text';
import { markOf, WEAKENED_CHECK, type Hold } from '../../../gates/content/hold';
import { findMigrationClashes } from '../../../gates/content/migrations';
import { KEPT_BACK } from '../../../gates/content/secrets';
import { findWeakenings, type Commands, type Weakening } from '../../../gates/content/weakenings';
import type { Change, GateProblem } from '../../../gates/gate';
import { changedFiles } from '../../../git/objects';
import type { Job } from '../../../plan/manifest';
import { declaredCommands } from '../../../plan/verification';
import type { GateName, JobEvent, Violation } from '../../model/events';
import { BY_HAND } from '../../model/job-state';
import { isAdded, isRework, testCommands } from '../../model/spec';
import { jobState, type DispatchedState } from '../../model/state';
import type { RunContext } from '../context';
import { hideInTranscripts, secretsOfRun } from '../secrecy';
import { isSync } from '../../model/syncs';

/** The gates that a suppression or a skip can make pass. */
const SILENCEABLE: GateName[] = ['lint', 'verify'];
/** More of one kind in one file are counted, not listed. */
const LISTED_PER_FILE = 5;

const commandsOf = ({ spec, manifest }: DispatchedState): Commands => ({
  tests: testCommands(spec).map(formatCommand),
  verify: declaredCommands({ ...manifest, provision_command: undefined }, manifest.jobs),
});

/** Any job's approval counts, since a child's work is judged again as its parent's. */
function unexcused({ jobs }: DispatchedState, holds: Hold[]): Hold[] {
  const excused = holds.length > 0 ? [...jobs.values()].flatMap((job) => job.excused) : [];
  return holds.filter(
    (hold) => !excused.some((it) => it.path === hold.path && it.marks?.includes(markOf(hold))),
  );
}

const problemOf = ({ path, line, rule, reason, advice }: Hold): GateProblem => ({
  path,
  line,
  rule,
  message: `This file ${reason}. ${advice}`,
});

/** One for each file, as that is what the user approves or drops. */
function violationsOf({ files }: Change, holds: readonly Hold[]): Violation[] {
  return files.flatMap(({ path, before, after }): Violation[] => {
    const own = holds.filter((it) => it.path === path);
    if (own.length === 0) return [];
    const reasons = new Set(own.map(({ reason, line }) => (line ? `${reason} on line ${line}` : reason)));
    const change = !after ? 'deleted' : before ? 'modified' : 'added';
    const content = after ? `${after.mode} ${after.oid}` : 'none';
    return [{ path, reason: [...reasons].join(' and '), change, content, marks: own.map(markOf) }];
  });
}

function verdictOn(state: DispatchedState, change: Change, found: Hold[]) {
  const holds = unexcused(state, found);
  return { problems: holds.map(problemOf), violations: violationsOf(change, holds) };
}

/** Settings that go back to what they were when the run began are no weaker. */
async function weakeningsOf({ state, git }: RunContext, job: Job, change: Change): Promise<Weakening[]> {
  const all = await git.findWeakenings(change, commandsOf(state));
  if (isSync(job) && all.length > 0) {
    // What either side of a conflict had already is not the resolution's doing.
    const [{ place, tree }, base] = [change, job.syncs.parent];
    const files = (await changedFiles(place, base, tree)).filter(({ path }) =>
      all.some((it) => it.path === path),
    );
    const own = await git.findWeakenings({ place, base, tree, files }, commandsOf(state));
    return all.filter(({ path, kind }) => own.some((it) => it.path === path && it.kind === kind));
  }
  if (!all.some((it) => it.kind === 'settings') || state.spec.change) return all;
  const differing = new Set((await changedFiles(change.place, state.base, change.tree)).map((it) => it.path));
  const isDeleted = (file: string) => change.files.some((it) => it.path === file && !it.after);
  return all.filter(({ kind, path }) => kind !== 'settings' || differing.has(path) || isDeleted(path));
}

/** The weakenings with which a job answers a failed gate, or a fix job the fault that it was given. */
async function evasions(
  { state, git }: RunContext,
  job: Job,
  change: Change,
  all: Weakening[],
): Promise<Weakening[]> {
  const { attempts } = jobState(state, job.id);
  if (attempts.at(-1)?.backend === BY_HAND) return [];
  if (isAdded(job) && !job.parent) {
    // A reviewer or the user may ask for other settings or for a test to go. Failing tests never do.
    const wasAsked = job.mends.length > 0 || job.remarks !== undefined || isRework(job);
    return wasAsked ? all.filter(({ kind }) => kind === 'skipped' || kind === 'suppressed') : all;
  }
  const failedGate = ({ gates }: (typeof attempts)[number]) =>
    gates.find((it) => SILENCEABLE.includes(it.gate) && it.problems.length > 0)?.gate;
  const failed = attempts.slice(0, -1).find(failedGate);
  if (!failed) return [];
  const { place, tree } = change;
  const base = failed.result?.commit ?? failed.base;
  const since = await git.findWeakenings(
    { place, base, tree, files: await git.changedFiles(place, base, tree) },
    commandsOf(state),
  );
  // A failing test that the job wrote itself is not in the base, so its deletion shows only here.
  const isOwnTest = ({ kind }: Weakening) =>
    kind === 'deleted' && failedGate(failed) === 'verify' && failed.base === change.base;
  return since.filter(
    (it) => isOwnTest(it) || all.some(({ path, kind }) => path === it.path && kind === it.kind),
  );
}

const evasionHold = ({ path, line, what }: Weakening): Hold => ({
  rule: 'silenced',
  path,
  line,
  reason: `${what} in place of a fix`,
  advice: 'Undo that, and fix what the check found.',
  which: what,
});

function findingOf(job: string, index: number, { path, line, what }: Omit<Weakening, 'kind'>): Finding {
  const description = `${path} ${what}.`;
  return {
    // It is a fact and needs no second vote, but it may be meant, so it does not block.
    status: 'confirmed',
    disposition: 'accept',
    type: WEAKENED_CHECK,
    criticality: 'medium',
    description,
    resolution: 'Restore the check and make the code pass it, unless this is meant.',
    file_path: path,
    line_range: line ? { start: line, end: line } : null,
    members: [
      { vendor: 'shardyard', file: `results/${job}.json`, index, disposition: 'escalate', description },
    ],
  };
}

function findingsOf(job: string, all: readonly Weakening[]): Finding[] {
  const groups = new Map<string, Weakening[]>();
  for (const it of all) groups.set(it.kind + it.path, [...(groups.get(it.kind + it.path) ?? []), it]);
  return [...groups.values()]
    .flatMap(([first, ...more]) => {
      if (!first) return [];
      if (more.length < LISTED_PER_FILE) return [first, ...more];
      return { ...first, what: `${first.what}, and does the like in ${count(more.length, 'more place')}` };
    })
    .map((it, index) => findingOf(job, index, it));
}

const wasOnWorker = (state: DispatchedState, job: Job) =>
  jobState(state, job.id).attempts.some((it) => it.worker !== undefined);

export async function checkJobContent(context: RunContext, job: Job, change: Change) {
  const { run, state, signal, git } = context;
  const own = [...(await secretsOfRun(run.repo, state)), ...(wasOnWorker(state, job) ? [KEPT_BACK] : [])];
  const content = await git.checkContent(change, own, signal);
  hideInTranscripts(context, job.id, content.secrets);
  const weakenings = await weakeningsOf(context, job, change);
  const evaded = await evasions(context, job, change, weakenings);
  const findings = findingsOf(job.id, weakenings);
  const note: JobEvent = { type: 'content-noted', job: job.id, findings };
  return {
    ...verdictOn(state, change, [...content.holds, ...evaded.map(evasionHold)]),
    unchecked: content.unchecked,
    notes: findings.length + jobState(state, job.id).noted.length > 0 ? [note] : [],
  };
}

/** Two jobs can each take the next free migration number, which shows only where they meet. */
export async function checkMergedContent(state: DispatchedState, gated: Change, merged: Change) {
  return { ...verdictOn(state, gated, await findMigrationClashes(merged)), unchecked: [] };
}

/** A review with no plan has passed no gate, and its reviewers cannot report a secret that they are not shown. */
export async function noteReviewedChange({ run, state, append }: RunContext, secrets: Hold[]): Promise<void> {
  const { change } = state.spec;
  const job = state.manifest.jobs[0]?.id;
  if (!change || !job || state.tip !== state.base || jobState(state, job).noted.length > 0) return;
  const { parent: base, commit: tree } = change;
  const files = await changedFiles(run.repo, base, tree);
  const weakened = findingsOf(
    job,
    await findWeakenings({ place: run.repo, base, tree, files }, commandsOf(state)),
  );
  const leaks = secrets.map(({ path, line, reason, advice }, at): Finding => ({
    ...findingOf(job, weakened.length + at, { path, line, what: reason }),
    type: 'security',
    criticality: 'critical',
    disposition: 'fix',
    resolution: advice,
  }));
  if (weakened.length + leaks.length > 0)
    append({ type: 'content-noted', job, findings: [...weakened, ...leaks] });
}
