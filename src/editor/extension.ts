import * as vscode from 'vscode';
import { announceRuns } from './notifications';
import { registerCommands } from './commands';
import { registerCompletion } from './plans/completion';
import { continueExample } from './commands/example';
import { FindingsPanel } from './findings';
import type { FollowedRun } from './workspace/followed-run';
import { registerGraph } from './graph/panel';
import { registerMcp } from './mcp';
import { showError } from './messages';
import { ModelAnswers } from './models/answering';
import { registerPlanLenses } from './plans/plan-lenses';
import { PlanProblems } from './plans/plan-problems';
import { createPlansView } from './sidebar/plans-view';
import { keepChangesCurrent } from './documents/changes';
import { Previews } from './documents/previews';
import { RevisionFiles, SCHEME } from './documents/revisions';
import { Board } from './decisions/board';
import { DecisionsView } from './decisions/view';
import { createRunsView } from './sidebar/runs-view';
import { createToolsView } from './sidebar/tools-view';
import { hidePooledWorktrees } from './workspace/source-control';
import { createStatusBar } from './status-bar';
import { ScopeThreads } from './documents/scope-threads';
import { Transcripts } from './documents/transcripts';
import { Workspace } from './workspace/workspace';
import { registerComments } from './comments';

/** Returns at once, and reads the open folders afterwards. There is nothing to deactivate: runs have their own processes. */
export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Shardyard', { log: true });
  const workspace = new Workspace(log);
  const previews = new Previews();
  const startRunner = (followed: FollowedRun) => {
    followed
      .startRunner(context.asAbsolutePath('dist/cli.js'))
      .catch((error: unknown) => showError(error, log, followed.run.repo.workTree));
    workspace.refresh(true);
  };
  const host = { workspace, previews, memory: context.workspaceState, startRunner };
  const findings = new FindingsPanel(host);
  const board = new Board(workspace, host.memory);
  const scopeThreads = new ScopeThreads(workspace);
  context.subscriptions.push(
    log,
    workspace,
    findings,
    previews,
    scopeThreads,
    new Transcripts(workspace),
    keepChangesCurrent(host),
    vscode.workspace.registerFileSystemProvider(SCHEME, new RevisionFiles(workspace), {
      isReadonly: new vscode.MarkdownString(
        'This is the file as it was in a Shardyard run, not the one in your checkout.',
      ),
      isCaseSensitive: true,
    }),
    createPlansView(workspace),
    createRunsView(workspace, board, (run) => findings.select(run)),
    new DecisionsView(workspace, board, context.extensionUri),
    createToolsView(workspace),
    createStatusBar(workspace, board),
    continueExample(workspace),
    hidePooledWorktrees(workspace),
    new PlanProblems(workspace),
    registerPlanLenses(workspace),
    registerCompletion(workspace),
    announceRuns(workspace),
    new ModelAnswers(workspace),
    registerComments(host),
    registerMcp(context, workspace),
    registerGraph(host, context.extensionUri),
    ...registerCommands(host, scopeThreads, context),
  );
}
