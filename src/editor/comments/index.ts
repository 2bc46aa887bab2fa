import * as vscode from 'vscode';
import { SetupError } from '../../base/errors';
import { count, listSome } from '../../base/text';
import { discardComment, unsentComments } from '../../run';
import { placeComments } from '../../run/engine';
import { submitAndRun } from '../commands/decide';
import { plainCommand, trustedCommand } from '../commands/handlers';
import { pick, runFrom, type RunSubject } from '../commands/subjects';
import type { Host } from '../host';
import { askInDialog, inform } from '../messages';
import { requireTrust } from '../trust';
import type { Workspace } from '../workspace/workspace';
import { CommentThreads, type ShownComment } from './threads';

/** Lets the user comment on a run's diff as on a pull request, and send the comments together. */
export function registerComments(host: Host): vscode.Disposable {
  const { workspace } = host;
  const threads = new CommentThreads(workspace);
  const onComment = (name: string, act: (comment: ShownComment) => void) =>
    plainCommand(workspace, name, ([comment]) => act(comment as ShownComment));
  const onRun = (name: string, act: (host: Host, subject: RunSubject) => Promise<void>) =>
    trustedCommand(
      workspace,
      name,
      (args) => commentedFrom(workspace, args),
      (subject) => act(host, subject),
    );
  return vscode.Disposable.from(
    threads,
    plainCommand(workspace, 'addComment', ([reply]) => void threads.add(reply as vscode.CommentReply)),
    plainCommand(workspace, 'addCommentAndSend', ([reply]) => {
      requireTrust();
      return send(host, threads.add(reply as vscode.CommentReply));
    }),
    onComment('editComment', (comment) => threads.edit(comment)),
    onComment('cancelCommentEdit', (comment) => threads.edit(comment, vscode.CommentMode.Preview)),
    onComment('saveComment', (comment) => threads.save(comment)),
    onComment('deleteComment', (comment) => threads.save(comment, '')),
    onRun('sendComments', send),
    onRun('discardComments', discard),
  );
}

const NONE = 'There is no comment to send. Open the changes of a run, and click + beside a line.';

async function commentedFrom(workspace: Workspace, args: unknown[]): Promise<RunSubject | undefined> {
  if (args[0] !== undefined) return runFrom(workspace, args, 'changed');
  const items = workspace.runs.flatMap((subject) => {
    const { length } = unsentComments(subject.followed.run);
    return length > 0
      ? { subject, label: workspace.labelOf(subject.followed), description: count(length, 'comment') }
      : [];
  });
  return items.length === 1 ? items[0]?.subject : pick('Which run?', NONE, items);
}

/** The runs whose comments are on their way, which a second click must not send again. */
const sending = new Set<string>();

async function send(host: Host, subject: RunSubject): Promise<void> {
  const { run } = subject.followed;
  if (sending.has(run.folder)) return;
  const unsent = unsentComments(run);
  if (unsent.length === 0) throw new SetupError(NONE);
  sending.add(run.folder);
  try {
    const comments = await placeComments(run, unsent);
    await submitAndRun(host, subject, { choice: 'fix', comments }, () => {
      for (const { id } of unsent) discardComment(run, id);
      const owners = listSome([...new Set(comments.flatMap((it) => it.job ?? []))], 5);
      void inform(
        `Sent ${count(unsent.length, 'comment')}${owners && ` on the work of ${owners}`} to be fixed.`,
      );
    });
  } finally {
    sending.delete(run.folder);
  }
}

async function discard({ workspace }: Host, { followed: { run } }: RunSubject): Promise<void> {
  const unsent = unsentComments(run);
  const question = `Discard ${count(unsent.length, 'comment')} on ${run.id}?`;
  if (!(await askInDialog(question, ['They have not been sent, and cannot be brought back.'], 'Discard')))
    return;
  for (const { id } of unsent) discardComment(run, id);
  workspace.refresh(true);
}
