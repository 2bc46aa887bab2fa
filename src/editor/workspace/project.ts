import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { choiceFile } from '../../agents/editor-models/choice';
import { CONFIG_FILE, DEFAULT_RECORD_FOLDER, loadConfig, type ConfigFile } from '../../base/config';
import { messageOf } from '../../base/errors';
import { stampOf } from '../../base/files';
import { listFiles } from '../../git/objects';
import { resolveCommit, type Repository } from '../../git/repository';
import {
  catchUpWithGit,
  listPlans,
  listRuns,
  manifestFileOf,
  nameOf,
  needsRecovery,
  Run,
  RunBackends,
} from '../../run';
import { headStamp } from '../findings/checkout';
import { FollowedRun } from './followed-run';
import { warn } from '../messages';
import { logEvent } from './run-log';
import { setting } from '../settings';

export interface KnownFile {
  project: Project;
  /** From the repository's root. */
  name: string;
  kind: 'plan' | 'manifest' | 'dispatched manifest' | 'config';
}

/** The plans and runs of one repository. */
export class Project {
  plans: string[] = [];
  /** Newest first. */
  runs: FollowedRun[] = [];
  configStamp = '';
  private configFile?: ConfigFile;
  private plansStamp = '';
  private tracked?: { head: string; files: string[] };
  private gitStamp = '';
  private recordFolder = DEFAULT_RECORD_FOLDER;

  private readonly openedAt = new Date().toISOString();

  constructor(
    readonly repo: Repository,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get name(): string {
    return path.basename(this.repo.workTree);
  }

  fileOf(relative: string): string {
    return path.resolve(this.repo.workTree, relative);
  }

  identify(file: string): KnownFile | undefined {
    const name = nameOf(this.repo, file);
    const known = (kind: KnownFile['kind']) => ({ project: this, name, kind });
    if (name === CONFIG_FILE) return known('config');
    if (this.plans.includes(name)) return known('plan');
    const run = new Run(this.repo, path.basename(path.dirname(name)));
    if (this.fileOf(name) !== manifestFileOf(run, this.recordFolder)) return undefined;
    return known(existsSync(run.journal) ? 'dispatched manifest' : 'manifest');
  }

  /** The files at HEAD, listed once for each commit, since every pause in typing asks for them. */
  async trackedFiles(): Promise<string[]> {
    // In a partial clone, reading a commit can start the program that the repository names for fetching.
    if (!vscode.workspace.isTrusted) return [];
    const head = await resolveCommit(this.repo, 'HEAD');
    if (!head) return [];
    if (this.tracked?.head !== head) this.tracked = { head, files: await listFiles(this.repo, head) };
    return this.tracked.files;
  }

  /** Clears up after an Apply that was killed, and asks git what is applied once the user's branch has moved. */
  async followGit(): Promise<void> {
    if (!vscode.workspace.isTrusted) return;
    const stamp = `${headStamp(this.repo)} ${needsRecovery(this.repo)}`;
    if (stamp === this.gitStamp) return;
    this.gitStamp = stamp;
    for (const note of await catchUpWithGit(this.repo).catch((error: unknown) => [messageOf(error)]))
      void warn(note);
  }

  /** Returns whether anything changed, as do `listRuns` and `refreshRuns`. */
  refreshPlans(): boolean {
    const earlier = this.plansStamp;
    this.refreshConfig();
    this.plans = listPlans(this.repo, { recent: true });
    this.plansStamp = JSON.stringify([
      this.configStamp,
      this.plans.map((plan) => [plan, stampOf(this.fileOf(plan))]),
    ]);
    return this.plansStamp !== earlier;
  }

  listRuns(all: Project[]): boolean {
    const checkouts = all.filter((it) => it.repo.commonDir === this.repo.commonDir);
    const listed = (vscode.workspace.isTrusted ? listRuns(this.repo, this.recordFolder) : [])
      .slice(0, setting('runsShown'))
      .filter(({ id }) => checkouts.length === 1 || Project.ownerOf(id, checkouts) === this);
    const kept = this.runs.filter(({ run }) => listed.some((it) => it.id === run.id));
    const added = listed.filter((run) => !kept.some((it) => it.run.id === run.id));
    const changed = added.length > 0 || kept.length < this.runs.length;
    // Runs keep their places, or two live ones would swap with every event.
    this.runs = [...added.map((run) => this.watch(run)), ...kept];
    return changed;
  }

  refreshRuns(): boolean {
    return this.runs.map((run) => run.refresh(this.recordFolder)).includes(true);
  }

  follow(run: Run): FollowedRun {
    const known = this.runs.find((it) => it.run.id === run.id);
    const followed = known ?? this.watch(run);
    if (!known) this.runs.unshift(followed);
    return followed;
  }

  /** A configuration that cannot be read has a message of its own. */
  lacksAgent(): boolean {
    const { configFile } = this;
    if (!configFile) return false;
    try {
      new RunBackends(configFile, this.repo.workTree, !!configFile.config.workers).implementer();
      return false;
    } catch {
      return true;
    }
  }

  /** Linked worktrees share their runs. When several are open, a run shows in the one that has its record. */
  private static ownerOf(id: string, checkouts: Project[]): Project | undefined {
    return (
      checkouts.find(({ runs }) => runs.some((it) => it.run.id === id)) ??
      checkouts.find(({ repo, recordFolder }) => existsSync(new Run(repo, id).recordFolder(recordFolder))) ??
      checkouts[0]
    );
  }

  private watch(run: Run): FollowedRun {
    return new FollowedRun(run, (entry) => {
      if (entry.at >= this.openedAt) logEvent(this.log, run.id, entry);
    });
  }

  refreshConfig(): void {
    const stamp = [this.fileOf(CONFIG_FILE), choiceFile(this.repo.commonDir)].map(stampOf).join();
    if (stamp === this.configStamp) return;
    this.configStamp = stamp;
    try {
      this.configFile = loadConfig(this.repo.workTree);
      this.recordFolder = this.configFile.config.recordFolder;
    } catch {
      this.configFile = undefined;
      // A file that is being typed is often broken. Dispatch reports it; until then the last folder stands.
    }
  }
}
