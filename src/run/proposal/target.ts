import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { CONFIG_FILE } from '../../base/config';
import { messageOf, SetupError, type Problem } from '../../base/errors';
import { unlessMissing } from '../../base/files';
import { listSome, shellLine } from '../../base/text';
import type { Manifest } from '../../plan/manifest';
import { routeJob } from '../../plan/routing';
import { checkRunId } from '../../plan/validate';
import { listRuns, manifestFileOf, phasePlans } from '../store/catalog';
import { cleanedRun } from '../store/cleaned';
import { findRun, runsMatching } from '../store/find-run';
import { adviceOnPlan, requirePlanFile } from '../store/mistyped-plans';
import { isSettled } from '../model/job-state';
import { readState, stateIfSound } from '../store/reader';
import { MANIFEST_FILE, recordedSource, startRecord } from '../store/record';
import { ignoreNewRecord } from '../store/record-folder';
import type { AddedJob, ReviewedChange, ReviewSettings, Source } from '../model/spec';
import { initialState, type DispatchedState } from '../model/state';
import { nameOf, readPlanFile, requireValid, type PlanFile } from '../store/plan-files';
import { isClosed } from '../view/status';
import { Run } from '../store/run';
import { freeRun, takenNames } from './naming';
import {
  isEdited,
  readRecorded,
  textFor,
  withUserEdits,
  writeManifest,
  type Reader,
  type RecordedManifest,
} from './recorded-manifest';

/** The run that a plan, a manifest or a run's name stands for. */
export interface Target {
  run: Run;
  /** Valid, so `problems` holds warnings only. */
  manifest: Manifest;
  problems: Problem[];
  /** The file that the manifest was read from, for messages. */
  file: string;
  source?: Source;
  recordFolder: string;
  /** Whether the record's manifest.yaml has yet to be made, or is behind its source. */
  record: 'missing' | 'outdated' | 'current';
  /** The manifest.yaml that is there, whose comments and layout a rewrite keeps. */
  recorded?: RecordedManifest & { tracked: readonly string[] };
  /** What the plan alone gives, without the user's edits to manifest.yaml. */
  generated?: Manifest;
  /** The name for a copy of manifest.yaml, when a rewrite might undo edits. */
  keepAs?: string;
  /** Absent until the first dispatch. */
  state?: DispatchedState;
  /** For a review with no plan, with the dismissals that it inherits. */
  change?: ReviewedChange;
  dismissed?: ReviewSettings['dismissed'];
  /** To be added once the user has confirmed. */
  fixes?: AddedJob[];
}

export interface Surroundings extends Reader {
  recordFolder: string;
  stance: Manifest['routing_stance'];
}

/** Which earlier run of the same file is resumed instead of paying for a new one. */
export type Reuse = 'open' | 'undispatched' | 'none';

