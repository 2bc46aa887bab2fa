import * as vscode from 'vscode';
import { WorktreePool } from '../../git/pool/pool';
import type { Repository } from '../../git/repository';
import { pathWithin } from '../../base/files';
import { logError } from '../messages';
import { nextSlice } from '../slices';
import type { Workspace } from './workspace';

/** The part of VS Code's git extension that is used here. */
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): { repositories: { rootUri: vscode.Uri }[]; onDidOpenRepository: vscode.Event<unknown> };
}

/**
 * VS Code lists each of a repository's worktrees in Source Control. Those of the pool would bury the user's own
 * changes and offer to commit an agent's, so they are closed there. No setting is changed.
 */
export function hidePooledWorktrees(workspace: Workspace): vscode.Disposable {
  let listener: vscode.Disposable | undefined;

  async function closeThem(): Promise<void> {
    if (workspace.runs.length === 0) return;
    const git = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
    // It would forget that a repository was closed while it is still opening that one.
    await nextSlice();
    if (!git?.enabled) return;
    const api = git.getAPI(1);
    listener ??= api.onDidOpenRepository(look);
    const pools = workspace.projects.flatMap(({ repo }) => poolOf(repo) ?? []);
    // Nothing is awaited here: given a repository that is no longer open, the command would close another.
    for (const { rootUri } of api.repositories) {
      const isPooled = pools.some((pool) => pathWithin(pool, rootUri.fsPath) !== undefined);
      if (isPooled && !vscode.workspace.getWorkspaceFolder(rootUri))
        void vscode.commands.executeCommand('git.close', rootUri);
    }
  }
  const look = () => closeThem().catch((error: unknown) => logError(error, workspace.log));

  return vscode.Disposable.from(workspace.onRunsChanged(look), vscode.extensions.onDidChange(look), {
    dispose: () => void listener?.dispose(),
  });
}

/** Undefined when the pool would lie inside this checkout, which dispatch reports. */
function poolOf(repo: Repository): string | undefined {
  try {
    return WorktreePool.folderFor(repo);
  } catch {
    return undefined;
  }
}
