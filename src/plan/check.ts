import { isError, SetupError, type Problem } from '../base/errors';
import { MAX_INPUT_BYTES, TOO_LARGE } from '../base/files';
import { cleanText, shellLine } from '../base/text';
import { checkCycle } from './cycle';
import { limitEarlyStarts } from './early-starts';
import { editsInFile } from './edits-in-file';
import { checkFastPathBlock } from './fast-path';
import { shareLockfiles } from './lockfiles';
import { newManifest, type Manifest } from './manifest';
import { checkPartition } from './partition';
import { readerFor } from './readers';
import type { ReadFile, Reading } from './readers/reader';
import { readPhase, type PhasePlan } from './readers/trackers/gsd';
import { withFix } from './readers/yaml-fields';
import { TrackedFiles } from './tracked-files';
import { checkDocuments, checkIds, checkRunId, checkScopes, type Fault } from './validate';
import { checkCommands } from './verification';

export const ALL_TICKED = 'Every task is ticked, so nothing is left to run.';

export interface PlanContext {
  /** At HEAD; empty outside a repository. */
  trackedFiles: readonly string[];
  readFile?: ReadFile;
  /** The tag or epic to read, of a file that has several. */
  part?: string;
}

export interface CheckedPlan extends Pick<Reading, 'part' | 'ticks'> {
  format: string;
  manifest: Manifest;
  problems: Problem[];
}

/**
 * Reads a plan or manifest and checks it. `file` is its name from the root of the repository.
 * Bad content gives error problems, and still all the jobs that could be read.
 */
export function checkPlan(text: string, file: string, context: PlanContext): CheckedPlan {
  if (Buffer.byteLength(text) > MAX_INPUT_BYTES) {
    const problems: Problem[] = [{ severity: 'error', file, line: 1, message: TOO_LARGE }];
    return { format: 'unknown', manifest: newManifest(file), problems };
  }
  const clean = cleanText(text);
  const reader = readerFor(clean, file);
  const checked = checkReading(reader.format, file, context, (tracked, readFile) =>
    reader.read(clean, file, tracked, readFile, context.part),
  );
  checked.problems = markFreeForm(checked.problems, clean, file);
  fitFixes(checked.problems, text);
  return checked;
}

/** Readers see clean text, but a fix must suit the file as it is saved. */
function fitFixes(problems: Problem[], text: string): void {
  const inFile = editsInFile(text);
  for (const { fix, otherFixes = [] } of problems)
    for (const it of fix ? [fix, ...otherFixes] : []) it.edits = it.edits.map(inFile);
}

/** Reads the plans in the folder of a GSD phase as one graph. */
export function checkPhase(plans: PhasePlan[], folder: string, context: PlanContext): CheckedPlan {
  const clean = plans.map(({ file, text }) => ({ file, text: cleanText(text) }));
  const checked = checkReading('gsd', folder, context, (tracked, readFile) =>
    readPhase(clean, folder, tracked, readFile),
  );
  for (const { file, text } of plans)
    fitFixes(
      checked.problems.filter((it) => it.file === file),
      text,
    );
  return checked;
}

function checkReading(
  format: string,
  file: string,
  context: PlanContext,
  read: (tracked: TrackedFiles, readFile: ReadFile) => Reading,
): CheckedPlan {
  const tracked = new TrackedFiles(context.trackedFiles);
  const inPlan = (problem: Problem) => ({ ...problem, file: problem.file ?? file });
  let reading: Reading;
  try {
    reading = read(tracked, context.readFile ?? (() => undefined));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return { format, manifest: newManifest(file), problems: error.problems.map(inPlan) };
  }

  const { manifest, lineOf, editsFor, fileOf, part, ticks } = reading;
  const { jobs } = manifest;
  const locate = ({ job, at, message, repair, severity = 'error' }: Fault): Problem => {
    const problem = {
      severity,
      file: fileOf?.(job) ?? file,
      line: lineOf?.(at, job) ?? job?.line ?? 1,
      message,
    };
    return repair ? withFix(problem, repair.title, editsFor?.(repair, at, job)) : problem;
  };
  const structure = [
    ...checkIds(jobs).map(locate),
    ...checkCycle(reading).map(inPlan),
    ...checkScopes(jobs, tracked).map(locate),
  ];
  const faults = [checkRunId, checkDocuments, checkCommands, checkFastPathBlock].flatMap((check) =>
    check(manifest),
  );
  // Overlap means nothing until the graph and the patterns are sound.
  if (!structure.some(isError)) {
    shareLockfiles(jobs, context.trackedFiles);
    limitEarlyStarts(jobs);
    faults.push(...checkPartition(jobs));
  }
  if (jobs.length > 0 && jobs.every((job) => job.done) && !manifest.checklist?.length)
    faults.push({ at: [], severity: 'warning', message: ALL_TICKED });
  if (context.part !== undefined && part === undefined)
    faults.push({ at: [], message: `This file has no tags or epics. Name it without "#${context.part}".` });
  const problems = [...reading.problems.map(inPlan), ...structure, ...faults.map(locate)];
  return {
    format,
    manifest,
    ...(ticks && { part, ticks }),
    problems: problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}

/** Any other error, such as a code block that swallows the tasks, is for the user to fix. */
function markFreeForm(problems: Problem[], text: string, file: string): Problem[] {
  const errors = problems.filter(isError);
  const isProse = text.trim() !== '' && errors.every((it) => it.message.startsWith('This plan has no tasks'));
  const advice = `Or have an agent convert it: ${shellLine(['shardyard', 'plan', file])}`;
  return problems.map((it) =>
    isProse && isError(it) ? { ...it, message: `${it.message} ${advice}`, code: 'free-form' } : it,
  );
}
