import * as vscode from 'vscode';
import { isDispatched } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import type { Host } from '../host';
import { plainCommand } from '../commands/handlers';
import { logError, openCommand } from '../messages';
import type { Workspace } from '../workspace/workspace';
import { registerActions } from './actions';
import { Diagnostics } from './diagnostics';
import { registerQuickFixes } from './quick-fixes';
import { RunMarks } from './run-marks';
import { shownRuns } from './shown-runs';
import { Threads } from './threads';

/** Keystrokes and events that come this close together are taken as one. */
const SOON_MS = 40;
/** Files also change outside the editor and outside the open folders. Each poll costs one stat per file. */
const POLL_MS = 1000;

/** Keeps the findings of the open repositories' runs in the Problems panel. */
export class FindingsPanel implements vscode.Disposable {
  private readonly diagnostics = new Diagnostics();
  private readonly shown = new Map<FollowedRun, RunMarks>();
  private readonly subscriptions: vscode.Disposable;
  private readonly workspace: Workspace;
  private selected?: FollowedRun;
  private timer?: NodeJS.Timeout;
  private isDue = false;
  private isUpdating = false;
  private disposed = false;

  constructor(host: Host) {
    const threads = new Threads(this.diagnostics);
    this.workspace = host.workspace;
    this.subscriptions = vscode.Disposable.from(
      this.diagnostics,
      threads,
      registerQuickFixes(host.workspace, this.diagnostics),
      registerActions(host, threads),
      plainCommand(host.workspace, 'showFinding', (args) =>
        this.show(...(args as [FollowedRun, string, vscode.Command])),
      ),
      host.workspace.onRunsChanged(() => this.updateSoon()),
      vscode.workspace.onDidRenameFiles(() => this.updateSoon()),
      vscode.workspace.onDidChangeTextDocument(
        (it) => this.diagnostics.has(it.document.uri) && this.updateSoon(),
      ),
    );
  }

  select(run: FollowedRun): void {
    this.selected = run;
    this.updateSoon();
  }

  /** Opens a finding where its thread is, which may be in the user's own file. One that is not listed opens `asReviewed`. */
  private show(followed: FollowedRun, id: string, asReviewed: vscode.Command): Thenable<unknown> {
    const place = this.diagnostics.locate(followed, id);
    const open = place ? openCommand(place.uri, place.range.start.line + 1) : asReviewed;
    return vscode.commands.executeCommand(open.command, ...((open.arguments ?? []) as unknown[]));
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private updateSoon(): void {
    if (this.isDue) return;
    this.isDue = true;
    if (!this.isUpdating) this.schedule();
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.disposed || (!this.isDue && this.shown.size === 0)) return;
    this.timer = setTimeout(() => void this.update(), this.isDue ? SOON_MS : POLL_MS);
  }

  /** One at a time. What changes meanwhile is left for the next. */
  private async update(): Promise<void> {
    const { projects, log } = this.workspace;
    const complain = (error: unknown) => logError(error, log);
    this.isDue = false;
    this.isUpdating = true;
    const wanted = new Map(projects.flatMap(({ runs }) => shownRuns(runs, this.selected)));
    for (const [run, marks] of this.shown) {
      if (wanted.has(run)) continue;
      marks.clear();
      this.shown.delete(run);
    }
    for (const [run, extent] of wanted) {
      const marks = this.shown.get(run) ?? new RunMarks(run, this.diagnostics, log);
      this.shown.set(run, marks);
      if (isDispatched(run.state)) await marks.update(run.state, extent).catch(complain);
    }
    await this.diagnostics.publish().catch(complain);
    this.isUpdating = false;
    this.schedule();
  }
}
