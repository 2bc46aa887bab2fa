import * as vscode from 'vscode';
import { isDispatched, type RunState } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { revisionOf } from '../documents/revisions';
import type { Workspace } from '../workspace/workspace';

/* Which run a file in a diff belongs to. Its address names only a commit, and several runs may start from that one. */

const landingsOf = (state: RunState) => [...state.jobs.values()].flatMap((job) => job.landed ?? []);

/** The commits that hold some of the run's work. */
export const resultsOf = (state: RunState): string[] => [
  ...landingsOf(state).map((it) => it.commit),
  ...state.syncs.map((it) => it.commit),
];

/** The run whose diff shows this file, and the place in it. Undefined for any other document. */
export function commentedRun(workspace: Workspace, uri: vscode.Uri) {
  const { root, revision: commit, path } = revisionOf(uri) ?? {};
  if (!commit || !path) return undefined;
  const shown = new Set(vscode.workspace.textDocuments.map((it) => revisionOf(it.uri)?.revision));
  const candidates = workspace.runs.flatMap((subject: RunSubject) => {
    const { state, run } = subject.followed;
    if (!isDispatched(state) || run.repo.workTree !== root) return [];
    const [results, landed] = [resultsOf(state), landingsOf(state)];
    const isStart = commit === state.base || landed.some((it) => it.parent === commit);
    const isResult = results.includes(commit);
    if (!isResult && !(isStart && landed.some((it) => it.files.includes(path)))) return [];
    // A run that starts from another's result has that commit too, but only as the left side of its diff.
    const isOpen = results.some((it) => it !== commit && shown.has(it));
    return { subject, rank: [Number(isOpen), Number(isResult), state.updatedAt].join() };
  });
  const [best] = candidates.sort((a, b) => b.rank.localeCompare(a.rank));
  return best && { subject: best.subject, commit, path };
}
