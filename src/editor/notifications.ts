import * as vscode from 'vscode';
import { blocksApply } from '../base/finding';
import { clip, count } from '../base/text';
import { formatGateProblem } from '../gates/gate';
import {
  describeBlock,
  describeShortfall,
  inboxOf,
  isDispatched,
  isFixable,
  jobState,
  jobsToDecide,
  mayRunToTheEnd,
  partitionStop,
  questionOf,
  runFindings,
  type DispatchedState,
  type JobState,
} from '../run';
import type { FollowedRun } from './workspace/followed-run';
import { inform, warn } from './messages';
import { facts } from './workspace/run-facts';
import { setting } from './settings';
import { ofRow, type RunSubject } from './commands/subjects';
import { runTraits } from './sidebar/traits';
import type { Workspace } from './workspace/workspace';

/** Each button's title, with its command and that command's arguments. */
type Buttons = Record<string, [string, ...unknown[]]>;

const SHOW_DECISIONS: Buttons = { 'Show Decisions': ['shardyard.decisions.focus'] };
const SHOW_FINDINGS: Buttons = { 'Show Findings': ['workbench.actions.view.problems'] };

/** What must still hold of a run when one of these buttons is clicked, which may be hours later. */
const NEEDS: Partial<Record<string, string>> = {
  'shardyard.raiseBudget': 'overBudget',
  'shardyard.resumeRun': 'resumable',
  'shardyard.retryRun': 'retriable',
  'shardyard.fixRun': 'fixable',
  'shardyard.applyRun': 'appliable',
};

/** Notifies once when a run needs the user, and once when a run that this window saw working ends. */
export function announceRuns(workspace: Workspace): vscode.Disposable {
  const announced = new Set<string>();
  /** Not while something that was announced still waits. The badge counts what has joined it. */
  const isNews = (...matters: unknown[][]) => {
    const keys = matters.map((it) => JSON.stringify(it));
    return !keys.some((key) => announced.has(key)) && keys[0] !== undefined && announced.add(keys[0]);
  };
  const working = new WeakSet<FollowedRun>();
  return workspace.onRunsChanged(() => {
    for (const subject of workspace.runs) {
      const { followed } = subject;
      const { state, live, run } = followed;
      if (!isDispatched(state)) continue;
      const name = workspace.labelOf(followed);
      const blocked = jobsToDecide(state).map(({ id }) => ({ id, job: jobState(state, id) }));
      const blocks = blocked.map(({ id, job }) => [run.folder, id, job.blockedTree, job.attempts.length]);
      if (blocked[0] && isNews(...blocks)) announceBlock(name, subject, blocked[0], blocked.length - 1);
      const cap = !live && facts.spentCap(followed);
      if (cap && isNews([run.folder, cap, state.spec.budget]))
        void notify(warn, `Run ${name} is paused. ${describeShortfall(state, cap)}`, {
          'Raise the Cap…': ['shardyard.raiseBudget', { subject }],
        });
      // A plan's review can stop a run before its runner has had any work.
      if (live && (working.has(followed) || facts.hasWork(followed) || partitionStop(state)))
        working.add(followed);
      else if (!live && working.delete(followed)) announceEnd(name, subject, state);
    }
  });
}

async function notify(show: typeof warn, text: string, buttons: Buttons): Promise<void> {
  if (setting('notifications') === 'off') return;
  const action = buttons[(await show(text, ...Object.keys(buttons))) ?? ''];
  if (!action) return;
  const [needed, followed] = [NEEDS[action[0]], ofRow(action[1])?.followed];
  if (needed && followed && !runTraits(followed).includes(needed))
    void warn(
      `Nothing was done: that notification is out of date. Run ${followed.run.id}: ${facts.text(followed)}.`,
    );
  else await vscode.commands.executeCommand(...action);
}

function announceBlock(
  name: string,
  run: RunSubject,
  { id, job }: { id: string; job: JobState },
  others: number,
) {
  const subject = { ...run, job: id, tree: job.blockedTree };
  const wrote = job.violations.some((it) => it.change !== 'requested');
  const { state } = run.followed;
  const goesOn = isDispatched(state) && mayRunToTheEnd(state, id);
  const more = others > 0 ? ` ${count(others, 'more job waits', 'more jobs wait')} for you.` : '';
  const review = questionOf(job) ? 'Answer…' : wrote ? 'Review Changes' : 'Review Request';
  void notify(
    warn,
    `Run ${name}: ${id} ${clip(describeBlock(job), 300).replace(/([^.?…])$/, '$1.')}${more}`,
    {
      [review]: ['shardyard.reviewViolation', { subject }],
      ...(goesOn && { 'Approve, and Run to the End': ['shardyard.runToTheEnd', { subject }] }),
      ...(others > 0 && SHOW_DECISIONS),
    },
  );
}

/** Why the first job failed, and how many others did. Empty when none has. */
function describeFailures({ jobs }: DispatchedState): string {
  const [first, ...others] = [...jobs].filter(([, job]) => job.status === 'failed');
  if (!first) return '';
  const [id, { failure }] = first;
  const [problem] = failure?.problems ?? [];
  const why = [failure?.message, problem && formatGateProblem(problem)].filter(Boolean).join(' ');
  const more = others.length > 0 ? ` ${count(others.length, 'more job')} failed too.` : '';
  return `${id}: ${clip(why, 300).replace(/\.$/, '')}.${more}`;
}

function announceEnd(name: string, subject: RunSubject, state: DispatchedState): void {
  const { project, followed } = subject;
  const stall = !facts.spentCap(followed) && facts.stall(followed);
  if (stall) {
    void notify(warn, `Run ${name} stopped. ${stall}`, {
      'Dispatch Again': ['shardyard.resumeRun', { subject }],
      ...SHOW_DECISIONS,
    });
    return;
  }
  if (['BLOCKED', 'CANCELLED', 'MERGED', 'PAUSED'].includes(facts.phase(followed) ?? '')) return;
  const failures = describeFailures(state);
  if (failures) {
    void notify(warn, `Run ${name} failed. ${failures}`, {
      Retry: ['shardyard.retryRun', { subject }],
      ...SHOW_DECISIONS,
    });
    return;
  }
  const needsUser = inboxOf(state).length > 0;
  const blockers = partitionStop(state)?.reasons ?? facts.blockers(followed);
  if (setting('notifications') === 'decisions' && !needsUser && blockers.length === 0) return;
  const findings = facts.findings(followed);
  const counted = findings > 0 && !runFindings(state).some(blocksApply);
  const text = `Run ${name}: ${facts.text(followed)}${counted ? `, with ${count(findings, 'finding')}` : ''}.`;
  const showRun: Buttons = {
    'Show Run': ['shardyard.revealJob', state.id, undefined, project.repo.workTree],
  };
  if (blockers.length > 0)
    void notify(warn, [text, ...blockers].join(' '), {
      ...(isFixable(state) && { 'Fix with an Agent': ['shardyard.fixRun', { subject }] }),
      ...(!needsUser && findings > 0 ? SHOW_FINDINGS : SHOW_DECISIONS),
    });
  else if (facts.conflicts(followed))
    void notify(warn, text, {
      [`Update from ${followed.drift?.branch}`]: ['shardyard.syncRun', { subject }],
      ...SHOW_DECISIONS,
    });
  else
    void notify(inform, text, {
      ...(state.tip === state.base ? showRun : { Apply: ['shardyard.applyRun', { subject }] }),
      ...(findings > 0 && SHOW_FINDINGS),
    });
}
