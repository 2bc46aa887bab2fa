import * as vscode from 'vscode';
import { clip, oneLine } from '../../base/text';
import { FIX_STAGES } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import { listedUri } from './copies';
import type { Note } from './notes';
import { withoutRepeats } from './repeats';
import { eachInSlices } from '../slices';

const MAX_MESSAGE = 1000;

/** A note at its present place in a document. */
export interface Mark {
  followed: FollowedRun;
  note: Note;
  range: vscode.Range;
  /** The reviewed lines, when the user's no longer read the same. */
  before?: vscode.Location;
  /** The note names no file, so it is shown on the run's manifest. */
  lacksFile?: boolean;
}

/** One entry below a finding's headline, or one comment of its thread. */
export interface Statement {
  name: string;
  stance?: string;
  /** Empty when it has all been said above. */
  words: string;
}

/** What the vendors say and what else is worth knowing, with no sentence twice and none that `shown` has. */
export function statementsOn({ finding, fix, opinions }: Note, shown = ''): Statement[] {
  const unsaid = withoutRepeats(shown);
  const voices = opinions.map(({ name, stance, words }) => ({ name, stance, words: unsaid(words) }));
  const { criterion, resolution } = finding ?? {};
  const isQuoted = [shown, ...opinions.map((it) => it.words)].some((it) => it.includes(criterion ?? ''));
  const remarks = Object.entries({ Criterion: isQuoted ? '' : criterion, Suggested: resolution })
    .map(([name, words = '']) => ({ name, words: unsaid(words) }))
    .filter((it) => it.words);
  return [...(fix ? [{ name: 'Shardyard', words: fix.detail }] : []), ...voices, ...remarks];
}

/** A fix's state comes first, since a long message hides what follows it. */
function headlineOf({ note, lacksFile }: Mark): string {
  const state = note.fix ? `[${FIX_STAGES[note.fix.stage]}] ` : '';
  const subject = lacksFile ? `${note.finding?.reported_path ?? note.file ?? note.job}: ` : '';
  return oneLine(state + subject + clip(note.text, MAX_MESSAGE));
}

export function toDiagnostic(uri: vscode.Uri, mark: Mark): vscode.Diagnostic {
  const { note, range, before } = mark;
  const diagnostic = new vscode.Diagnostic(range, headlineOf(mark), vscode.DiagnosticSeverity[note.severity]);
  const here = new vscode.Location(uri, range);
  const related = (text: string, location = here) =>
    new vscode.DiagnosticRelatedInformation(location, oneLine(clip(text, MAX_MESSAGE)));
  diagnostic.source = oneLine(note.source);
  diagnostic.code = oneLine(note.code);
  diagnostic.relatedInformation = [
    ...statementsOn(note, clip(note.text, MAX_MESSAGE)).map(({ name, stance, words }) =>
      related([stance ? `${name} ${stance}` : name, words].filter(Boolean).join(': ')),
    ),
    ...(before ? [related('These lines have changed since the review.', before)] : []),
  ];
  return diagnostic;
}

interface Page {
  uri: vscode.Uri;
  /** Several jobs and runs may have notes on one file. */
  marks: Map<object, Mark[]>;
}

/** Every mark, by document. Only the documents whose marks changed are published again. */
export class Diagnostics implements vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('shardyard');
  private readonly pages = new Map<string, Page>();
  private readonly pageOf = new Map<object, Page>();
  private readonly unpublished = new Set<Page>();
  private readonly published = new vscode.EventEmitter<vscode.Uri>();
  readonly onPublished = this.published.event;

  /** Replaces the marks that `owner` had, wherever they were. */
  put(owner: object, uri: vscode.Uri, marks: Mark[]): void {
    const page = this.pages.get(uri.toString()) ?? { uri, marks: new Map<object, Mark[]>() };
    if (this.pageOf.get(owner) !== page) this.remove(owner);
    page.marks.set(owner, marks);
    this.pages.set(uri.toString(), page);
    this.pageOf.set(owner, page);
    this.unpublished.add(page);
  }

  remove(owner: object): void {
    const page = this.pageOf.get(owner);
    if (!page) return;
    page.marks.delete(owner);
    this.pageOf.delete(owner);
    this.unpublished.add(page);
  }

  has(uri: vscode.Uri): boolean {
    return this.pages.has(uri.toString());
  }

  marksOn(uri: vscode.Uri): Mark[] {
    return [...(this.pages.get(listedUri(uri).toString())?.marks.values() ?? [])].flat();
  }

  /** Where a run's finding is shown now. */
  locate(followed: FollowedRun, id: string): vscode.Location | undefined {
    for (const { uri } of this.pages.values()) {
      const mark = this.marksOn(uri).find((it) => it.followed === followed && it.note.finding?.id === id);
      if (mark) return new vscode.Location(uri, mark.range);
    }
    return undefined;
  }

  /** File by file: VS Code also drops what one call holds beyond about 1,100 diagnostics. */
  publish(): Promise<void> {
    return eachInSlices(this.unpublished, async (page) => {
      const { uri, marks } = page;
      const diagnostics: vscode.Diagnostic[] = [];
      await eachInSlices(this.marksOn(uri), (mark) => diagnostics.push(toDiagnostic(uri, mark)));
      if (!this.unpublished.delete(page)) return;
      if (marks.size === 0) this.pages.delete(uri.toString());
      this.collection.set(uri, marks.size > 0 ? diagnostics : undefined);
      this.published.fire(uri);
    });
  }

  dispose(): void {
    this.unpublished.clear();
    this.published.dispose();
    this.collection.dispose();
  }
}
