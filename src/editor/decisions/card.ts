import type * as vscode from 'vscode';
import type { RunFinding, RunState } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { copyUri } from '../findings/copies';
import { openCommand } from '../messages';
import type { Button } from './buttons';
import type { Tone } from './protocol';

export interface CardFile {
  path: string;
  line?: number;
  note: string;
  open?: vscode.Command;
  /** Their commands are given this path too. */
  buttons?: Button[];
}

/** One matter that waits for the user, or how a run stands when none does. */
export interface Card {
  /** Unique in its run. It changes with the work that the buttons would act on. */
  key: string;
  tone: Tone;
  files?: CardFile[];
  heading: string;
  reasons?: string[];
  subject: RunSubject;
  buttons: Button[];
  /** Nothing forces an answer, so the user may put it away. */
  canHide?: boolean;
  /** The number of matters that it stands for, when there are too many for a card each. */
  counts?: number;
}

export type Cards = (run: RunSubject, state: RunState) => Card[];

export const MAX_REASONS = 3;
const MAX_OF_A_KIND = 30;

/** A card for each of the first items, and one that counts the rest. */
export function firstOf<T>(items: T[], toCard: (item: T) => Card): Card[] {
  const cards = items.slice(0, MAX_OF_A_KIND).map(toCard);
  const [last, counts] = [cards.at(-1), items.length - cards.length];
  if (!last || counts === 0) return cards;
  const {
    tone,
    canHide,
    subject: { project, followed },
  } = last;
  const heading = `${counts} more will follow these`;
  return [
    ...cards,
    { key: `after ${last.key}`, tone, heading, subject: { project, followed }, buttons: [], canHide, counts },
  ];
}

/** A place in a commit of the run. Empty when the file or the commit is unknown. */
export function fileAt(
  { project }: RunSubject,
  commit: string | undefined,
  place: Partial<CardFile>,
): CardFile[] {
  const { path, line, note = '' } = place;
  return path && commit
    ? [{ path, line, note, open: openCommand(copyUri(project.repo, commit, path), line) }]
    : [];
}

export const fileOfFinding = (
  run: RunSubject,
  { id, commit, file_path, line_range }: RunFinding,
  note?: string,
): CardFile[] =>
  fileAt(run, commit, { path: file_path ?? undefined, line: line_range?.start, note }).map((file) => ({
    ...file,
    open: { title: 'Open', command: 'shardyard.showFinding', arguments: [run.followed, id, file.open] },
  }));
