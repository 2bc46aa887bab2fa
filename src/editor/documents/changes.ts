import * as vscode from 'vscode';
import { Refusal } from '../../base/errors';
import { requireState, type JobState } from '../../run';
import { showDiff } from './revisions';
import { hasDraft } from '../comments/drafts';
import { logError, warn } from '../messages';
import type { Host } from '../host';
import { withoutDate } from '../workspace/workspace';
import type { RunSubject } from '../commands/subjects';

/** The two commits between which a job's work lies, if it has any. */
export function changeOf({ landed, work }: JobState): [string, string] | undefined {
  return landed ? [landed.parent, landed.commit] : work && [work.base, work.commit];
}

/** The run's folder and the commit that a diff of a whole run was opened at. A reload restores the diff as it was. */
interface Opened {
  folder: string;
  tip: string;
}

const keyOf = (title: string) => `diff ${title}`;

export async function showChanges({ memory }: Host, { followed, job }: RunSubject): Promise<void> {
  const { run } = followed;
  const state = requireState(run);
  const progress = job === undefined ? undefined : state.jobs.get(job);
  const change = progress ? changeOf(progress) : [state.spec.change?.parent ?? state.base, state.tip];
  const [from, to] = change ?? [];
  if (!from || !to || from === to) throw new Refusal(`${job ?? run.id} has no changes yet.`);
  const title = `Changes of ${job ?? withoutDate(run.id)}`;
  if (job === undefined) void memory.update(keyOf(title), { folder: run.folder, tip: to } satisfies Opened);
  await showDiff(run.repo, title, from, to);
}

/**
 * A run's diff is what the user reads before Apply, so it must not fall behind the run. A diff editor cannot change its
 * files, so it is replaced once the run has stopped and the tab is in front.
 */
export function keepChangesCurrent(host: Host): vscode.Disposable {
  const { workspace, memory } = host;
  const { tabGroups } = vscode.window;
  const renew = async () => {
    const tab = tabGroups.activeTabGroup.activeTab;
    const key = keyOf(tab?.label.replace(/ \(\d+ files?\)$/, '') ?? '');
    const opened = memory.get<Opened>(key);
    const shown = workspace.runs.find((it) => it.followed.run.folder === opened?.folder);
    const { state, live } = shown?.followed ?? {};
    if (!tab || !shown || !state?.tip || state.tip === opened?.tip || live) return;
    void memory.update(key, { ...opened, tip: state.tip });
    const news =
      "This diff lacks the run's newest work. Add any comment that you are writing, then renew it.";
    if (hasDraft() && !(await warn(news, 'Renew the Diff'))) return;
    if (state.tip !== state.base) await showChanges(host, shown);
    if (tab.group.tabs.includes(tab)) await tabGroups.close(tab);
  };
  const check = () => void renew().catch((error: unknown) => logError(error, workspace.log));
  return vscode.Disposable.from(workspace.onRunsChanged(check), tabGroups.onDidChangeTabs(check));
}
