import { createHash } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import { clip, count, oneLine, printable } from '../../base/text';
import type { RunSubject } from '../commands/subjects';
import { showError, warn } from '../messages';
import { loadPage } from '../web-page';
import type { Workspace } from '../workspace/workspace';
import type { Board } from './board';
import type { Button } from './buttons';
import type { Card } from './card';
import type { Page, Request, ShownButton, ShownCard } from './protocol';

const MAX_FILES = 200;
const MAX_NOTE = 160;
const MAX_REASON = 10_000;

/** A page of cards. A tree would cut each reason short, and show its buttons only under the pointer. */
export class DecisionsView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view?: vscode.WebviewView;
  private sent = '';
  /** What each button on the page does, by its id. */
  private actions = new Map<string, () => Thenable<unknown>>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly workspace: Workspace,
    private readonly board: Board,
    private readonly extension: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider('shardyard.decisions', this, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      workspace.onRunsChanged(() => this.update()),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    this.view = view;
    view.onDidDispose(() => {
      if (this.view === view) this.view = undefined;
    });
    webview.onDidReceiveMessage((request: Request) =>
      this.receive(request).catch((error: unknown) => showError(error, this.workspace.log)),
    );
    loadPage(webview, this.extension, 'decisions', ['decisions']);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async receive(request: Request): Promise<void> {
    if (request.type === 'ready') {
      this.sent = '';
      this.update();
      return;
    }
    this.workspace.refresh();
    const action = this.actions.get(request.id);
    await (action ? action() : warn('Nothing was done: the run changed just as you clicked.'));
  }

  private update(): void {
    if (!this.view) return;
    const { cards } = this.board;
    this.actions = new Map();
    const page: Page = {
      cards: cards.map((card) => this.shown(card)),
      footer:
        cards.length > 0
          ? ''
          : this.workspace.runs.length > 0
            ? 'Nothing needs you.'
            : 'What a run needs from you appears here.',
    };
    this.view.description = this.board.waiting?.text;
    const text = JSON.stringify(page);
    if (text !== this.sent) void this.view.webview.postMessage(page);
    this.sent = text;
  }

  private shown(card: Card): ShownCard {
    const { subject, tone, heading, reasons = [], files = [], buttons } = card;
    const { followed, job } = subject;
    const key = createHash('sha256').update(followed.run.folder).update(card.key).digest('hex').slice(0, 16);
    const offer = (name: string, title: string, act: () => Thenable<unknown>, hint?: string): ShownButton => {
      this.actions.set(`${key} ${name}`, act);
      return { id: `${key} ${name}`, title, hint };
    };
    const { executeCommand } = vscode.commands;
    const offerFor = (target: RunSubject) => (button: Button) => {
      const { command, title, hint } = button;
      const act = () =>
        command.includes('.')
          ? executeCommand(command)
          : executeCommand(`shardyard.${command}`, {
              ...button.with,
              subject: { ...target, ...button.about },
            });
      return offer(JSON.stringify([command, target.path, button.with, button.about]), title, act, hint);
    };
    const hide =
      card.canHide &&
      offer('hide', 'Hide', () => this.board.hide(card), 'Until it has news, or you act on this run');
    const title = followed.state?.manifest.jobs.find((it) => it.id === job)?.title;
    const isAlone = this.workspace.runs.length === 1;
    const run = this.workspace.titleOf(followed);
    const unlisted = files.length - MAX_FILES;
    return {
      key,
      tone,
      files: files.slice(0, MAX_FILES).map(({ path: file, line, note, open, buttons: own = [] }, at) => {
        const { dir, base } = path.posix.parse(file);
        const show = open && (() => executeCommand(open.command, ...((open.arguments ?? []) as unknown[])));
        return {
          name: oneLine(base) + (line ? `:${line}` : ''),
          note: clip(oneLine([dir, note].filter(Boolean).join(' · ')), MAX_NOTE),
          open: show && offer(`open ${at}`, '', show, oneLine(file)),
          buttons: own.map(offerFor({ ...subject, path: file })),
        };
      }),
      heading: oneLine(heading),
      reasons: [
        ...reasons,
        unlisted > 0 ? `${count(unlisted, 'more file is', 'more files are')} in the diff.` : '',
      ]
        .filter(Boolean)
        .map((it) => clip(printable(it.trim()), MAX_REASON)),
      about: oneLine(
        title === undefined ? run : isAlone ? title : `${title} · ${this.workspace.labelOf(followed)}`,
      ),
      buttons: buttons.filter((it) => !it.minor).map(offerFor(subject)),
      links: [...buttons.filter((it) => it.minor).map(offerFor(subject)), ...(hide ? [hide] : [])],
    };
  }
}
