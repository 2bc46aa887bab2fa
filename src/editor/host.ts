import type { FollowedRun } from './followed-run';
import type { Previews } from './previews';
import type { Workspace } from './workspace';

/** What commands work with. */
export interface Host {
  workspace: Workspace;
  previews: Previews;
  /** Has a detached runner take the run further. It does nothing if one is already at work. */
  startRunner: (run: FollowedRun) => void;
}
