import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { messageOf } from '../../base/errors';
import { printable } from '../../base/text';
import { readBlobs } from '../../git/objects';
import type { DispatchedState } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import { revisionUri, runPageUri } from '../documents/revisions';
import type { Board, Mark } from './board';
import { commitsInCheckout, headStamp, renameFinder } from './checkout';
import { mapLines } from './line-map';
import { fixedFindings, sheetsOf, type Note, type Sheet } from './notes';
import { eachInSlices } from '../slices';
import { UserFiles } from './user-files';

const END_OF_LINE = 10_000;
/** Reviewed files are fetched this many to a git process. */
const BATCH = 40;

interface Posting {
  sheet: Sheet;
  /** The user's file that the marks follow, or would if it were there. */
  watched?: vscode.Uri;
  /** What the marks were made from. They are made again when this or the notes differ. */
  stamp?: string;
  /** Kept while the user's file is open, so that typing starts no process. */
  reviewed?: string;
}

/** What one update needs to know of the checkout. */
interface Look {
  files: UserFiles;
  findRename: ReturnType<typeof renameFinder>;
}

function rangeOf({ lines, column = 1 }: Pick<Note, 'lines' | 'column'>): vscode.Range {
  if (!lines) return new vscode.Range(0, 0, 0, 0);
  return new vscode.Range(lines.start - 1, Math.max(0, column - 1), lines.end - 1, END_OF_LINE);
}

const areSame = (a: Note[], b: Note[]) => a.length === b.length && a.every((note, at) => note === b[at]);

/** Keeps the notes of one run on the board, each where its lines now are. */
export class RunMarks {
  private readonly postings = new Map<string, Posting>();
  private events?: number;
  private head?: string;
  private hasFixes = false;
  private inCheckout = new Set<string>();

  constructor(
    private readonly followed: FollowedRun,
    private readonly board: Board,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  async update(state: DispatchedState): Promise<void> {
    if (state.events !== this.events) await this.takeNotes(state);
    if (this.postings.size === 0 && !this.hasFixes) return;
    const { repo } = this.followed.run;
    const head = `${headStamp(repo)} ${state.applied?.commit ?? ''} ${this.hasFixes && state.tip} ${vscode.workspace.isTrusted}`;
    if (head !== this.head) {
      this.head = head;
      this.inCheckout = (await commitsInCheckout(repo, state).catch(this.complain)) ?? new Set();
      if (this.hasFixes) await this.takeNotes(state);
    }
    const look = {
      files: new UserFiles(repo.workTree),
      findRename: renameFinder(repo, state.spec.recordFolder),
    };
    const stale: Posting[] = [];
    await eachInSlices(this.postings.values(), (it) => this.stampOf(it, look) !== it.stamp && stale.push(it));
    for (let at = 0; at < stale.length; at += BATCH) await this.post(stale.slice(at, at + BATCH), look);
  }

  clear(): void {
    for (const posting of this.postings.values()) this.board.remove(posting);
  }

  private readonly complain = (error: unknown): undefined => {
    this.log.warn(printable(`Findings of ${this.followed.run.id} stay as reviewed: ${messageOf(error)}`));
  };

  private async takeNotes(state: DispatchedState): Promise<void> {
    this.events = state.events;
    this.hasFixes = fixedFindings(state).length > 0;
    const sheets = await sheetsOf(state, this.inCheckout);
    for (const [key, posting] of this.postings) {
      if (sheets.has(key)) continue;
      this.board.remove(posting);
      this.postings.delete(key);
    }
    await eachInSlices(sheets, ([key, sheet]) => {
      const posting = this.postings.get(key);
      if (!posting) this.postings.set(key, { sheet });
      else if (!areSame(posting.sheet.notes, sheet.notes))
        Object.assign(posting, { sheet, stamp: undefined });
    });
  }

  private follows({ commit = '' }: Sheet): boolean {
    return this.inCheckout.has(commit);
  }

  private home(files: UserFiles): vscode.Uri {
    const { manifestFile, run } = this.followed;
    return existsSync(manifestFile) ? files.uriOf(manifestFile) : runPageUri(run);
  }

  private stampOf({ sheet, watched }: Posting, { files }: Look): string {
    if (!sheet.file) return this.home(files).scheme;
    return this.follows(sheet) ? `${this.head} ${watched && files.stampOf(watched)}` : 'reviewed';
  }

  private async post(postings: Posting[], look: Look): Promise<void> {
    // A review's paths have been checked against its commit, but a gate's are whatever a tool printed.
    const unread = postings.filter(
      ({ sheet, reviewed }) =>
        sheet.file && reviewed === undefined && (this.follows(sheet) || !sheet.notes[0]?.finding),
    );
    const names = unread.map(({ sheet }) => `${sheet.commit}:${sheet.file}`);
    const blobs = (await readBlobs(this.followed.run.repo, names).catch(this.complain)) ?? [];
    await eachInSlices(postings, async (posting) => {
      posting.reviewed ??= blobs[unread.indexOf(posting)]?.toString();
      posting.stamp = this.stampOf(posting, look);
      const followed = await this.onUserFile(posting, look).catch(this.complain);
      this.board.put(posting, ...(followed ?? this.asReviewed(posting, look)));
      if (!posting.watched || !look.files.isOpen(posting.watched)) posting.reviewed = undefined;
    });
    await this.board.publish();
  }

  private asReviewed({ sheet, reviewed }: Posting, { files }: Look): [vscode.Uri, Mark[]] {
    const { commit, file, notes } = sheet;
    const { followed } = this;
    if (commit && file && (notes[0]?.finding ?? reviewed !== undefined)) {
      const marks = notes.map((note) => ({ followed, note, range: rangeOf(note) }));
      return [revisionUri(followed.run.repo, commit, file), marks];
    }
    return [this.home(files), notes.map((note) => ({ followed, note, range: rangeOf({}), homeless: true }))];
  }

  /** Undefined when the checkout lacks this work, or the file has been deleted since. */
  private async onUserFile(posting: Posting, look: Look): Promise<[vscode.Uri, Mark[]] | undefined> {
    const { sheet, reviewed } = posting;
    const { commit, file, notes } = sheet;
    if (!commit || !file || !this.follows(sheet) || reviewed === undefined) return undefined;
    const uri = (posting.watched = await locate(commit, file, posting.watched, look));
    posting.stamp = this.stampOf(posting, look);
    const text = await look.files.read(uri);
    if (text === undefined) return undefined;
    const move = await mapLines(reviewed, text);
    const original = revisionUri(this.followed.run.repo, commit, file);
    const marks: Mark[] = [];
    await eachInSlices(notes, (note) => {
      const lines = note.lines && move(note.lines);
      const before = lines?.changed ? new vscode.Location(original, rangeOf(note)) : undefined;
      marks.push({ followed: this.followed, note, range: rangeOf({ lines }), before });
    });
    return [uri, marks];
  }
}

/** The file under its own name, under the name that it was last seen by, or as git finds it renamed. */
async function locate(commit: string, file: string, last: vscode.Uri | undefined, look: Look) {
  const own = look.files.uriOf(file);
  const present = [own, last].find((uri) => uri && existsSync(uri.fsPath));
  // Reading the checkout into git runs the repository's filters.
  if (present || !vscode.workspace.isTrusted) return present ?? own;
  return look.files.uriOf((await look.findRename(commit, file)) ?? file);
}
