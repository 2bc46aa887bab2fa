import * as vscode from 'vscode';
import { SetupError } from '../../base/errors';
import { clip } from '../../base/text';
import {
  findingsNamed,
  fixedFindingNamed,
  isDispatched,
  runFindings,
  submit,
  type RunFinding,
  type RunState,
} from '../../run';
import { requestFix } from '../commands/decide';
import { trustedCommand } from '../commands/handlers';
import type { Host } from '../host';
import { inert } from '../messages';
import type { RunSubject } from '../commands/subjects';
import { argumentsOf } from './next-steps';
import { opinionsOf } from './notes';
import { take } from './take-fix';
import type { Threads } from './threads';

type FindingSubject = RunSubject & { found: RunFinding };
type Action = (host: Host, subject: RunSubject, finding: RunFinding) => Promise<void>;

const MAX_TITLE = 100;
const titleOf = (verb: string, { description }: RunFinding) =>
  inert(clip(`${verb}: ${description}`, MAX_TITLE));

const fix = (host: Host, subject: RunSubject, { id }: RunFinding, note?: string) =>
  requestFix(host, subject, { findings: [id], note });

async function dismiss(host: Host, { followed }: RunSubject, finding: RunFinding, given?: string) {
  const reason =
    given ??
    (await vscode.window.showInputBox({
      title: titleOf('Dismiss', finding),
      prompt: "Why dismiss it? Your reason is saved in the run's record and shown to the reviewers.",
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : 'Give a reason.'),
    }));
  if (reason === undefined) return;
  await submit(followed.run, { choice: 'dismiss', findings: [finding.id], reason });
  host.workspace.refresh();
}

const OUTCOMES = { fix: 'an agent fixes it', dismiss: 'it is dismissed' };

async function takeSide(host: Host, subject: RunSubject, finding: RunFinding): Promise<void> {
  const options = { title: titleOf('Take a side', finding), ignoreFocusOut: true, matchOnDetail: true };
  const sides = opinionsOf(finding).map((opinion) => ({
    label: inert(`${opinion.name} ${opinion.stance}`),
    description: opinion.wants ? OUTCOMES[opinion.wants] : 'you choose next',
    detail: inert(opinion.words),
    opinion,
  }));
  const { opinion } = (await vscode.window.showQuickPick(sides, options)) ?? {};
  if (!opinion) return;
  const { name, stance, words, wants } = opinion;
  // The note reaches the agent as the user's own words, so the vendor's stay out of it.
  if (wants === 'fix') return fix(host, subject, finding, `I side with ${name}, who ${stance}.`);
  if (wants === 'dismiss') return dismiss(host, subject, finding, `${name} ${stance}: ${words}`);
  const choices = [
    { label: 'Fix with an agent', act: fix },
    { label: 'Dismiss', act: dismiss },
  ];
  await (await vscode.window.showQuickPick(choices, options))?.act(host, subject, finding);
}

/** With `isFixed`, it may also be a finding that the run has fixed. */
function find({ workspace }: Host, [runId, findingId, root]: unknown[], isFixed: boolean): FindingSubject {
  if (typeof runId !== 'string' || typeof findingId !== 'string')
    throw new SetupError("This command needs a finding. Use the finding's quick fix, CodeLens or thread.");
  const named = workspace.runs.filter(
    ({ followed: { run } }) => run.id === runId && (root ?? run.repo.workTree) === run.repo.workTree,
  );
  const fixedIn = (state?: RunState) => (state && isFixed ? fixedFindingNamed(state, findingId) : undefined);
  const hasIt = ({ followed: { state } }: RunSubject) =>
    fixedIn(state) ?? (state && runFindings(state).some((it) => it.id === findingId));
  const owners = named.filter(hasIt);
  if (owners.length > 1)
    throw new SetupError(
      `Several open repositories have finding ${findingId} in a run ${runId}. Use its quick fix, CodeLens or thread.`,
    );
  const subject = owners[0] ?? named[0];
  const state = subject?.followed.state;
  const finding = fixedIn(state) ?? (isDispatched(state) ? findingsNamed(state, [findingId])[0] : undefined);
  if (!subject || !finding)
    throw new SetupError(`No open folder has a dispatched run ${runId}. Open its repository first.`);
  return { ...subject, found: finding };
}

/** Each command takes a run's id and a finding's, or a comment thread. */
export function registerActions(host: Host, threads: Threads): vscode.Disposable {
  const command = (name: string, act: Action, { isFixed = false } = {}) => {
    const subjectOf = (args: unknown[]) => {
      const mark = threads.markOf(args[0]);
      return find(host, mark ? argumentsOf(mark) : args, isFixed);
    };
    return trustedCommand(host.workspace, name, subjectOf, (subject) => act(host, subject, subject.found));
  };
  return vscode.Disposable.from(
    command('fixFinding', fix),
    command('dismissFinding', dismiss),
    command('takeSide', takeSide),
    command('takeFix', take, { isFixed: true }),
  );
}
