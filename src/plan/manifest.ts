import { stringify } from 'yaml';
import type { CiStep, Stance } from '../base/config';

/** A command that the plan declares. It runs in a shell, and only once the user has confirmed it. */
export interface Verification {
  command: string;
  name?: string;
  /** From the repository's root. */
  cwd?: string;
  env?: Record<string, string>;
  /** 0 unless given. */
  expect_exit_code?: number;
}

/** Compound V's commands for testing each job. `{path}` in `run` stands for a changed path that matches `when`. */
export interface TestContract {
  floor_command?: string;
  full_command?: string;
  timeout_s?: number;
  impacted_map: { when: string; run: string }[];
}

/** Compound V's claim that a change to one file needs no audits, and the records that back it. */
export interface FastPath {
  eligible?: boolean;
  pre_eval_id?: string;
  pre_eval_ref?: string;
  localization_ref?: string;
  taxonomy_ref?: string;
  taxonomy_digest?: string;
  review?: { backend?: string; tier?: string; model?: string };
}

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
  /** Those of `depends_on` that it may start before. It is gated only once they have landed. */
  only_uses?: string[];
  /** Those of `depends_on` whose finished work it may start from, while that waits to be gated. */
  builds_on?: string[];
  /** Empty for a read-only job. */
  write_allowed: string[];
  deny: string[];
  read_allowed: string[];
  acceptance: string[];
  body?: string;
  /** Names that it must define, from a plan's "Produces" or an API spec: `parse`, `Parser.parse`. */
  produces?: string[];
  /** The file that it fills in. `*` among the names stands for more than could be read. */
  skeleton?: { file: string; names: string[]; stubs: string[] };
  commit_message?: string;
  type?: string;
  backend?: string;
  tier?: string;
  model?: string;
  effort?: string;
  timeout_sec?: number;
  max_turns?: number;
  /** Why the job goes to a tier below deep, or to another backend than the usual one. */
  routing_reason?: string;
  /** Must pass before the job lands. */
  verify?: Verification[];
  /** The job only runs `verify`. Its agent is called if that fails, to fix it within `write_allowed`. */
  check?: boolean;
  test_scope?: 'full' | 'impacted' | 'floor_only';
  /** Two jobs that hold one key never run together, so their scopes may overlap. */
  locks?: string[];
  /** Of jobs that are ready, 1 starts first and 10 last. 5 unless given. */
  priority?: number;
  /** Fix rounds, in place of the configured number. */
  retries?: number;
  /** The lines of the plan's tasks that this job covers, when it is made of several. */
  task_lines?: number[];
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
  routing_stance?: Stance;
  /** Repository paths that every prompt points to, such as the spec and design beside a task list. */
  references?: string[];
  /** Steps that only a person can take. They are shown to the user, and given to no agent. */
  checklist?: string[];
  /** What must pass in GitHub's CI once the result is pushed. */
  ci_steps?: CiStep[];
  /** The issue of this repository that the pull request closes. */
  closes_issue?: number;
  test_contract?: TestContract;
  /** Prepares a worktree, in place of the configured `setup`. */
  provision_command?: string;
  provision_timeout_s?: number;
  fast_path?: FastPath;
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
