import { stringify } from 'yaml';

/** Plain JSON data, since it is frozen into the run's journal. */
export interface Job {
  id: string;
  title: string;
  /** Where the job starts in the file it was read from. */
  line?: number;
  /** Ticked in the plan, so it is listed and not run. */
  done: boolean;
  /** Complete: includes the edges that `run: serial` and shared lockfiles add. */
  depends_on: string[];
  /** Why the job waits, by dependency id. An edge that the user wrote has no entry. */
  reasons: Record<string, string>;
  /** Empty for a read-only job. */
  write_allowed: string[];
  deny: string[];
  read_allowed: string[];
  acceptance: string[];
  body?: string;
  commit_message?: string;
  type?: string;
  backend?: string;
  tier?: string;
  model?: string;
  effort?: string;
  timeout_sec?: number;
  max_turns?: number;
}

export interface Manifest {
  version: 1;
  /** Absent for a plan, whose run is named when it is materialized. */
  run_id?: string;
  feature: string;
  plan_path?: string;
  spec_path?: string;
  audits: Record<string, string>;
  /** The plan's goal, architecture and other background, for every prompt. */
  context?: string;
  global_constraints: string[];
  acceptance_criteria: string[];
  max_parallel?: number;
  jobs: Job[];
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