/** Writes nothing. `name` is a path, absolute or from `cwd`, or a part of a run's id. */
export async function findTarget(
  around: Surroundings,
  cwd: string,
  name: string,
  reuse: Reuse,
): Promise<Target> {
  const { repo, recordFolder } = around;
  const given = path.resolve(cwd, name);
  const isFolder = unlessMissing(() => statSync(given).isDirectory());
  const file = isFolder && phasePlans(given).length === 0 ? path.join(given, MANIFEST_FILE) : given;
  const isRun =
    isFolder !== false && runsMatching(repo, name).some((run) => run.id === name || !existsSync(file));
  if (!isRun && isFolder === undefined && /\s/.test(name) && !/\.(md|ya?ml|jsonl?(#.+)?)$/i.test(name))
    throw new SetupError(
      `There is no file or run "${name}". If that is what you want built, have a plan written first: ${shellLine(['shardyard', 'plan', name])}`,
    );
  if (isRun || (isFolder === undefined && !/[\\/]|\.(md|ya?ml|jsonl?(#.+)?)$/i.test(name))) {
    const advice = !isRun && !cleanedRun(repo, name) && adviceOnPlan(repo, cwd, name);
    if (advice) {
      const runs = listRuns(repo, recordFolder).map(({ id }) => id);
      const others = runs.length > 0 ? ` The runs are: ${listSome(runs)}.` : '';
      throw new SetupError(`There is no file or run "${name}". ${advice}${others}`);
    }
    const run = findRun(repo, name);
    if (reuse === 'none')
      throw new SetupError(
        `${name} is a run, and --new needs a plan or a manifest. Name one, or leave out --new.`,
      );
    return ofRun(around, run);
  }

  const recorded = new Run(repo, path.basename(path.dirname(file)));
  if (reuse !== 'none' && nameOf(repo, file) === nameOf(repo, manifestFileOf(recorded, recordFolder))) {
    return ofRun(around, recorded);
  }

  requirePlanFile(repo, cwd, name);
  return targetOfPlan(around, readPlanFile(repo, file, around.tracked), reuse);
}

export async function targetOfPlan(around: Surroundings, plan: PlanFile, reuse: Reuse): Promise<Target> {
  const { repo, recordFolder } = around;
  requireValid(plan);
  // Looked at first, so that two dispatches of one plan at the same moment share a run.
  const taken = await takenNames(repo, recordFolder);
  const passedOver: Problem[] = [];
  const earlier = reuse === 'none' ? undefined : earlierRun(around, plan, reuse, passedOver);
  if (earlier?.source.digest === plan.source.digest) return ofRun(around, earlier.run);
  const run = earlier?.run ?? freeRun(repo, plan.manifest, plan.source.file, taken);
  const state = earlier && readState(run);
  const generated = { ...withCheaperTiers(plan.manifest, around.stance), run_id: run.id };
  const { file } = plan.source;
  const parent = state?.spec.recordFolder ?? recordFolder;
  const known = { run, generated, file, source: plan.source, recordFolder: parent, state };
  if (!earlier) {
    const problems = [...plan.problems, ...passedOver.slice(0, 1)];
    return { ...known, manifest: generated, problems, record: 'missing' };
  }
  const { recorded, problems, ...merged } = withUserEdits(
    around,
    run.recordFolder(parent),
    { file, manifest: generated },
    state?.spec.manifest,
  );
  return {
    ...known,
    ...merged,
    recorded: recorded && { ...recorded, tracked: around.tracked },
    problems: [...plan.problems, ...problems],
    record: 'outdated',
  };
}

/** Puts each choice of a cheaper tier in the manifest with its reason, where the user can read and undo it. */
function withCheaperTiers(manifest: Manifest, stance: Manifest['routing_stance']): Manifest {
  const jobs = manifest.jobs.map((job) => {
    if (job.done || (job.tier ?? job.model ?? job.backend)) return job;
    const { backend, tier, reason } = routeJob(
      job,
      manifest.routing_stance ?? stance,
      (name) => name === 'codex',
    );
    return backend || tier === 'deep' ? job : { ...job, tier, routing_reason: reason };
  });
  return { ...manifest, jobs };
}

export function ofRun({ repo, tracked, ...around }: Surroundings, run: Run): Target {
  const state = readState(run);
  const recordFolder = state?.spec.recordFolder ?? around.recordFolder;
  const file = manifestFileOf(run, recordFolder);
  const source = state ? state.spec.source : recordedSource(run.recordFolder(recordFolder));
  const known = { run, file: nameOf(repo, file), source, recordFolder, state };
  if (state?.spec.change) {
    const { manifest, change, review } = state.spec;
    return { ...known, manifest, change, dismissed: review?.dismissed, problems: [], record: 'current' };
  }
  // `git clean` takes the record with it, but the journal has the manifest too.
  if (state && !existsSync(file))
    return { ...known, manifest: state.spec.manifest, problems: [], record: 'outdated' };
  const recorded = { ...readRecorded({ repo, tracked }, file), tracked };
  const manifest = { ...recorded.manifest, run_id: run.id };
  const [fault] = checkRunId(manifest);
  if (fault) {
    const message = `${fault.message} A run is named by its folder, so rename that.`;
    throw new SetupError([{ severity: 'error', file: known.file, message }]);
  }
  return { ...known, manifest, recorded, problems: recorded.problems, record: 'current' };
}

/** `passedOver` gets a warning for each run of this plan that cannot be resumed, and that the user would want to know of. */
function earlierRun(
  { repo, recordFolder }: Surroundings,
  plan: PlanFile,
  reuse: Reuse,
  passedOver: Problem[],
) {
  for (const run of listRuns(repo, recordFolder)) {
    // The record answers for most runs without folding their journals.
    const source = recordedSource(run.recordFolder(recordFolder)) ?? stateIfSound(run)?.spec.source;
    if (source?.file !== plan.source.file) continue;
    const same = source.digest === plan.source.digest || plan.manifest.run_id === run.id;
    const state = reuse === 'undispatched' ? stateIfSound(run) : readState(run);
    if (state && isClosed(state)) {
      const message = `Run ${run.id} of this plan has been applied already. A new run does its tasks again.`;
      if (source.digest === plan.source.digest)
        passedOver.push({ severity: 'warning', file: source.file, message });
      return undefined;
    }
    const edited = isEdited(run.recordFolder(state?.spec.recordFolder ?? recordFolder));
    const isPaidFor = reuse === 'undispatched' && existsSync(run.journal);
    const goesOn = !plan.manifest.run_id && (state ? canContinue(state, plan.manifest) : edited);
    if (!isPaidFor && (same || goesOn)) return { run, source };
    if (edited)
      passedOver.push({
        severity: 'warning',
        file: nameOf(repo, manifestFileOf(run, recordFolder)),
        message: `Your edits to this file stay with run ${run.id}, and the new run does not have them. To go on with them, dispatch ${run.id}.`,
      });
    if (isPaidFor) return undefined;
  }
  return undefined;
}

/** An edit, such as a wider scope, goes on with an unfinished run. One that renumbers its tasks cannot. */
function canContinue({ jobs, spec: { manifest } }: DispatchedState, edited: Manifest): boolean {
  const titles = new Map(edited.jobs.map(({ id, title }) => [id, title]));
  const started = manifest.jobs.filter(({ id }) => jobs.get(id)?.attempts.length);
  return ![...jobs.values()].every(isSettled) && started.every(({ id, title }) => titles.get(id) === title);
}

/** Writes manifest.yaml and state.json, and gives the manifest's path. A manifest that is current stays as it is. */
export function writeRecord(target: Target): string {
  if (target.record === 'missing') createRecord(target);
  else writeRecordIn(target.recordFolder, target);
  return manifestFileOf(target.run, target.recordFolder);
}

function writeRecordIn(parent: string, target: Target): void {
  const { run, manifest, source, record, state, recorded, generated, keepAs } = target;
  ignoreNewRecord(run, target.recordFolder, run.recordFolder(parent));
  if (record !== 'current') {
    const text = textFor({ repo: run.repo, tracked: recorded?.tracked ?? [] }, manifest, recorded);
    writeManifest(run.recordFolder(parent), { text, before: recorded?.text, generated, keepAs });
  }
  if (!state) startRecord(run, parent, initialState(run.id, manifest), source);
}

/** The folder appears whole, so a dispatch of the same file at the same moment can join this run. */
function createRecord(target: Target): void {
  const { run, recordFolder, source } = target;
  const folder = run.recordFolder(recordFolder);
  const drafts = `${recordFolder}/.draft-${process.pid}`;
  try {
    writeRecordIn(drafts, target);
    renameSync(run.recordFolder(drafts), folder);
  } catch (error) {
    const other = recordedSource(folder);
    if (other && other.digest === source?.digest) return;
    throw new SetupError(
      other
        ? `Run ${run.id} has just been made from ${other.file}. Dispatch again for a run with another name.`
        : `The run's record cannot be written to ${folder} (${messageOf(error)}). ` +
            `Fix that, or set recordFolder in ${CONFIG_FILE}.`,
    );
  } finally {
    unlessMissing(() => rmSync(path.dirname(run.recordFolder(drafts)), { recursive: true }));
  }
}
