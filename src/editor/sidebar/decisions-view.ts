import * as vscode from 'vscode';
import { count } from '../../base/text';
import { jobState, runFindings, type InboxItem, type RunState } from '../../run';
import { decisionsIn } from '../workspace/run-facts';
import { openCommand } from '../messages';
import { revisionUri } from '../documents/revisions';
import type { RunSubject } from '../commands/subjects';
import { jobTraits } from './traits';
import { icon, ICONS, PART, type Row } from './row';
import type { Workspace } from '../workspace/workspace';
import { reviewCommand, violationRows } from './job-rows';
import { RowProvider } from './row-provider';

export function createDecisionsView(workspace: Workspace): vscode.Disposable {
  function* rows(): Generator<Row> {
    const all = decisionsIn(workspace);
    yield* listed(all.slice(0, PART));
    for (let at = PART; at < all.length; at += PART) {
      const part = all.slice(at, at + PART);
      const label = `Decisions ${at + 1} to ${at + part.length}`;
      yield { key: `part ${at}`, label, icon: icon('layers'), children: () => listed(part) };
    }
  }
  function* listed(decisions: (RunSubject & { item: InboxItem })[]): Generator<Row> {
    for (const { item, ...run } of decisions) {
      const { followed } = run;
      const { state } = followed;
      if (!state) continue;
      const key = [
        followed.run.folder,
        item.type,
        item.finding ?? item.job,
        item.type === 'TESTS_FAILED' && item.reason,
      ].join();
      yield {
        key,
        label: item.reason,
        description: workspace.labelOf(followed),
        ...detailsOf(run, state, item),
      };
    }
  }
  const provider = new RowProvider(() => workspace.ready.then(rows));
  const view = vscode.window.createTreeView('shardyard.decisions', { treeDataProvider: provider });
  const update = () => {
    const value = decisionsIn(workspace).length;
    const tooltip = `${count(value, 'decision waits', 'decisions wait')} for you`;
    if (value !== (view.badge?.value ?? 0)) view.badge = value > 0 ? { value, tooltip } : undefined;
    return provider.update();
  };
  return vscode.Disposable.from(view, provider, workspace.onRunsChanged(update));
}

function detailsOf(run: RunSubject, state: RunState, { job, finding, choices }: InboxItem): Partial<Row> {
  if (finding !== null) {
    const { file_path, line_range, commit } = runFindings(state).find((it) => it.id === finding) ?? {};
    const file = file_path && commit && revisionUri(run.project.repo, commit, file_path);
    return {
      icon: icon('law', 'list.warningForeground'),
      traits: ['disputed'],
      subject: { ...run, finding },
      command: file ? openCommand(file, line_range?.start) : undefined,
    };
  }
  // An agent may raise any type, so the choices tell the kinds apart.
  if (choices.includes('fix')) return { icon: ICONS.failed, traits: ['fixable'], subject: run };
  if (job === null)
    return {
      icon: icon('credit-card', 'list.warningForeground'),
      traits: ['overBudget', 'cancellable'],
      subject: run,
    };
  const { blockedTree: tree, violations } = jobState(state, job);
  const subject = { ...run, job, tree };
  return {
    icon: ICONS.warning,
    traits: jobTraits(state, job),
    subject,
    command: reviewCommand(subject),
    expanded: true,
    children: violations.length > 0 ? () => violationRows(subject, violations) : undefined,
  };
}
