import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { messageOf, SetupError } from '../../base/errors';
import { toJson, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import { commitsBetween } from '../../git/history';
import { requirementTable } from '../view/requirements';
import { jobResult } from '../view/result';
import { statusReport } from '../view/status';
import type { Run } from './run';
import { jobsIn } from '../model/batches';
import type { Entry } from '../model/events';
import { ignoreNewRecord } from './record-folder';
import { writeReports, writeReviews, type WriteFile } from './review-record';
import type { RunSpec, Source } from '../model/spec';
import { isDrop } from '../model/spec';
import { firstBase, type DispatchedState, type RunState } from '../model/state';
import { isSync, stretches } from '../model/syncs';

/* The run's record is the only thing written to the user's checkout before Apply. All but the manifest is derived. */

export const MANIFEST_FILE = 'manifest.yaml';
const STATE_FILE = 'state.json';
const ORIGINAL_STATE_FILE = 'state.original.json';
const WRITE_INTERVAL_MS = 1000;
/** state.json lists every job, so a large run writes it less often. */
const INTERVAL_PER_JOB_MS = 3;
// The first because the last runner may have died between an event and its record.
const TOUCH_EVERY_JOB: Entry['type'][] = ['runner-started', 'runner-stopped', 'cancelled'];

/** A review with no plan writes nothing to the checkout. */
export const recordFolderOf = (run: Run, { change, recordFolder }: RunSpec): string =>
  change ? path.join(run.folder, 'record') : run.recordFolder(recordFolder);

const ownState = z.object({
  shardyard_version: z.number(),
  base: z.string().nullish(),
  source: z.object({ file: z.string(), digest: z.string() }).nullable(),
});

/** Undefined when the file is missing, damaged or another tool's. */
function readOwnState(folder: string) {
  try {
    return ownState.parse(JSON.parse(readFileSync(path.join(folder, STATE_FILE), 'utf8')));
  } catch {
    return undefined;
  }
}

export const recordedSource = (folder: string): Source | undefined =>
  readOwnState(folder)?.source ?? undefined;

/** A record outlives its journal when the run is cleaned, or when it is committed and cloned. */
export const wasDispatched = (folder: string): boolean => !!readOwnState(folder)?.base;

/** The state that another tool left in a run folder, under the name that it has now. */
export function foreignStateFile(folder: string): string | undefined {
  const names = [ORIGINAL_STATE_FILE, ...(readOwnState(folder) ? [] : [STATE_FILE])];
  return names.map((name) => path.join(folder, name)).find((file) => existsSync(file));
}

/** Writes state.json for the first time, keeping one that another tool left there. */
export function startRecord(run: Run, parent: string, state: RunState, source: Source | undefined): void {
  const folder = run.recordFolder(parent);
  const file = path.join(folder, STATE_FILE);
  if (foreignStateFile(folder) === file) copyFileSync(file, path.join(folder, ORIGINAL_STATE_FILE));
  writeAtomically(file, toJson(statusReport(run, state, source)));
}

/** Keeps the record in step with the journal, once a second at most. */
export class RecordKeeper {
  private state?: DispatchedState;
  private readonly changedJobs = new Set<string>();
  /** The reports take long to make for a large run, so they wait until no runner works. */
  private isAtRest = true;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly run: Run,
    private readonly warn: (message: string) => void,
  ) {}

  readonly notice = (entry: Entry, state: DispatchedState): void => {
    this.state = state;
    if ('job' in entry) for (const id of [entry.job, ...jobsIn(state, entry.job)]) this.changedJobs.add(id);
    if (TOUCH_EVERY_JOB.includes(entry.type))
      for (const id of [...state.jobs.keys(), ...state.batches.keys(), ...state.integrations.keys()])
        this.changedJobs.add(id);
    if (entry.type.startsWith('runner-')) this.isAtRest = entry.type === 'runner-stopped';
    const interval = Math.max(WRITE_INTERVAL_MS, state.jobs.size * INTERVAL_PER_JOB_MS);
    this.timer ??= setTimeout(() => this.flush(), interval);
  };

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { state } = this;
    if (!state) return;
    const folder = recordFolderOf(this.run, state.spec);
    const write = (file: string, text: string) => writeAtomically(path.join(folder, file), text);
    try {
      // `git clean -x` may have taken the folder.
      if (!state.spec.change) ignoreNewRecord(this.run, state.spec.recordFolder, folder);
      for (const id of this.changedJobs) {
        this.writeResult(write, state, id);
        writeReviews(write, state, id);
      }
      this.changedJobs.clear();
      if (state.tracing && state.spec.traced) write('requirements.md', requirementTable(state.tracing));
      if (this.isAtRest) writeReports(write, state);
      write(STATE_FILE, toJson(statusReport(this.run, state)));
    } catch (error) {
      // The journal has it all, so a record that cannot be written must not stop paid work.
      this.warn(`The run's record in ${folder} could not be written: ${messageOf(error)}`);
    }
  }

  private writeResult(write: WriteFile, state: DispatchedState, id: string): void {
    const job = state.jobs.get(id);
    if (!job || (job.attempts.length === 0 && !job.checks) || job.status === 'running') return;
    write(`results/${id}.json`, toJson(jobResult(this.run, state, id)));
  }
}

/** Throws a SetupError unless git has exactly the commits and files that the results claim. */
export async function requireTrueResults(run: Run, state: DispatchedState): Promise<void> {
  if (state.tip === state.base) return;
  const ranges = await Promise.all(stretches(state).map(([from, to]) => commitsBetween(run.repo, from, to)));
  const commits = new Map(ranges.flatMap((it) => [...it]));
  const faults = state.manifest.jobs.flatMap((job) => {
    const { commit, parent, files_changed, gates, attempts } = jobResult(run, state, job.id);
    if (!commit || commit === firstBase(state) || isSync(job)) return [];
    const found = commits.get(commit);
    commits.delete(commit);
    if (found?.parents !== parent) return [`the commit of job ${job.id} is not on the run branch`];
    if (String(found.files) !== String(files_changed))
      return [`job ${job.id} changed other files than its result lists`];
    // With no agent, a drop holds only what git took back.
    if (isDrop(job) && attempts === 0) return [];
    return gates.some((it) => it.gate === 'scope' && it.passed)
      ? []
      : [`job ${job.id} has no passed scope gate`];
  });
  faults.push(...[...commits.keys()].map((commit) => `no job made commit ${commit.slice(0, 7)}`));
  if (faults.length > 0)
    throw new SetupError(
      `The results of run ${run.id} do not match git: ${listSome(faults)}. Its journal, ${run.journal}, was changed by something else.`,
    );
}
