import * as vscode from 'vscode';
import { oneLine } from '../../base/text';
import { readBlobs } from '../../git/objects';
import type { JobState, Violation } from '../../run';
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
      this.remove(({ followed, job, tree }) => {
        const progress = followed.state?.jobs.get(job);
        const isOpen = progress?.blockedTree === tree && progress?.violations.length;
        return !isOpen || !workspace.runs.some((it) => it.followed === followed);
      });
      this.threads.forEach(mark);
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
      // For a comment with a body, VS Code would open its Comments panel.
      const name = oneLine(`This file was ${change}, and ${reason}.`);
      const comment = { author: { name }, body: '', mode: vscode.CommentMode.Preview };
      this.threads.add(
        Object.assign(this.controller.createCommentThread(uri, range, [comment]), {
          canReply: false,
          collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
          subject: { ...subject, path },
        }),
      );
    }
    this.threads.forEach(mark);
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

const LABELS = {
  undecided: 'Approve or drop this file',
  approved: '✓ Approved: this change is kept',
  dropped: '✕ Dropped: this change is left out',
};

function outcomeOf({ violations, dropped }: JobState, path = ''): keyof typeof LABELS {
  if (violations.some((it) => it.path === path)) return 'undecided';
  return dropped.includes(path) ? 'dropped' : 'approved';
}

/** A decided file stays in the diff, so its thread says what became of it, and loses its buttons. */
function mark(thread: ScopeThread): void {
  const { followed, job, path } = thread.subject;
  const progress = followed.state?.jobs.get(job);
  const outcome = progress ? outcomeOf(progress, path) : 'undecided';
  if (thread.contextValue === outcome) return;
  const { Resolved, Unresolved } = vscode.CommentThreadState;
  thread.contextValue = outcome;
  thread.label = LABELS[outcome];
  thread.state = outcome === 'undecided' ? Unresolved : Resolved;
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
