import type { FollowedRun } from './workspace/followed-run';
import type { Previews } from './documents/previews';
import type { Workspace } from './workspace/workspace';

/** What commands work with. */
export interface Host {
  workspace: Workspace;
  previews: Previews;
  /** Starts a detached runner, unless the run already has one. */
  startRunner: (run: FollowedRun) => void;
}
