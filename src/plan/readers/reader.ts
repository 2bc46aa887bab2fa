import { SetupError, type Fix, type Problem } from '../../base/errors';
import type { KeyPath } from '../../base/yaml-file';
import { newManifest, type Job, type Manifest } from '../manifest';
import { faultOfPath } from '../patterns';
import type { TrackedFiles } from '../tracked-files';
import type { Repair } from '../validate';

export interface Reading {
  manifest: Manifest;
  /** What only this format's reader can know. One with no `file` is in the plan itself. */
  problems: Problem[];
  /** The line that a field of this job, or of the manifest, came from. By default, the job's first. */
  lineOf?: (field: KeyPath, job?: Job) => number | undefined;
  /** Where the plan says that this job depends on another, unless that was inferred. */
  mentionOf?: (job: Job, need: string) => Mention | undefined;
  /** How to make a repair at that field, where the format allows it. */
  editsFor?: (repair: Repair, field: KeyPath, job?: Job) => Fix['edits'] | undefined;
  /** Where the plan is a folder, the file that a job came from. */
  fileOf?: (job?: Job) => string | undefined;
  /** Which of the file's tags or epics was read. */
  part?: string;
  /** By job id, where another tool keeps the status. */
  ticks?: ReadonlyMap<string, Tick>;
}

export interface Mention {
  line: number;
  /** Takes the dependency out of the plan's clean text, where that is safe. */
  removal?: Fix['edits'];
}

/** How a tool records that a job is done: by edits to the plan's clean text, or by a new file. */
export type Tick = { edits: Fix['edits'] } | { create: string; text: string };

/** The text of a file of the repository, from disk. Undefined when it is missing or lies outside. */
export type ReadFile = (repositoryPath: string) => string | undefined;

export interface Reader {
  format: string;
  recognizes(text: string, file: string): boolean;
  /** Throws a SetupError when no job can be read. */
  read(text: string, file: string, tracked: TrackedFiles, readFile: ReadFile, part?: string): Reading;
}

const MAX_JOBS = 10_000;

export const warning = (line: number | undefined, message: string): Problem => ({
  severity: 'warning',
  line,
  message,
});

export function refusal(file: string, line: number, message: string, more?: Partial<Problem>): SetupError {
  return new SetupError([{ severity: 'error', file, line, message, ...more }]);
}

export function refuseTooMany(jobs: number, file: string): void {
  if (jobs > MAX_JOBS)
    throw refusal(file, 1, `There are ${jobs} jobs, over the limit of ${MAX_JOBS}. Split the file.`);
}

/** The reading of a plan that prompts can point to, if it is in the repository. */
export const readingOf = (file: string, fields: Partial<Manifest>, problems: Problem[]): Reading => ({
  manifest: newManifest(file, { plan_path: faultOfPath(file) ? undefined : file, ...fields }),
  problems,
});
