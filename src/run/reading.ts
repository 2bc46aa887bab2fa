import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { loadConfig } from '../base/config';
import { isError, SetupError } from '../base/errors';
import { pathWithin, readInput, unlessMissing } from '../base/files';
import { listFiles } from '../git/objects';
import { resolveCommit, type Repository } from '../git/repository';
import { checkPlan, type CheckedPlan } from '../plan/check';
import { manifestFileOf } from './catalog';
import { readState } from './journal';
import type { Run } from './run';
import type { Source } from './spec';
import { initialState, type RunState } from './state';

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
  const real = unlessMissing(() => realpathSync(file)) ?? path.resolve(file);
  return (repo && pathWithin(repo.workTree, real)) ?? real;
}

/** Reads a plan or manifest of any format. What is wrong with its content is in `problems`. */
export function readPlanFile(
  repo: Repository | undefined,
  file: string,
  tracked: readonly string[],
): PlanFile {
  const name = nameOf(repo, file);
  const text = readInput(file, name);
  const source = { file: name, digest: createHash('sha256').update(text).digest('hex') };
  return { ...checkPlan(text, name, { trackedFiles: tracked }), source };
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
