import type { FollowedRun } from './followed-run';
import type { Workspace } from './workspace';

/** What commands work with. */
export interface Host {
  workspace: Workspace;
  /** Has a detached runner take the run further. It does nothing if one is already at work. */
  startRunner: (run: FollowedRun) => void;
}
