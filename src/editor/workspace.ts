import * as vscode from 'vscode';
import { messageOf } from '../base/errors';
import { printable } from '../base/text';
import { openRepository } from '../git/repository';
import type { FollowedRun } from './followed-run';
import { followGitSetting } from './git-setting';
import { Project, type KnownFile } from './project';

// Git's folder may lie outside the workspace, where file watchers are unreliable. A look costs a few stats.
const LIVE_POLL_MS = 200;
const IDLE_POLL_MS = 1000;

/** The repositories of the open folders, kept current. All views draw from this. */
export class Workspace implements vscode.Disposable {
  projects: Project[] = [];
  /** Settles once the open folders have been looked at. */
  ready: Promise<void>;
  private readonly plansChanged = new vscode.EventEmitter<void>();
  private readonly runsChanged = new vscode.EventEmitter<void>();
  readonly onPlansChanged = this.plansChanged.event;
  readonly onRunsChanged = this.runsChanged.event;
  private readonly subscriptions: { dispose(): unknown }[];
  private timer?: NodeJS.Timeout;
  private disposed = false;

  constructor(readonly log: vscode.LogOutputChannel) {
    const gitFolders = vscode.workspace.createFileSystemWatcher('**/.git', false, true, true);
    const rediscover = () => void this.rediscover();
    this.subscriptions = [
      followGitSetting(log, rediscover),
      gitFolders,
      gitFolders.onDidCreate(rediscover),
      vscode.workspace.onDidChangeWorkspaceFolders(rediscover),
      this.plansChanged,
      this.runsChanged,
    ];
    this.ready = this.discover();
  }

  get runs(): { project: Project; followed: FollowedRun }[] {
    return this.projects.flatMap((project) => project.runs.map((followed) => ({ project, followed })));
  }

  /** Undefined for a file that is no plan, manifest or configuration. */
  identify(uri: vscode.Uri): KnownFile | undefined {
    return this.projects.map((project) => project.identify(uri.fsPath)).find(Boolean);
  }

  rediscover(): Promise<void> {
    return (this.ready = this.ready.then(() => this.discover()));
  }

  refresh(force = false): void {
    clearTimeout(this.timer);
    if (this.disposed) return;
    try {
      if (this.projects.map((it) => it.refreshPlans()).includes(true) || force) this.plansChanged.fire();
      if (this.projects.map((it) => it.refreshRuns()).includes(true) || force) this.runsChanged.fire();
    } catch (error) {
      this.log.error(printable(messageOf(error)));
    }
    const live = this.runs.some(({ followed }) => followed.live);
    this.timer = setTimeout(() => this.refresh(), live ? LIVE_POLL_MS : IDLE_POLL_MS);
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async discover(): Promise<void> {
    const known = new Map(this.projects.map((project) => [project.repo.workTree, project]));
    const found = new Map<string, Project>();
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      const repo = await openRepository(uri.fsPath).catch((error: unknown) =>
        this.log.info(printable(messageOf(error))),
      );
      if (repo) found.set(repo.workTree, known.get(repo.workTree) ?? new Project(repo));
    }
    this.projects = [...found.values()];
    void vscode.commands.executeCommand(
      'setContext',
      'shardyard.repository',
      found.size > 0 ? 'found' : 'missing',
    );
    this.refresh(true);
  }
}
