import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { SetupError } from '../../base/errors';
import { cleanText } from '../../base/text';
import { readBlobs } from '../../git/objects';
import { discardComment, saveComment, unsentComments, type UnsentComment } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { revisionOf, revisionUri } from '../documents/revisions';
import { mapLines } from '../findings/line-map';
import { logError } from '../messages';
import type { Workspace } from '../workspace/workspace';
import { noteKept } from './drafts';
import { commentedRun, resultsOf } from './commented-runs';

type Thread = vscode.CommentThread & { subject: RunSubject };

/** VS Code hands this very object to the commands on a comment, with its `body` as edited. */
export type ShownComment = vscode.Comment & { unsent: UnsentComment; thread: Thread };

const isOpen = (uri: vscode.Uri) =>
  vscode.workspace.textDocuments.some((it) => it.uri.toString() === uri.toString());

/** The user's own comments on a run's diff. They are kept with the run until they are sent, and this only shows them. */
export class CommentThreads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController(
    'shardyard.comments',
    'Shardyard comments',
  );
  private readonly threads = new Map<string, Thread>();
  private readonly subscriptions: vscode.Disposable;
  private drawing = Promise.resolve();
  /** The commits that could be commented on when VS Code last asked. */
  private commits?: string;

  constructor(private readonly workspace: Workspace) {
    this.controller.options = { prompt: 'Comment…', placeHolder: 'What should change here?' };
    this.subscriptions = vscode.Disposable.from(
      this.controller,
      workspace.onRunsChanged(() => {
        this.offerRanges();
        this.redraw();
      }),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => revisionOf(uri) && this.redraw()),
    );
  }

  /** Gives the run that the comment is on. */
  add({ thread, text }: vscode.CommentReply): RunSubject {
    const place = commentedRun(this.workspace, thread.uri);
    if (!place) throw new SetupError('That file is no longer part of a run, so the comment was not added.');
    const { subject, commit, path } = place;
    const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
    const id = `${Date.now()}-${randomUUID()}`;
    const comment = {
      id,
      commit,
      path,
      start: start.line + 1,
      end: end.line + 1,
      text: cleanText(text).trim(),
    };
    if (comment.text) saveComment(subject.followed.run, comment);
    noteKept(text);
    thread.dispose();
    this.workspace.refresh(true);
    return subject;
  }

  edit(comment: ShownComment, mode = vscode.CommentMode.Editing): void {
    comment.thread.comments = [Object.assign(comment, { mode, body: comment.unsent.text })];
  }

  /** A comment with no text is deleted. */
  save(comment: ShownComment, body = comment.body): void {
    const { run } = comment.thread.subject.followed;
    const text = cleanText(typeof body === 'string' ? body : body.value).trim();
    noteKept(text);
    if (text) saveComment(run, { ...comment.unsent, text });
    else discardComment(run, comment.unsent.id);
    this.edit(comment, vscode.CommentMode.Preview);
    this.workspace.refresh(true);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Setting the provider makes VS Code ask again, as it must for a diff that was open before its run was read. */
  private offerRanges(): void {
    const commits = String(
      this.workspace.runs.flatMap(({ followed: { state } }) => (state ? resultsOf(state) : [])),
    );
    if (commits === this.commits) return;
    this.commits = commits;
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        commentedRun(this.workspace, uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  private redraw(): void {
    this.drawing = this.drawing
      .then(() => this.draw())
      .catch((error: unknown) => logError(error, this.workspace.log));
  }

  /** A thread that is as it was stays untouched, with whatever is being typed in it. */
  private async draw(): Promise<void> {
    const wanted = new Set<string>();
    for (const subject of this.workspace.runs)
      for (const unsent of unsentComments(subject.followed.run))
        for (const commit of commitsToShow(subject, unsent)) {
          const key = JSON.stringify([subject.followed.run.folder, unsent, commit]);
          wanted.add(key);
          if (!this.threads.has(key)) this.threads.set(key, await this.create(subject, unsent, commit));
        }
    for (const [key, thread] of this.threads)
      if (!wanted.has(key) && this.threads.delete(key)) thread.dispose();
  }

  private async create(subject: RunSubject, unsent: UnsentComment, commit: string): Promise<Thread> {
    const { repo } = subject.followed.run;
    const texts =
      commit === unsent.commit
        ? []
        : await readBlobs(
            repo,
            [unsent.commit, commit].map((it) => `${it}:${unsent.path}`),
          );
    const { start, end, changed } = (await mapLines(String(texts[0] ?? ''), String(texts[1] ?? '')))(unsent);
    const range = new vscode.Range(start - 1, 0, end - 1, 0);
    const thread = Object.assign(
      this.controller.createCommentThread(revisionUri(repo, commit, unsent.path), range, []),
      {
        subject,
        label: changed ? 'Not sent yet. These lines have changed since you wrote it.' : 'Not sent yet',
        canReply: false,
        contextValue: 'unsent',
        collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
      },
    );
    // A body that is a string is never read as Markdown.
    const comment: ShownComment = {
      author: { name: 'You' },
      body: unsent.text,
      mode: vscode.CommentMode.Preview,
      unsent,
      thread,
    };
    thread.comments = [comment];
    return thread;
  }
}

/** A comment stays where it was written, and follows its lines into the diff of a result that has grown since. */
function commitsToShow({ followed: { run, state } }: RunSubject, { commit, path }: UnsentComment): string[] {
  const isShown = (it: string) => isOpen(revisionUri(run.repo, it, path));
  const tip = state && resultsOf(state).includes(commit) ? state.tip : undefined;
  if (tip === undefined || tip === commit || !isShown(tip)) return [commit];
  return isShown(commit) ? [commit, tip] : [tip];
}
