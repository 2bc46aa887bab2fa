import * as vscode from 'vscode';
import { Refusal } from '../../base/errors';
import { requireState, type JobState } from '../../run';
import { showDiff } from './revisions';
import { hasDraft } from '../comments/drafts';
import { logError, warn } from '../messages';
import type { FollowedRun } from '../workspace/followed-run';
import { withoutDate, type Workspace } from '../workspace/workspace';
import type { RunSubject } from '../commands/subjects';

/** The two commits between which a job's work lies, if it has any. */
export function changeOf({ landed, work }: JobState): [string, string] | undefined {
  return landed ? [landed.parent, landed.commit] : work && [work.base, work.commit];
}

/** The commit that each diff of a whole run was opened at, by its title. */
const opened = new Map<string, { followed: FollowedRun; tip: string }>();

export async function showChanges({ followed, job }: Pick<RunSubject, 'followed' | 'job'>): Promise<void> {
  const { run } = followed;
  const state = requireState(run);
  const progress = job === undefined ? undefined : state.jobs.get(job);
  const change = progress ? changeOf(progress) : [state.spec.change?.parent ?? state.base, state.tip];
  const [from, to] = change ?? [];
  if (!from || !to || from === to) throw new Refusal(`${job ?? run.id} has no changes yet.`);
  const title = `Changes of ${job ?? withoutDate(run.id)}`;
  if (job === undefined) opened.set(title, { followed, tip: to });
  await showDiff(run.repo, title, from, to);
}

/**
 * A run's diff is what the user reads before Apply, so it must not fall behind the run. A diff editor cannot change its
 * files, so it is replaced once the run has stopped and the tab is in front.
 */
export function keepChangesCurrent(workspace: Workspace): vscode.Disposable {
  const { tabGroups } = vscode.window;
  const renew = async () => {
    const tab = tabGroups.activeTabGroup.activeTab;
    const shown = opened.get(tab?.label.replace(/ \(\d+ files?\)$/, '') ?? '');
    const { state, live } = shown?.followed ?? {};
    if (!tab || !shown || !state?.tip || state.tip === shown.tip || live) return;
    shown.tip = state.tip;
    const news =
      "This diff lacks the run's newest work. Add any comment that you are writing, then renew it.";
    if (hasDraft() && !(await warn(news, 'Renew the Diff'))) return;
    if (state.tip !== state.base) await showChanges(shown);
    if (tab.group.tabs.includes(tab)) await tabGroups.close(tab);
  };
  const check = () => void renew().catch((error: unknown) => logError(error, workspace.log));
  return vscode.Disposable.from(workspace.onRunsChanged(check), tabGroups.onDidChangeTabs(check));
}
