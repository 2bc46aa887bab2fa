import type * as vscode from 'vscode';
import { jobState, type FixProgress } from '../../run';
import type { RunSubject } from '../commands/subjects';
import { facts } from '../workspace/run-facts';
import type { Workspace } from '../workspace/workspace';
import type { Mark } from './diagnostics';

const ACTIONS = {
  takeable: { title: 'Take this fix', command: 'shardyard.takeFix' },
  disputed: { title: 'Take a side', command: 'shardyard.takeSide' },
  fixable: { title: 'Fix with an agent', command: 'shardyard.fixFinding' },
  dismissable: { title: 'Dismiss', command: 'shardyard.dismissFinding' },
};

/** The actions that a finding allows, in the words that package.json's menus test for. */
export function traitsOf({ note: { finding, fix, fixed } }: Mark): (keyof typeof ACTIONS)[] {
  if (!finding) return [];
  if (fixed) return fixed === 'not in your file' && fix?.stage === 'ready' ? ['takeable'] : [];
  if (finding.fix) return ['dismissable'];
  return [...(finding.status === 'disagreement' ? (['disputed'] as const) : []), 'fixable', 'dismissable'];
}

/** Two repositories may have a run of one name, so the root goes with it. */
export const argumentsOf = ({ followed: { run }, note }: Mark) => [
  run.id,
  note.finding?.id,
  run.repo.workTree,
];

const stepOn = (subject: object) => (title: string, name: string) => ({
  title,
  command: `shardyard.${name}`,
  arguments: [{ subject }],
});

/** What moves a fix on from where it stands. */
function stepsOfFix(run: RunSubject, { job, stage }: FixProgress): vscode.Command[] {
  const {
    state,
    run: { id, repo },
  } = run.followed;
  const next = facts.next(run.followed);
  if (!state || !next) return [];
  const { attempts, halt, takenOver } = jobState(state, job);
  const [onRun, onJob] = [stepOn(run), stepOn({ ...run, job })];
  const transcript = attempts.length > 0 ? [onJob('Open its transcript', 'openTranscript')] : [];
  const change = onJob('Show the fix', 'showChanges');
  const goOn = (): vscode.Command => {
    if (takenOver) return onJob('Hand back', 'handBack');
    if (halt === 'pause') return onJob('Resume the fix', 'unpauseJob');
    if (next.can.unpause) return onRun('Resume the run', 'unpauseRun');
    if (next.can.raiseBudget) return onRun('Raise the budget', 'raiseBudget');
    if (next.can.dispatch) return onRun('Go on with the run', 'resumeRun');
    return { title: 'Show the job', command: 'shardyard.revealJob', arguments: [id, job, repo.workTree] };
  };
  switch (stage) {
    case 'working':
    case 'ineffective':
      return transcript;
    case 'failed':
      return [onJob('Retry the fix', 'retry'), ...transcript];
    case 'undecided':
      return [onJob('Decide', 'reviewViolation')];
    case 'stopped':
      return [goOn()];
    case 'unreviewed':
      return [goOn(), change];
    case 'in-review':
    case 'held':
      return [change];
    case 'ready':
      return [...(next.situation === 'ready' ? [onRun('Apply the run', 'applyRun')] : []), change];
  }
}

/** What the user can do about a mark, the likeliest first. */
export function nextSteps(workspace: Workspace, mark: Mark): vscode.Command[] {
  const { finding, fix, job } = mark.note;
  const run = workspace.runs.find((it) => it.followed === mark.followed);
  if (!run) return [];
  if (!finding) return [stepOn({ ...run, job })('Retry the job', 'retry')];
  const own = traitsOf(mark).map((trait) => ({ ...ACTIONS[trait], arguments: argumentsOf(mark) }));
  const isDismiss = (it: vscode.Command) => it.command === ACTIONS.dismissable.command;
  return [
    ...own.filter((it) => !isDismiss(it)),
    ...(fix ? stepsOfFix(run, fix) : []),
    ...own.filter(isDismiss),
  ];
}
