import type { FollowedRun } from './workspace/followed-run';
import type { Previews } from './documents/previews';
import type { Workspace } from './workspace/workspace';

/** What commands work with. */
export interface Host {
  workspace: Workspace;
  previews: Previews;
  /** Has a detached runner take the run further. It does nothing if one is already at work. */
  startRunner: (run: FollowedRun) => void;
}
