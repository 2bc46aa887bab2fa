import { createHash } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { loadConfig } from '../../base/config';
import { isError, SetupError } from '../../base/errors';
import { pathWithin, readInput, unlessMissing } from '../../base/files';
import { listFiles } from '../../git/objects';
import { resolveCommit, type Repository } from '../../git/repository';
import { checkPhase, checkPlan, type CheckedPlan, type PlanContext } from '../../plan/check';
import { formatManifest } from '../../plan/manifest';
import { manifestFileOf, phasePlans } from './catalog';
import { readState } from './reader';
import type { Source } from '../model/spec';
import { initialState, type RunState } from '../model/state';
import type { Run } from './run';

export interface PlanFile extends CheckedPlan {
  source: Source;
}

/** The files at HEAD; none outside a repository or before its first commit. */
export async function trackedFiles(repo: Repository | undefined): Promise<string[]> {
  const head = repo && (await resolveCommit(repo, 'HEAD'));
  return repo && head ? listFiles(repo, head) : [];
}

/** `tasks.json#api` stands for one tag or epic of a file. */
export function splitPart(name: string): { file: string; part?: string } {
  const [, file, part] = /^(.*\.jsonl?)#(.+)$/i.exec(name) ?? [];
  return file && !existsSync(name) ? { file, part } : { file: name };
}

const withPart = (file: string, part: string | undefined) => (part === undefined ? file : `${file}#${part}`);

/** The repository's name for a file that lies in it, and the absolute path of any other. */
export function nameOf(repo: Repository | undefined, name: string): string {
  const { file, part } = splitPart(name);
  const real = unlessMissing(() => realpathSync.native(file)) ?? path.resolve(file);
  return withPart((repo && pathWithin(repo.workTree, real)) ?? real, part);
}

/** A plan must not be able to send a file from elsewhere on this machine to a model. */
export function isInside(repo: Repository, file: string): boolean {
  const name = nameOf(repo, path.resolve(repo.workTree, file));
  return !path.isAbsolute(name) && !/^\.git(\/|$)/i.test(name);
}

/** The text on disk of a file of the repository, if there is one. */
export function readNeighbour(repo: Repository, file: string): string | undefined {
  const absolute = path.resolve(repo.workTree, file);
  const isFile = isInside(repo, file) && unlessMissing(() => statSync(absolute).isFile());
  return isFile ? readInput(absolute, file) : undefined;
}

export function planContext(repo: Repository | undefined, tracked: readonly string[]): PlanContext {
  return { trackedFiles: tracked, readFile: repo && ((file) => readNeighbour(repo, file)) };
}

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Reads a plan or manifest of any format. What is wrong with its content is in `problems`. */
export function readPlanFile(
  repo: Repository | undefined,
  given: string,
  tracked: readonly string[],
): PlanFile {
  const { file, part } = splitPart(given);
  const name = nameOf(repo, file);
  const context = { ...planContext(repo, tracked), part };
  const phase = phasePlans(file).map((plan) => ({
    file: path.posix.join(name, plan),
    text: readInput(path.join(file, plan), path.posix.join(name, plan)),
  }));
  const text = phase.length > 0 ? '' : readInput(file, name);
  const plan = phase.length > 0 ? checkPhase(phase, name, context) : checkPlan(text, name, context);
  // What is done of GSD's plans is in other files.
  const digest = digestOf(plan.format === 'gsd' ? formatManifest(plan.manifest) : text);
  return { ...plan, source: { file: withPart(name, plan.part), digest } };
}

export function requireValid<T extends Pick<CheckedPlan, 'problems'>>(plan: T): T {
  const errors = plan.problems.filter(isError);
  if (errors.length > 0) throw new SetupError(errors);
  return plan;
}

/** The state of a run that was dispatched, or only materialized. */
export function loadState(run: Run): RunState {
  const state = readState(run);
  if (state) return state;
  const file = manifestFileOf(run, loadConfig(run.repo.workTree).config.recordFolder);
  return initialState(run.id, requireValid(readPlanFile(run.repo, file, [])).manifest);
}
