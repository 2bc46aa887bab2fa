import type { Backend } from '../agents/backends';
import type { Config } from '../base/config';
import type { Scope } from '../base/glob';
import type { Command } from '../base/process';
import type { Linter } from '../gates/linters';
import type { Job, Manifest } from '../plan/manifest';

/** What the user chose at dispatch. A later dispatch of the same run keeps what it does not name. */
export interface DispatchOptions {
  backend?: string;
  maxParallel?: number;
  review?: boolean;
}

/** The file that a run was made from. */
export interface Source {
  file: string;
  digest: string;
}

export interface Assignment {
  job: string;
  backend: string;
  model?: string;
  tier: string;
  effort: string;
  /** Why it goes to a cheaper tier or to another backend. */
  reason?: string;
}

/** A plan, spec or audit as it was on disk at dispatch; worktrees hold only what is committed. */
export interface FrozenDocument {
  path: string;
  text: string;
}

/** All that the user confirmed. The runner reads no configuration or manifest but this. */
export interface RunSpec {
  manifest: Manifest;
  source?: Source;
  options: DispatchOptions;
  /** The jobs to run, with all they need. Absent for all jobs. */
  only?: string[];
  backends: Backend[];
  assignments: Assignment[];
  reviewers: Backend[];
  reviewPartition: boolean;
  /** Jobs that another tool's run has already done. */
  inherited: string[];
  linters: Linter[];
  documents: FrozenDocument[];
  setup?: Command;
  test?: Command;
  maxParallel: number;
  retries: number;
  onViolation: Config['onViolation'];
  recordFolder: string;
}

export const scopeOf = (job: Job): Scope => ({ allow: job.write_allowed, deny: job.deny });

export const isReadOnly = (job: Job): boolean => job.write_allowed.length === 0;

export function agentFor(spec: RunSpec, job: Job): Omit<Assignment, 'backend'> & { backend: Backend } {
  const assignment = spec.assignments.find((it) => it.job === job.id);
  const backend = spec.backends.find((it) => it.name === assignment?.backend);
  if (!assignment || !backend) throw new Error(`Job ${job.id} has no backend.`);
  return { ...assignment, backend };
}
