import path from 'node:path';
import * as vscode from 'vscode';
import { destination, pathWithin } from '../../base/files';
import { dataFolder, poolHome } from '../../git/pool/home';
import { messageOf } from '../../base/errors';
import { printable } from '../../base/text';
import { openRepository, type Repository } from '../../git/repository';
import type { FollowedRun } from './followed-run';
import { followGitSetting } from '../settings';
import { decisionsIn, facts } from './run-facts';
import { logError } from '../messages';
import { Project, type KnownFile } from './project';
import { eachInSlices, nextSlice } from '../slices';
import { runTraits } from '../sidebar/traits';

// Git's folder may lie outside the workspace, where file watchers are unreliable. A poll costs a few stats.
const LIVE_POLL_MS = 200;
const IDLE_POLL_MS = 1000;

/** The repositories of the open folders, kept current. All views draw from this. */
export class Workspace implements vscode.Disposable {
  projects: Project[] = [];
  /** Settles once the open folders have been looked at, and their runs read. */
  ready: Promise<void>;
  private readonly plansChanged = new vscode.EventEmitter<void>();
  private readonly runsChanged = new vscode.EventEmitter<void>();
  readonly onPlansChanged = this.plansChanged.event;
  readonly onRunsChanged = this.runsChanged.event;
  private readonly subscriptions: { dispose(): unknown }[];
  private timer?: NodeJS.Timeout;
  private disposed = false;
  /** Runs have come, gone or changed, and the views have not been told. */
  private hasChanged = false;

  constructor(readonly log: vscode.LogOutputChannel) {
    const gitFolders = vscode.workspace.createFileSystemWatcher('**/.git', false, true, true);
    const rediscover = () => void this.rediscover();
    this.subscriptions = [
      followGitSetting(log, rediscover),
      gitFolders,
      gitFolders.onDidCreate(rediscover),
      vscode.workspace.onDidChangeWorkspaceFolders(rediscover),
      vscode.workspace.onDidGrantWorkspaceTrust(rediscover),
      vscode.workspace.onDidChangeConfiguration(
        (it) => it.affectsConfiguration('shardyard') && this.refresh(true),
      ),
      this.onPlansChanged(() => this.sayWhatIsMissing()),
      this.plansChanged,
      this.runsChanged,
    ];
    this.ready = this.discover();
  }

  get runs(): { project: Project; followed: FollowedRun }[] {
    return this.projects.flatMap((project) => project.runs.map((followed) => ({ project, followed })));
  }

  /** What messages and lists call a run: its id, with the date and the repository only where they tell it from another. */
  labelOf({ run }: FollowedRun): string {
    const { workTree } = run.repo;
    const name = path.basename(workTree);
    const short = withoutDate(run.id);
    const hasTwin = this.runs.some(
      ({ followed: { run: it } }) => it.id !== run.id && withoutDate(it.id) === short,
    );
    const id = hasTwin ? run.id : short;
    if (this.projects.length < 2) return id;
    return `${id} (${this.projects.filter((it) => it.name === name).length > 1 ? workTree : name})`;
  }

  /** Its plan's title, unless another run has the same. */
  titleOf(run: FollowedRun): string {
    const title = run.state?.manifest.feature;
    const twins = this.runs.filter(({ followed }) => followed.state?.manifest.feature === title);
    return title && twins.length < 2 ? title : this.labelOf(run);
  }

  /** Undefined for a file that is no plan, manifest or configuration. */
  identify(uri: vscode.Uri): KnownFile | undefined {
    return this.projects.map((project) => project.identify(uri.fsPath)).find(Boolean);
  }

  rediscover(): Promise<void> {
    this.inTurn(() => this.discover());
    return this.ready;
  }

