import type { LintCommand } from '../../base/config';

/** Stands for the changed files in a linter's command. */
export const FILES = '{files}';

/** Plain JSON, so that it can be frozen at dispatch. */
export interface Linter {
  name: string;
  /** Globs from the repository's root. */
  files: string[];
  /** Globs that another linter has taken over. */
  except?: string[];
  command: string[];
  format: LintCommand['format'] | 'biome' | 'flake8' | 'go-vet';
  /** Where the command's program may be, best first: names on PATH, absolute paths, or paths in the worktree. */
  programs: string[];
  /** The program is a script for the Node that runs Shardyard. */
  isNodeScript?: boolean;
  /** Where it runs, when that is not the root. */
  folder?: string;
  env?: Record<string, string>;
  /** Makes the command list the files it would check, for a linter that is silent about those it skips. */
  listFlag?: string;
  /** A regular expression for the paths, from its folder, that its settings exclude but it would still check. */
  skips?: string;
  /** Files to try it on before any agent runs, which shows that it accepts its settings. */
  trial?: string[];
  packages?: Packages;
  /** Runs for one job at a time. */
  exclusive?: boolean;
}

/** The user's installed npm packages, for a linter that needs them. */
export interface Packages {
  checkout: string;
  /** The folders that hold a node_modules; the root is `.`. */
  folders: string[];
  /** When `setup` has made a node_modules in the worktree, that one is used instead. */
  hasSetup: boolean;
}
