import { posix } from 'node:path';
import { stringify } from 'yaml';
import type * as z from 'zod';
import type { Stance } from '../base/config';
import type { JOB_FIELDS, MANIFEST_FIELDS } from './readers/compound-v-fields';

/* The fields are declared and described once, in the schemas that read them. */

type JobFields = z.output<typeof JOB_FIELDS.schema>;

/** Plain JSON data, since it is frozen into the run's journal. */
export interface Job extends Omit<JobFields, 'run' | 'description' | 'prompt' | 'spec'> {
  id: string;
  title: string;
  /** Where the job starts in the file it was read from. */
  line?: number;
  /** Complete: includes the edges that `run: serial` and shared lockfiles add. */
  depends_on: string[];
}

export interface Manifest extends z.output<typeof MANIFEST_FIELDS.schema> {
  version: 1;
  /** Absent for a plan, whose run is named when it is materialized. */
  run_id?: string;
  feature: string;
  routing_stance?: Stance;
  jobs: Job[];
}

/** A command that the plan declares. It runs in a shell, and only once the user has confirmed it. */
export type Verification = NonNullable<Job['verify']>[number];
/** Compound V's commands for testing each job. */
export type TestContract = NonNullable<Manifest['test_contract']>;
/** Compound V's claim that a change to one file needs no audits, and the records that back it. */
export type FastPath = NonNullable<Manifest['fast_path']>;

/** What is empty is left out, so that a manifest equals itself after a trip through JSON or YAML. */
const stated = <T extends object>(fields: T) =>
  Object.fromEntries(
    Object.entries(fields).filter(([, it]) => (Array.isArray(it) ? it.length > 0 : it || it === 0)),
  ) as T;

export const newJob = ({ id, title = id, ...fields }: Partial<Job> & { id: string }): Job => ({
  id,
  title,
  done: false,
  depends_on: [],
  reasons: {},
  write_allowed: [],
  deny: [],
  read_allowed: [],
  acceptance: [],
  ...stated(fields),
});

/** Unless `fields` names the feature, the file's name does. */
export const newManifest = (file: string, fields: Partial<Manifest> = {}): Manifest => ({
  version: 1,
  feature: posix.parse(file).name,
  audits: {},
  global_constraints: [],
  acceptance_criteria: [],
  jobs: [],
  ...stated(fields),
});

/** `name`, or else the first of `name-2`, `name-3` and so on that is free. It is added to `taken`. */
export function unusedId(name: string, taken: Set<string>): string {
  let id = name;
  for (let n = 2; taken.has(id); n++) id = `${name}-${n}`;
  taken.add(id);
  return id;
}

const isDefault = (value: unknown) =>
  value === undefined ||
  value === false ||
  (typeof value === 'object' && value !== null && Object.keys(value).length === 0);

function withoutDefaults(fields: object): object {
  const entries = Object.entries(fields);
  return Object.fromEntries(entries.filter(([key, value]) => key === 'write_allowed' || !isDefault(value)));
}

/** The text of manifest.yaml. Reading it gives the same manifest, apart from `line`. */
export function formatManifest(manifest: Manifest): string {
  const { version, run_id, feature, context, jobs, ...settings } = manifest;
  const shown = jobs.map(({ id, title, body, ...fields }) =>
    withoutDefaults({ id, title, ...fields, line: undefined, body }),
  );
  return stringify(withoutDefaults({ version, run_id, feature, ...settings, context, jobs: shown }), {
    aliasDuplicateObjects: false,
    blockQuote: 'literal',
    lineWidth: 0,
  });
}
