import * as vscode from 'vscode';
import { clip, count } from '../base/text';
import { isFixable } from '../run/fixes';
import type { JobState } from '../run/journal/job-state';
import { isDispatched, jobState, partitionStop, type DispatchedState } from '../run/journal/state';
import { describeBlock, inboxOf } from '../run/report/inbox';
import { describeShortfall } from '../run/report/spending';
import { blockedJobs } from '../run/schedule/readiness';
import type { FollowedRun } from './followed-run';
import { inform, warn } from './messages';
import { facts } from './run-facts';
import { setting } from './settings';
import type { RunSubject } from './subjects';
import type { Subject } from './tree';
import type { Workspace } from './workspace';

/** Notifies once when a job or the budget needs the user, and once when a run that this window saw working ends. */
export function announceRuns(workspace: Workspace): vscode.Disposable {
  const announced = new Set<string>();
  const isNews = (...facts: unknown[]) => {
    const key = JSON.stringify(facts);
    return !announced.has(key) && announced.add(key);
  };
  const working = new WeakSet<FollowedRun>();
  return workspace.onRunsChanged(() => {
    for (const subject of workspace.runs) {
      const { followed } = subject;
      const { state } = followed;
      if (!isDispatched(state)) continue;
      for (const { id } of blockedJobs(state)) {
        const job = jobState(state, id);
        const tree = job.blockedTree;
        if (isNews(followed.run.folder, id, tree, job.attempts.length))
          void announceBlock({ ...subject, job: id, tree }, job);
      }
      const cap = !followed.live && facts.spentCap(followed);
      if (cap && isNews(followed.run.folder, cap, state.spec.budget)) void announcePause(subject, state, cap);
      if (followed.live && (working.has(followed) || facts.hasWork(followed))) working.add(followed);
      else if (!followed.live && working.delete(followed)) void announceEnd(subject, state);
    }
  });
}

async function announceBlock(subject: Subject, job: JobState): Promise<void> {
  if (setting('notifications') === 'off') return;
  const button = job.violations.every((it) => it.change === 'requested')
    ? 'Review Request'
    : 'Review Changes';
  const answer = await warn(
    `Job ${subject.job ?? ''} ${clip(describeBlock(job), 300).replace(/\.$/, '')}.`,
    button,
  );
  if (answer) await vscode.commands.executeCommand('shardyard.reviewViolation', { subject });
}

async function announcePause(subject: Subject, state: DispatchedState, cap: 'run' | 'job'): Promise<void> {
  if (setting('notifications') === 'off') return;
  const answer = await warn(`Run ${state.id} is paused. ${describeShortfall(state, cap)}`, 'Raise the Cap…');
  if (answer) await vscode.commands.executeCommand('shardyard.raiseBudget', { subject });
}

async function announceEnd(subject: RunSubject, state: DispatchedState): Promise<void> {
  const { followed } = subject;
  if (setting('notifications') === 'off') return;
  const stall = !facts.spentCap(followed) && facts.stall(followed);
  if (stall) {
    if (await warn(`Run ${state.id} stopped. ${stall}`, 'Dispatch Again'))
      await vscode.commands.executeCommand('shardyard.resumeRun', { subject });
    return;
  }
  if (['BLOCKED', 'CANCELLED', 'MERGED', 'PAUSED'].includes(facts.phase(followed) ?? '')) return;
  const needsUser = inboxOf(state).length > 0;
  if (setting('notifications') === 'decisions' && !needsUser) return;
  const blockers = partitionStop(state)?.reasons ?? facts.blockers(followed);
  const findings = facts.findings(followed);
  const text = `Run ${state.id}: ${facts.text(followed)}${findings > 0 ? `, with ${count(findings, 'finding')}` : ''}.`;
  const more = findings > 0 ? ['Show Findings'] : [];
  const answer = await (blockers.length === 0
    ? inform(text, state.tip === state.base ? 'Show Run' : 'Apply', ...more)
    : warn(
        [text, ...blockers].join(' '),
        ...(isFixable(state) ? ['Fix with an Agent'] : []),
        needsUser ? 'Show Decisions' : 'Show Run',
        ...more,
      ));
  if (answer === 'Apply') await vscode.commands.executeCommand('shardyard.applyRun', { subject });
  if (answer === 'Fix with an Agent') await vscode.commands.executeCommand('shardyard.fixRun', { subject });
  if (answer === 'Show Run')
    await vscode.commands.executeCommand(
      'shardyard.revealJob',
      state.id,
      undefined,
      subject.project.repo.workTree,
    );
  if (answer === 'Show Decisions') await vscode.commands.executeCommand('shardyard.decisions.focus');
  if (answer === 'Show Findings') await vscode.commands.executeCommand('workbench.actions.view.problems');
}
