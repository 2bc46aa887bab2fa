import * as vscode from 'vscode';
import { count, listSome } from '../base/text';
import { blockedJobs } from '../run/readiness';
import { hasWork } from '../run/scheduler';
import { isDispatched, jobState, type DispatchedState } from '../run/state';
import { phaseOf } from '../run/status';
import { applyBlockers, runFindings } from '../run/verdict';
import { describeRun } from '../run/wording';
import type { FollowedRun } from './followed-run';
import { inform, warn } from './messages';
import type { Subject } from './tree';
import type { Workspace } from './workspace';

/** Notifies once when a job needs the user, and once when a run that this window saw working ends. */
export function announceRuns(workspace: Workspace): vscode.Disposable {
  const announced = new Set<string>();
  const working = new WeakSet<FollowedRun>();
  return workspace.onRunsChanged(() => {
    for (const subject of workspace.runs) {
      const { followed } = subject;
      const { state } = followed;
      if (!isDispatched(state)) continue;
      for (const { id } of blockedJobs(state)) {
        const { blockedTree: tree, violations } = jobState(state, id);
        const key = JSON.stringify([followed.run.folder, id, tree]);
        if (!announced.has(key))
          void announceViolation(
            { ...subject, job: id, tree },
            violations.map((it) => it.path),
          );
        announced.add(key);
      }
      if (followed.live && hasWork(state)) working.add(followed);
      else if (!followed.live && working.delete(followed)) void announceEnd(subject, state);
    }
  });
}

async function announceViolation(subject: Subject, paths: string[]): Promise<void> {
  const answer = await warn(
    `Job ${subject.job ?? ''} wrote outside its scope: ${listSome(paths, 3)}.`,
    'Review Changes',
  );
  if (answer) await vscode.commands.executeCommand('shardyard.reviewViolation', { subject });
}

async function announceEnd(subject: Subject, state: DispatchedState): Promise<void> {
  if (['BLOCKED', 'CANCELLED', 'MERGED'].includes(phaseOf(state))) return;
  const blockers = applyBlockers(state);
  const findings = runFindings(state).length;
  const text = `Run ${state.id}: ${describeRun(state, false)}${findings > 0 ? `, with ${count(findings, 'finding')}` : ''}.`;
  const more = findings > 0 ? ['Show Findings'] : [];
  const ready = blockers.length === 0 && state.tip !== state.base;
  const answer = await (ready
    ? inform(text, 'Apply', ...more)
    : warn([text, ...blockers].join(' '), 'Show Run', ...more));
  if (answer === 'Apply') await vscode.commands.executeCommand('shardyard.applyRun', { subject });
  if (answer === 'Show Run') await vscode.commands.executeCommand('shardyard.runs.focus');
  if (answer === 'Show Findings') await vscode.commands.executeCommand('workbench.actions.view.problems');
}
