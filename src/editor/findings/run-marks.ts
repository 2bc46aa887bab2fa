import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { messageOf } from '../../base/errors';
import { printable } from '../../base/text';
import { readBlobs } from '../../git/objects';
import { fixedFindings, type DispatchedState } from '../../run';
import type { FollowedRun } from '../workspace/followed-run';
import { runPageUri } from '../documents/revisions';
import type { Diagnostics, Mark } from './diagnostics';
import { commitsInCheckout, headStamp, renameFinder, takenStamp } from './checkout';
import { copyUri } from './copies';
import { mapLines } from './line-map';
import { notesByFile, type Note, type FileNotes } from './notes';
import type { Extent } from './shown-runs';
import { eachInSlices } from '../slices';
import { UserFiles } from './user-files';

const END_OF_LINE = 10_000;
/** Reviewed files are fetched this many to a git process. */
const BATCH = 40;

interface Placement {
  group: FileNotes;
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

/** Keeps the notes of one run in the Problems panel, each where its lines now are. */
export class RunMarks {
  private readonly placements = new Map<string, Placement>();
  /** What the notes were made from. */
  private noted?: string;
  private head?: string;
  private inCheckout = new Set<string>();

  constructor(
    private readonly followed: FollowedRun,
    private readonly diagnostics: Diagnostics,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  async update(state: DispatchedState, extent: Extent): Promise<void> {
    const { run, live } = this.followed;
    const { repo } = run;
    const noted = `${state.events} ${live} ${extent}`;
    if (noted !== this.noted) await this.takeNotes(state, extent);
    this.noted = noted;
    const hasFixes = fixedFindings(state).length > 0;
    if (this.placements.size === 0 && !hasFixes) return;
    const fixes = hasFixes && `${state.tip} ${takenStamp(run, state)}`;
    const head = `${headStamp(repo)} ${state.applied?.commit ?? ''} ${fixes} ${vscode.workspace.isTrusted}`;
    if (head !== this.head) {
      this.head = head;
      this.inCheckout = (await commitsInCheckout(run, state).catch(this.complain)) ?? new Set();
      if (hasFixes) await this.takeNotes(state, extent);
    }
    const look = {
      files: new UserFiles(repo.workTree),
      findRename: renameFinder(repo, state.spec.recordFolder),
    };
    const stale: Placement[] = [];
    await eachInSlices(
      this.placements.values(),
      (it) => this.stampOf(it, look) !== it.stamp && stale.push(it),
    );
    for (let at = 0; at < stale.length; at += BATCH) await this.post(stale.slice(at, at + BATCH), look);
  }

  clear(): void {
    for (const placement of this.placements.values()) this.diagnostics.remove(placement);
  }

  private readonly complain = (error: unknown): undefined => {
    this.log.warn(printable(`Findings of ${this.followed.run.id} stay as reviewed: ${messageOf(error)}`));
  };

  private async takeNotes(state: DispatchedState, extent: Extent): Promise<void> {
    const groups = await notesByFile(state, {
      inCheckout: this.inCheckout,
      live: this.followed.live,
      extent,
    });
    for (const [key, placement] of this.placements) {
      if (groups.has(key)) continue;
      this.diagnostics.remove(placement);
      this.placements.delete(key);
    }
    await eachInSlices(groups, ([key, group]) => {
      const placement = this.placements.get(key);
      if (!placement) this.placements.set(key, { group });
      else if (!areSame(placement.group.notes, group.notes))
        Object.assign(placement, { group, stamp: undefined });
    });
  }

  private follows({ commit = '' }: FileNotes): boolean {
    return this.inCheckout.has(commit);
  }

  private home(files: UserFiles): vscode.Uri {
    const { manifestFile, run } = this.followed;
    return existsSync(manifestFile) ? files.uriOf(manifestFile) : runPageUri(run);
  }

  private stampOf({ group, watched }: Placement, { files }: Look): string {
    if (!group.file) return this.home(files).scheme;
    return this.follows(group) ? `${this.head} ${watched && files.stampOf(watched)}` : 'reviewed';
  }

  private async post(placements: Placement[], look: Look): Promise<void> {
    // A review's paths have been checked against its commit, but a gate's are whatever a tool printed.
    const unread = placements.filter(
      ({ group, reviewed }) =>
        group.file && reviewed === undefined && (this.follows(group) || !group.notes[0]?.finding),
    );
    const names = unread.map(({ group }) => `${group.commit}:${group.file}`);
    const blobs = (await readBlobs(this.followed.run.repo, names).catch(this.complain)) ?? [];
    await eachInSlices(placements, async (placement) => {
      placement.reviewed ??= blobs[unread.indexOf(placement)]?.toString();
      placement.stamp = this.stampOf(placement, look);
      const followed = await this.onUserFile(placement, look).catch(this.complain);
      this.diagnostics.put(placement, ...(followed ?? this.asReviewed(placement, look)));
      if (!placement.watched || !look.files.isOpen(placement.watched)) placement.reviewed = undefined;
    });
    await this.diagnostics.publish();
  }

  private asReviewed({ group, reviewed }: Placement, { files }: Look): [vscode.Uri, Mark[]] {
    const { commit, file, notes } = group;
    const { followed } = this;
    if (commit && file && (notes[0]?.finding ?? reviewed !== undefined)) {
      const marks = notes.map((note) => ({ followed, note, range: rangeOf(note) }));
      return [copyUri(followed.run.repo, commit, file), marks];
    }
    return [this.home(files), notes.map((note) => ({ followed, note, range: rangeOf({}), lacksFile: true }))];
  }

  /** Undefined when the checkout lacks this work, or the file has been deleted since. */
  private async onUserFile(placement: Placement, look: Look): Promise<[vscode.Uri, Mark[]] | undefined> {
    const { group, reviewed } = placement;
    const { commit, file, notes } = group;
    if (!commit || !file || !this.follows(group) || reviewed === undefined) return undefined;
    const uri = (placement.watched = await locate(commit, file, placement.watched, look));
    placement.stamp = this.stampOf(placement, look);
    const text = await look.files.read(uri);
    if (text === undefined) return undefined;
    const move = await mapLines(reviewed, text);
    const original = copyUri(this.followed.run.repo, commit, file);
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
