import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { loadConfig } from '../../base/config';
import { isError, SetupError } from '../../base/errors';
import { pathWithin, readInput, unlessMissing } from '../../base/files';
import { listFiles } from '../../git/objects';
import { resolveCommit, type Repository } from '../../git/repository';
import { checkPlan, type CheckedPlan, type PlanContext } from '../../plan/check';
import { manifestFileOf } from './catalog';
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

/** The repository's name for a file that lies in it, and the absolute path of any other. */
export function nameOf(repo: Repository | undefined, file: string): string {
  const real = unlessMissing(() => realpathSync.native(file)) ?? path.resolve(file);
  return (repo && pathWithin(repo.workTree, real)) ?? real;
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
  file: string,
  tracked: readonly string[],
): PlanFile {
  const name = nameOf(repo, file);
  const text = readInput(file, name);
  return {
    ...checkPlan(text, name, planContext(repo, tracked)),
    source: { file: name, digest: digestOf(text) },
  };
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
