import type * as vscode from 'vscode';
import type { FollowedRun } from './workspace/followed-run';
import type { Previews } from './documents/previews';
import type { Workspace } from './workspace/workspace';

/** What commands work with. */
export interface Host {
  workspace: Workspace;
  previews: Previews;
  /** What outlasts a reload of the window. */
  memory: vscode.Memento;
  /** Starts a detached runner, unless the run already has one. */
  startRunner: (run: FollowedRun) => void;
}
