import * as vscode from 'vscode';
import { oneLine } from '../../base/text';
import { readBlobs } from '../../git/objects';
import type { Violation } from '../../run';
import { keepProblemsInFront } from '../findings/threads';
import { lineRange } from '../messages';
import { revisionUri } from './revisions';
import type { JobSubject } from '../commands/subjects';
import type { Workspace } from '../workspace/workspace';

type ScopeThread = vscode.CommentThread & { subject: JobSubject };

/** Files past this number get no thread, but are still listed in Decisions. */
const MAX_THREADS = 100;

export const titleOfScopeDiff = (job: string): string => oneLine(`${job}: files to decide on`);

/** Puts Approve and Drop on each file of the out-of-scope diff. A comment thread is the one control that such a diff shows. */
export class ScopeThreads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController(
    'shardyard.strays',
    'Shardyard scope',
  );
  private readonly threads = new Set<ScopeThread>();
  private readonly subscription: vscode.Disposable;

  constructor(workspace: Workspace) {
    this.subscription = workspace.onRunsChanged(() => {
      const shown = this.titles();
      this.remove(({ followed, job, tree, path }) => {
        const progress = followed.state?.jobs.get(job);
        const isOpen = progress?.blockedTree === tree && progress?.violations.some((it) => it.path === path);
        return !isOpen || !workspace.runs.some((it) => it.followed === followed);
      });
      const left = this.titles();
      closeTabs(shown.filter((title) => !left.includes(title)));
    });
  }

  async show(subject: JobSubject & { tree: string }, base: string, all: Violation[]): Promise<void> {
    const { followed, job, tree } = subject;
    const { repo } = followed.run;
    const files = all.slice(0, MAX_THREADS);
    const blobs = await readBlobs(
      repo,
      files.flatMap(({ path }) => [`${base}:${path}`, `${tree}:${path}`]),
    );
    this.remove((it) => it.followed === followed && it.job === job);
    for (const [at, { path, change, reason }] of files.entries()) {
      const uri = revisionUri(repo, change === 'deleted' ? base : tree, path);
      const range = lineRange(firstChangedLine(blobs[2 * at], blobs[2 * at + 1]));
      const comment = {
        author: { name: oneLine(job) },
        body: new vscode.MarkdownString().appendText(oneLine(`This file was ${change}, and ${reason}.`)),
        mode: vscode.CommentMode.Preview,
      };
      this.threads.add(
        Object.assign(this.controller.createCommentThread(uri, range, [comment]), {
          label: 'Approve or drop this file',
          canReply: false,
          collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
          subject: { ...subject, path },
        }),
      );
    }
    await keepProblemsInFront();
  }

  dispose(): void {
    this.subscription.dispose();
    this.controller.dispose();
  }

  private titles(): string[] {
    return [...this.threads].map(({ subject }) => titleOfScopeDiff(subject.job));
  }

  private remove(isOver: (subject: JobSubject) => boolean): void {
    for (const thread of this.threads)
      if (isOver(thread.subject) && this.threads.delete(thread)) thread.dispose();
  }
}

/** Once all is decided, the diff would only mislead. VS Code adds the number of files to its title. */
function closeTabs(titles: string[]): void {
  if (titles.length === 0) return;
  const { tabGroups } = vscode.window;
  const tabs = tabGroups.all.flatMap((group) => group.tabs);
  void tabGroups.close(
    tabs.filter(({ label }) => titles.some((it) => label.startsWith(it))),
    true,
  );
}

/** The diff folds unchanged lines away, and a comment with them. */
function firstChangedLine(before: Buffer | undefined, after: Buffer | undefined): number {
  if (!before || !after) return 1;
  let line = 1;
  for (let at = 0; at < after.length && before[at] === after[at]; at++) if (after[at] === 0x0a) line++;
  return line;
}
