import * as vscode from 'vscode';
import type { Board } from '../decisions/board';
import type { FollowedRun } from '../workspace/followed-run';
import { registerMarks } from './looks';
import { byProject } from './row';
import type { Workspace } from '../workspace/workspace';
import { RowProvider } from './row-provider';
import { keysOfJob, runRow } from './run-rows';

const CLOCK_MS = 1000;

export function createRunsView(
  workspace: Workspace,
  board: Board,
  onSelect: (run: FollowedRun) => void,
): vscode.Disposable {
  const provider = new RowProvider(async () => {
    await workspace.ready;
    return byProject(workspace.projects, (project) =>
      project.runs.map((followed) => runRow({ project, followed }, workspace.titleOf(followed))),
    );
  });
  const view = vscode.window.createTreeView('shardyard.runs', {
    treeDataProvider: provider,
    showCollapseAll: true,
  });
  const clock = setInterval(() => {
    if (view.visible && workspace.runs.some((it) => it.followed.live)) void provider.update();
  }, CLOCK_MS);

  /** The badge belongs to Decisions, but a page can have none until it has been shown. */
  function update(): Promise<void> {
    const { total: value = 0, text = '' } = board.waiting ?? {};
    const tooltip = `${text} ${value === 1 ? 'waits' : 'wait'} for you`;
    const badge = value > 0 ? { value, tooltip } : undefined;
    if (badge?.tooltip !== view.badge?.tooltip) view.badge = badge;
    return provider.update();
  }

  /** With no job, it selects the run. `root` tells apart the runs of one name in two repositories. */
  async function reveal(id: string, job?: string, root?: string): Promise<void> {
    await workspace.ready;
    const { project, followed } =
      workspace.runs.find(
        ({ followed: { run } }) => run.id === id && (root ?? run.repo.workTree) === run.repo.workTree,
      ) ?? {};
    if (!project || !followed?.state) return;
    const below = job === undefined ? [] : keysOfJob(followed.state, job);
    const node = await provider.locate([project.repo.workTree, id, ...below]);
    if (node) await view.reveal(node);
  }

  return vscode.Disposable.from(
    view,
    provider,
    { dispose: () => clearInterval(clock) },
    registerMarks(),
    workspace.onRunsChanged(update),
    vscode.commands.registerCommand('shardyard.revealJob', reveal),
    view.onDidChangeSelection(
      ({ selection: [row] }) => row?.subject?.followed && onSelect(row.subject.followed),
    ),
  );
}
