import * as vscode from 'vscode';
import { Refusal } from '../../base/errors';
import { destination, pathWithin } from '../../base/files';
import type { FollowedRun } from '../workspace/followed-run';

/** The editor knows a file by the folder that was opened, which may be a link, and git by where it really is. */
export const unsavedFiles = (): { file: string; document: vscode.TextDocument }[] =>
  vscode.workspace.textDocuments
    .filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file')
    .map((document) => ({ file: destination(document.uri.fsPath), document }));

/** Saves the files at or below `places`. They are read from disk, and the user means the text that they see. */
export async function saveIfEdited(...places: string[]): Promise<void> {
  for (const { file, document } of unsavedFiles()) {
    if (places.every((place) => pathWithin(destination(place), file) === undefined)) continue;
    if (!(await document.save()) && document.isDirty)
      throw new Refusal(`${file} could not be saved. Save or revert it, and try again.`);
  }
}

/** Saves what is open of the user's worktrees in this run, or of one job's, since a job goes on from what is there. */
export function saveWorktrees({ state }: FollowedRun, job?: string): Promise<void> {
  const jobs = [...(state?.jobs ?? [])].filter(([id]) => id === (job ?? id));
  return saveIfEdited(...jobs.flatMap(([, { worktree }]) => worktree?.folder ?? []));
}
