import { isError, SetupError, type Problem } from '../base/errors';
import { shareLockfiles } from './lockfiles';
import type { Manifest } from './manifest';
import { checkPartition } from './partition';
import { compoundV } from './readers/compound-v';
import { emptyManifest, type Reader, type ReadFile, type Reading } from './readers/reader';
import { superpowers } from './readers/superpowers';
import { TrackedFiles } from './tracked-files';
import { checkCycle, checkDocuments, checkIds, checkRunId, checkScopes, type Fault } from './validate';

export interface PlanContext {
  /** At HEAD; empty outside a repository. */
  trackedFiles: readonly string[];
  readFile?: ReadFile;
}

export interface CheckedPlan {
  format: string;
  manifest: Manifest;
  problems: Problem[];
}

/** The first that recognizes a file reads it. */
const READERS: Reader[] = [compoundV, superpowers];

/**
 * Reads a plan or manifest and checks it. `file` is its name from the root of the repository.
 * Bad content gives error problems, and still all the jobs that could be read.
 */
export function checkPlan(text: string, file: string, context: PlanContext): CheckedPlan {
  const reader = READERS.find((it) => it.recognizes(text, file)) ?? superpowers;
  const tracked = new TrackedFiles(context.trackedFiles);
  let reading: Reading;
  try {
    reading = reader.read(text, file, tracked, context.readFile ?? (() => undefined));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return { format: reader.format, manifest: emptyManifest(file), problems: error.problems };
  }

  const { manifest, lineOf } = reading;
  const { jobs } = manifest;
  const locate = ({ job, at, message, severity = 'error' }: Fault): Problem => ({
    severity,
    file,
    line: lineOf(at, job),
    message,
  });
  const structure = [...checkIds(jobs), ...checkCycle(jobs), ...checkScopes(jobs, tracked)].map(locate);
  const faults = [...checkRunId(manifest), ...checkDocuments(manifest)];
  // Overlap means nothing until the graph and the patterns are sound.
  if (!structure.some(isError)) {
    shareLockfiles(jobs, context.trackedFiles);
    faults.push(...checkPartition(jobs));
  }
  if (jobs.length > 0 && jobs.every((job) => job.done)) {
    faults.push({ at: [], severity: 'warning', message: 'Every task is ticked, so nothing is left to run.' });
  }
  const problems = [...reading.problems, ...structure, ...faults.map(locate)];
  return {
    format: reader.format,
    manifest,
    problems: problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}
