import * as vscode from 'vscode';
import { oneLine, printable } from '../../base/text';
import { withoutDate } from '../workspace/workspace';
import { isListedAt } from './copies';
import { statementsOn, type Diagnostics, type Mark, type Statement } from './diagnostics';
import type { Note } from './notes';
import { traitsOf } from './next-steps';
import { MAX_INLINE } from './quick-fixes';

/** With more findings than this, open threads would bury the code. */
const MAX_EXPANDED = 5;

/** A body that is a string is never read as Markdown. */
const comment = ({ name, stance = '', words }: Statement): vscode.Comment => ({
  author: { name: oneLine(name) },
  body: printable(words || stance),
  label: words ? stance : undefined,
  mode: vscode.CommentMode.Preview,
});

/** What a thread is about: a finding, whose note changes with each stage of its fix, or a gate's problem. */
type Subject = string | Note;

const subjectOf = ({ followed, note }: Mark): Subject =>
  note.finding ? `${followed.run.folder} ${note.finding.id}` : note;

/** A comment thread for each mark of the open documents. */
export class Threads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController('shardyard', 'Shardyard');
  private readonly byDocument = new Map<string, Map<Subject, vscode.CommentThread>>();
  private readonly marks = new WeakMap<object, Mark>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly diagnostics: Diagnostics) {
    const open = ({ uri }: vscode.TextDocument) => {
      if (!this.byDocument.has(uri.toString())) this.byDocument.set(uri.toString(), new Map());
      this.draw(uri, diagnostics.marksOn(uri));
    };
    vscode.workspace.textDocuments.forEach(open);
    this.subscriptions = vscode.Disposable.from(
      this.controller,
      diagnostics.onPublished((listed) => {
        for (const { uri } of vscode.workspace.textDocuments)
          if (isListedAt(uri, listed)) this.draw(uri, diagnostics.marksOn(uri));
      }),
      vscode.workspace.onDidOpenTextDocument(open),
      vscode.window.onDidChangeVisibleTextEditors(() => this.noteShown()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        this.draw(uri, []);
        this.byDocument.delete(uri.toString());
      }),
    );
  }

  markOf(thread: unknown): Mark | undefined {
    return typeof thread === 'object' && thread ? this.marks.get(thread) : undefined;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /**
   * A thread is changed, never replaced: VS Code leaves one on the screen that is disposed while it is being drawn.
   * One whose note is the same is only moved, so it stays open or shut as the user left it.
   */
  private draw(uri: vscode.Uri, marks: Mark[]): void {
    const earlier = this.byDocument.get(uri.toString());
    if (!earlier) return;
    const threads = new Map<Subject, vscode.CommentThread>();
    for (const [subject, mark] of new Map(marks.slice(0, MAX_INLINE).map((it) => [subjectOf(it), it]))) {
      const thread = earlier.get(subject) ?? this.controller.createCommentThread(uri, mark.range, []);
      if (this.marks.get(thread)?.note !== mark.note) this.fill(thread, mark, marks.length <= MAX_EXPANDED);
      thread.range = mark.range;
      threads.set(subject, thread);
    }
    for (const [subject, thread] of earlier) if (!threads.has(subject)) thread.dispose();
    this.byDocument.set(uri.toString(), threads);
    this.noteShown();
  }

  private noteShown(): void {
    const hasThreads = ({ document }: vscode.TextEditor) =>
      this.byDocument.get(document.uri.toString())?.size;
    if (vscode.window.visibleTextEditors.some(hasThreads)) void keepProblemsInFront();
  }

  private fill(thread: vscode.CommentThread, mark: Mark, hasRoom: boolean): void {
    const { followed, note } = mark;
    const { Expanded, Collapsed } = vscode.CommentThreadCollapsibleState;
    thread.comments = statementsOn(note).map(comment);
    thread.label = oneLine(`${note.code} · ${note.job} in run ${withoutDate(followed.run.id)}`);
    thread.canReply = false;
    thread.contextValue = traitsOf(mark).join(' ');
    thread.collapsibleState = hasRoom && note.severity !== 'Information' ? Expanded : Collapsed;
    this.marks.set(thread, mark);
  }
}

let isSettled = false;

/**
 * Call this when a thread comes into view. By default VS Code then puts its Comments panel in front of Problems, unless
 * that panel has been drawn before. So it is drawn here, once, and Problems is brought back. No setting is changed.
 */
export async function keepProblemsInFront(): Promise<void> {
  if (isSettled || vscode.workspace.getConfiguration('comments').get('openView') !== 'firstFile') return;
  isSettled = true;
  try {
    for (const command of ['workbench.action.focusCommentsPanel', 'workbench.panel.markers.view.focus'])
      await vscode.commands.executeCommand(command, { preserveFocus: true });
  } catch {
    // An editor that lacks these views keeps its own order.
  }
}