  /** Brings everything up to date before it returns, as a command needs. */
  refresh(force = false): void {
    this.list(force);
    this.read();
    this.announce();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** The same as `refresh`, in slices, since a journal may have grown by any amount. */
  private async poll(force = false): Promise<void> {
    await nextSlice();
    await eachInSlices(this.projects, (project) => this.attempt(() => project.refreshConfig()));
    await eachInSlices(this.projects, (project) => project.followGit().catch(this.complain));
    await nextSlice();
    this.list(force);
    await nextSlice();
    for (const { followed } of this.runs) await followed.readAhead().catch(this.complain);
    await nextSlice();
    this.read();
    await this.prepare().catch(this.complain);
    for (const { followed } of this.runs) {
      if (!(await followed.followBranch().catch(this.complain))) continue;
      this.hasChanged = true;
      await this.prepare().catch(this.complain);
    }
    this.announce();
  }

  private list(force: boolean): void {
    this.attempt(() => {
      if (this.projects.map((it) => it.refreshPlans()).includes(true) || force) this.plansChanged.fire();
      if (this.projects.map((it) => it.listRuns(this.projects)).includes(true) || force)
        this.hasChanged = true;
    });
  }

  private read(): void {
    this.attempt(() => {
      if (this.projects.map((it) => it.refreshRuns()).includes(true)) this.hasChanged = true;
    });
  }

  /** The views are all told of a change at once, so what they will ask is worked out first. */
  private async prepare(): Promise<void> {
    if (!this.hasChanged) return;
    const questions = [...Object.values(facts), runTraits];
    for (const { followed } of this.runs) await eachInSlices(questions, (ask) => ask(followed));
    await nextSlice();
    decisionsIn(this);
    await nextSlice();
  }

  private announce(): void {
    const { hasChanged } = this;
    this.hasChanged = false;
    if (hasChanged) this.runsChanged.fire();
    clearTimeout(this.timer);
    if (this.disposed) return;
    const live = this.runs.some(({ followed }) => followed.live);
    this.timer = setTimeout(() => this.inTurn(() => this.poll()), live ? LIVE_POLL_MS : IDLE_POLL_MS);
  }

  /** Polls run one at a time, or one would read all of another's backlog in a single stall. */
  private inTurn(work: () => Promise<void>): void {
    this.ready = this.ready.then(work);
  }

  private attempt(work: () => void): void {
    try {
      if (!this.disposed) work();
    } catch (error) {
      this.complain(error);
    }
  }

  private readonly complain = (error: unknown) => logError(error, this.log);

  private sayWhatIsMissing(): void {
    const { projects } = this;
    setContext(
      'noPlan',
      projects.every((it) => it.plans.length === 0),
    );
    setContext(
      'noAgent',
      projects.every((it) => it.lacksAgent()),
    );
  }

  private async discover(): Promise<void> {
    await nextSlice();
    const known = new Map(this.projects.map((project) => [project.repo.workTree, project]));
    const found = new Map<string, Project>();
    let hasJobWorktree = false;
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      const repo = await openRepository(uri.fsPath).catch((error: unknown) =>
        this.log.info(printable(messageOf(error))),
      );
      if (repo && isJobWorktree(repo)) hasJobWorktree = true;
      else if (repo) found.set(repo.workTree, known.get(repo.workTree) ?? new Project(repo, this.log));
    }
    this.projects = [...found.values()];
    setContext('repository', found.size > 0 ? 'found' : hasJobWorktree ? 'job' : 'missing');
    await this.poll(true);
  }
}

export const withoutDate = (id: string): string => id.replace(/^\d{4}-\d\d-\d\d-(?=.)/, '');

export function setContext(name: string, value: string | boolean): void {
  void vscode.commands.executeCommand('setContext', `shardyard.${name}`, value);
}

/** A window on a job that was taken over is not the user's checkout: Apply must never merge into it. */
function isJobWorktree(repo: Repository): boolean {
  return [poolHome(), dataFolder()]
    .flatMap((home) => ['worktrees', 'taken-over'].map((kind) => path.join(destination(home), kind)))
    .some((folder) => pathWithin(folder, repo.workTree) !== undefined);
}
