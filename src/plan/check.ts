import { isError, SetupError, type Problem } from '../base/errors';
import { MAX_INPUT_BYTES, TOO_LARGE } from '../base/files';
import { cleanText } from '../base/text';
import { editsInFile } from './edits-in-file';
import { checkFastPathBlock } from './fast-path';
import { shareLockfiles } from './lockfiles';
import type { Manifest } from './manifest';
import { checkPartition } from './partition';
import { compoundV } from './readers/compound-v';
import { MARKDOWN_READERS } from './readers/markdown-readers';
import { emptyManifest, type Reader, type ReadFile, type Reading } from './readers/reader';
import { superpowers } from './readers/superpowers';
import { workPackages } from './readers/work-packages';
import { withFix } from './readers/yaml-fields';
import { TrackedFiles } from './tracked-files';
import { checkCycle, checkDocuments, checkIds, checkRunId, checkScopes, type Fault } from './validate';
import { checkCommands } from './verification';

export const ALL_TICKED = 'Every task is ticked, so nothing is left to run.';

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
const READERS: Reader[] = [workPackages, compoundV, ...MARKDOWN_READERS];

/**
 * Reads a plan or manifest and checks it. `file` is its name from the root of the repository.
 * Bad content gives error problems, and still all the jobs that could be read.
 */
export function checkPlan(text: string, file: string, context: PlanContext): CheckedPlan {
  if (Buffer.byteLength(text) > MAX_INPUT_BYTES) {
    const problems: Problem[] = [{ severity: 'error', file, line: 1, message: TOO_LARGE }];
    return { format: 'unknown', manifest: emptyManifest(file), problems };
  }
  const checked = checkCleanText(cleanText(text), file, context);
  const inFile = editsInFile(text);
  for (const { fix } of checked.problems) if (fix) fix.edits = fix.edits.map(inFile);
  return checked;
}

function checkCleanText(text: string, file: string, context: PlanContext): CheckedPlan {
  const reader = READERS.find((it) => it.recognizes(text, file)) ?? superpowers;
  const tracked = new TrackedFiles(context.trackedFiles);
  let reading: Reading;
  try {
    reading = reader.read(text, file, tracked, context.readFile ?? (() => undefined));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const problems = markFreeForm(error.problems, text);
    return { format: reader.format, manifest: emptyManifest(file), problems };
  }

  const { manifest, lineOf, editsFor } = reading;
  const { jobs } = manifest;
  const locate = ({ job, at, message, repair, severity = 'error' }: Fault): Problem => {
    const problem = { severity, file, line: lineOf(at, job), message };
    return repair ? withFix(problem, repair.title, editsFor?.(repair, at, job)) : problem;
  };
  const structure = [...checkIds(jobs), ...checkCycle(jobs), ...checkScopes(jobs, tracked)].map(locate);
  const faults = [checkRunId, checkDocuments, checkCommands, checkFastPathBlock].flatMap((check) =>
    check(manifest),
  );
  // Overlap means nothing until the graph and the patterns are sound.
  if (!structure.some(isError)) {
    shareLockfiles(jobs, context.trackedFiles);
    faults.push(...checkPartition(jobs));
  }
  if (jobs.length > 0 && jobs.every((job) => job.done) && !manifest.checklist?.length)
    faults.push({ at: [], severity: 'warning', message: ALL_TICKED });
  const problems = [...reading.problems, ...structure, ...faults.map(locate)];
  return {
    format: reader.format,
    manifest,
    problems: problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}

/** Any other error, such as a code block that swallows the tasks, is for the user to fix. */
function markFreeForm(problems: Problem[], text: string): Problem[] {
  const errors = problems.filter(isError);
  const isProse = text.trim() !== '' && errors.every((it) => it.message.startsWith('This plan has no tasks'));
  return problems.map((it) => (isProse && isError(it) ? { ...it, code: 'free-form' } : it));
}
