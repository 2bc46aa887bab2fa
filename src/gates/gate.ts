import type { ChangedFile } from '../git/objects';
import type { GitPlace } from '../git/plumbing';

/** What a job did, as git recorded it. */
export interface Change {
  place: GitPlace;
  /** A commit. */
  base: string;
  /** A tree or a commit. */
  tree: string;
  files: ChangedFile[];
}

export interface GateProblem {
  message: string;
  path?: string;
  /** From 1. */
  line?: number;
  /** From 1. */
  column?: number;
  rule?: string;
}

/**
 * A gate passes when it has no problems. One that could not run throws a SetupError instead,
 * which is never a pass and never the agent's fault.
 */
export interface GateResult {
  problems: GateProblem[];
  /** Changed files that this gate does not cover. */
  unchecked: string[];
}

export function formatGateProblem({ message, path, line, column, rule }: GateProblem): string {
  const place = path === undefined ? '' : `${[path, line, line && column].filter(Boolean).join(':')}: `;
  return `${place}${message}${rule ? ` (${rule})` : ''}`;
}

/**
 * What the user may decide about a job that a gate or a failure has stopped. The editor registers a command for each
 * during activation, which must not load run/.
 */
export const CHOICES = ['approve', 'drop', 'retry', 'reject', 'skip'] as const;
