import { addAmounts, amountOf, mapUnits, type Amount } from '../../base/amounts';
import { SetupError } from '../../base/errors';
import type { Repository } from '../../git/repository';
import type { Entry } from '../model/events';
import { isJobAccount, jobAccount, type Account } from '../model/ledger';
import type { DispatchedState } from '../model/state';
import { JobClocks } from '../view/job-clocks';
import { totalSpending } from '../view/spending';
import { phaseOf } from '../view/status';
import { describeRun } from '../view/wording';
import { listRuns } from './catalog';
import { cleanedRuns, saveCleaned, type PastJob } from './cleaned';
import { JournalReader, stateIfSound } from './reader';
import type { Run } from './run';

const MAX_RUNS = 10;
/** Reviews and runs that landed nothing tell nothing, and must not make every dispatch read every journal. */
const MAX_READ = 30;
const ENOUGH_JOBS = 200;

export type { PastJob };

/** The jobs that agents have landed in this repository's latest runs. */
export async function pastJobs(repo: Repository, recordFolder: string): Promise<PastJob[]> {
  const runs: PastJob[][] = [];
  const hasEnough = () => runs.length === MAX_RUNS || runs.flat().length >= ENOUGH_JOBS;
  for (const run of listRuns(repo, recordFolder).slice(0, MAX_READ)) {
    const jobs = await jobsOf(run).catch((error: unknown) => {
      if (error instanceof SetupError) return [];
      throw error;
    });
    if (jobs.length > 0) runs.push(jobs);
    if (hasEnough()) break;
  }
  for (const { jobs } of cleanedRuns(repo)) if (jobs.length > 0 && !hasEnough()) runs.push(jobs);
  return runs.flat();
}

/** For how long anything of the run was at work. */
export async function workedMs(run: Run): Promise<number> {
  const clocks = new JobClocks();
  await new JournalReader(run).catchUpInSlices((entry, state) => clocks.note(entry, state));
  return clocks.worked;
}

/** Saves what outlives the journal. A review with no plan, and a damaged journal, leave nothing. */
export async function keepFigures(run: Run): Promise<void> {
  const state = stateIfSound(run);
  if (!state || state.spec.change) return;
  saveCleaned(run.repo, {
    version: 1,
    id: run.id,
    phase: phaseOf(state),
    summary: state.applied ? describeRun(state, false) : 'never applied',
    updatedAt: state.updatedAt ?? '',
    workedMs: await workedMs(run),
    usage: totalSpending(state),
    jobs: await jobsOf(run),
    recordFolder: state.spec.recordFolder,
  });
}

function reported(accounts: (Account | undefined)[]): Amount {
  const amounts = accounts.map((it) => ({
    ...amountOf(it?.usage),
    ...(it?.costUnknown && { usd: undefined }),
  }));
  const sum = amounts.reduce<Amount>(addAmounts, {});
  return mapUnits((unit) => (amounts.every((it) => it[unit] !== undefined) ? sum[unit] : undefined));
}

async function jobsOf(run: Run): Promise<PastJob[]> {
  const worked = new Map<string, number>();
  const working = new Map<string, number>();
  const ending = { since: Infinity, ms: 0 };
  const take = (entry: Entry, state: DispatchedState) => {
    const at = Date.parse(entry.at);
    // What a runner left unfinished was not at work until the next one came.
    if (['runner-started', 'runner-stopped', 'resumed'].includes(entry.type)) {
      working.clear();
      ending.since = Infinity;
    }
    if (entry.type === 'job-landed') Object.assign(ending, { since: at, ms: 0 });
    if (entry.type === 'review-finished') ending.ms = Math.max(ending.ms, at - ending.since);
    if (!('job' in entry) || typeof entry.job !== 'string') return;
    const { job } = entry;
    worked.set(job, (worked.get(job) ?? 0) + Math.max(0, at - (working.get(job) ?? at)));
    if (state.jobs.get(job)?.status === 'running') working.set(job, at);
    else working.delete(job);
  };
  const reader = new JournalReader(run);
  await reader.catchUpInSlices(take);

  const { state } = reader;
  // One agent's time for a whole plan says nothing about a task.
  if (!state || state.spec.change || state.spec.joined) return [];
  const { accounts } = state.ledger;
  const landed = state.spec.manifest.jobs.filter(
    ({ id }) => state.jobs.get(id)?.landed && accounts.has(jobAccount(id)),
  );
  const reviews = reported([...accounts].flatMap(([name, it]) => (isJobAccount(name) ? [] : it)));
  const share = mapUnits((unit) => reviews[unit] && reviews[unit] / landed.length);
  return landed.map(({ id }) => ({
    run: run.id,
    backend: state.jobs.get(id)?.attempts.at(-1)?.backend ?? '',
    ms: worked.get(id) ?? 0,
    cost: reported([accounts.get(jobAccount(id))]),
    review: ending.ms > 0 ? { cost: share, ms: ending.ms } : undefined,
  }));
}
