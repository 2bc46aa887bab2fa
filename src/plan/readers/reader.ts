import { posix } from 'node:path';
import { SetupError, type Fix, type Problem } from '../../base/errors';
import type { KeyPath } from '../../base/yaml-file';
import type { Job, Manifest } from '../manifest';
import type { TrackedFiles } from '../tracked-files';
import type { Repair } from '../validate';

export interface Reading {
  manifest: Manifest;
  /** What only this format's reader can know. The checks that all formats share come afterwards. */
  problems: Problem[];
  /** The line that a field of this job, or of the manifest, came from. */
  lineOf: (field: KeyPath, job?: Job) => number;
  /** How to make a repair at that field, where the format allows it. */
  editsFor?: (repair: Repair, field: KeyPath, job?: Job) => Fix['edits'] | undefined;
  /** Where the plan is a folder, the file that a job came from. */
  fileOf?: (job?: Job) => string | undefined;
  /** Which of the file's tags or epics was read. */
  part?: string;
  /** By job id, where another tool keeps the status. */
  ticks?: ReadonlyMap<string, Tick>;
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

export function refuseTooMany(jobs: number, file: string): void {
  if (jobs <= MAX_JOBS) return;
  const message = `There are ${jobs} jobs, over the limit of ${MAX_JOBS}. Split the file.`;
  throw new SetupError([{ severity: 'error', file, line: 1, message }]);
}

export const emptyManifest = (file: string): Manifest => ({
  version: 1,
  feature: posix.parse(file).name,
  audits: {},
  global_constraints: [],
  acceptance_criteria: [],
  jobs: [],
});
