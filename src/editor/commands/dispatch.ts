import * as vscode from 'vscode';
import { AMOUNT_ADVICE, formatAmount, parseAmount, UNITS } from '../../base/amounts';
import { formatProblem, isFreeForm, SetupError } from '../../base/errors';
import { listSome } from '../../base/text';
import { commitFiles } from '../../git/checkout/checkout';
import {
  accept,
  materialize,
  meaningOf,
  propose,
  proposeContinuation,
  withChoices,
  type DispatchRequest,
  type PlanName,
  type Proposal,
} from '../../run/engine';
import {
  describeRun,
  describeShortfall,
  holdsJobs,
  nextActions,
  requireState,
  spentCap,
  submit,
} from '../../run';
import { choosable, confirm } from './confirmation';
import type { Host } from '../host';
import { askInDialog, warn, withCancel, withProgress } from '../messages';
import { chooseReviewers } from '../models/choosing';
import { offerToConvert } from './new-plan';
import type { FollowedRun } from '../workspace/followed-run';
import type { Project } from '../workspace/project';
import type { PlanSubject, RunSubject } from './subjects';
import { saveIfEdited, saveWorktrees } from './unsaved-files';

/** Makes a proposal. It is called again when the user chooses jobs. */
type Proposer = (choice: Pick<DispatchRequest, 'only'>) => Promise<Proposal>;

function proposerOf({ repo }: Project, name: PlanName, request: DispatchRequest = {}): Proposer {
  return (choice) => propose(repo, repo.workTree, name, { ...request, ...choice });
}

/** A plan may take up an earlier run, and with it the edits to that run's manifest. */
const manifestsOf = ({ runs }: Project) => runs.flatMap((run) => run.manifestFile || []);

export async function materializePlan({ workspace }: Host, { project, plan }: PlanSubject): Promise<string> {
  await saveIfEdited(project.fileOf(plan), ...manifestsOf(project));
  const { run, manifestFile, warnings } = await materialize(
    project.repo,
    project.repo.workTree,
    project.fileOf(plan),
  );
  workspace.refresh();
  await vscode.window.showTextDocument(vscode.Uri.file(manifestFile));
  if (warnings.length > 0) void warn(listSome(warnings.map(formatProblem), 3));
  return run.id;
}

export async function dispatchPlan(host: Host, { project, plan }: PlanSubject): Promise<string | undefined> {
  const file = project.fileOf(plan);
  await saveIfEdited(file, ...manifestsOf(project));
  return dispatchNamed(host, project, file).catch(async (error: unknown) => {
    if (!isFreeForm(error)) throw error;
    await offerToConvert(host, project, file);
    return undefined;
  });
}

export async function dispatchNamed(
  host: Host,
  project: Project,
  name: PlanName,
): Promise<string | undefined> {
  const proposer = proposerOf(project, name);
  const proposal = await withProgress(() => proposer({}));
  const { run, state } = proposal.target;
  if (!state) return start(host, project, proposer, proposal);
  const followed = project.follow(run);
  const { situation, can } = nextActions(state, followed.live);
  const retries = situation === 'failed' && can.retry;
  const resumes = proposal.needsConfirming || can.dispatch || can.unpause;
  const same = retries ? 'Retry Its Failed Jobs' : resumes ? 'Resume That Run' : 'Show That Run';
  const lines = [
    `${host.workspace.labelOf(followed)}: ${describeRun(state, followed.live)}.`,
    'A new run pays for every job again.',
  ];
  switch (await askInDialog('This plan already has a run.', lines, same, 'Start a New Run')) {
    case 'Start a New Run':
      return start(host, project, proposerOf(project, name, { fresh: true }));
    case 'Retry Its Failed Jobs':
      await retryJobs(followed);
      return start(host, project, proposer);
    case 'Resume That Run':
      return start(host, project, proposer, proposal);
    case 'Show That Run':
      await vscode.commands.executeCommand('shardyard.revealJob', run.id, undefined, project.repo.workTree);
      return run.id;
    default:
      return undefined;
  }
}

/** Sends the failed and cancelled jobs back to their agents. It starts no runner. */
export async function retryJobs(followed: FollowedRun): Promise<void> {
  const { run } = followed;
  const { retriable } = nextActions(requireState(run), false);
  if (retriable.length === 0) throw new SetupError(`Run ${run.id} has no failed or cancelled job.`);
  await saveWorktrees(followed);
  await withProgress(async () => {
    for (const job of retriable) await submit(run, { choice: 'retry', job });
  });
}

export async function resumeRun(host: Host, { project, followed }: RunSubject): Promise<string | undefined> {
  await saveIfEdited(followed.manifestFile);
  return start(host, project, proposerOf(project, followed.run.id));
}

/** Starts a runner to act on a decision, but asks first if there are jobs that the user has not confirmed. */
export async function startIfConfirmed(host: Host, subject: RunSubject): Promise<void> {
  if (holdsJobs(requireState(subject.followed.run))) await resumeRun(host, subject);
  else host.startRunner(subject.followed);
}

export async function raiseBudget(
  host: Host,
  { project, followed }: RunSubject,
): Promise<string | undefined> {
  const state = requireState(followed.run);
  const cap = spentCap(state);
  if (!cap) throw new SetupError(`Run ${state.id} is not waiting for more budget.`);
  const current = state.spec.budget[cap] ?? {};
  const answer = await vscode.window.showInputBox({
    title: `A new cap for ${cap === 'run' ? 'the run' : 'each job'}`,
    prompt: describeShortfall(state, cap),
    ignoreFocusOut: true,
    validateInput(text) {
      const amount = parseAmount(text);
      if (!amount) return `${AMOUNT_ADVICE}.`;
      const isNoMore = UNITS.some((unit) => (amount[unit] ?? Infinity) <= (current[unit] ?? 0));
      return isNoMore
        ? `Enter more than ${formatAmount(current)}. The cap includes what is already spent.`
        : undefined;
    },
  });
  const amount = parseAmount(answer ?? '');
  if (!amount) return undefined;
  await saveIfEdited(followed.manifestFile);
  const request = cap === 'run' ? { budget: amount } : { jobBudget: amount };
  return start(host, project, proposerOf(project, state.id, request));
}

/** Undefined when the user cancels it. */
async function withSplitReviewed(proposal: Proposal): Promise<Proposal | undefined> {
  const pending = proposal.split?.pending;
  if (!pending) return proposal;
  const title = `${pending.reviewer} is checking how the plan is split into jobs.`;
  return withCancel(title, (signal) => pending.run(signal));
}

/** Gives the run's id, or undefined when the user backs out. */
export async function start(
  host: Host,
  project: Project,
  proposer: Proposer,
  known?: Proposal,
): Promise<string | undefined> {
  const all = known ?? (await withProgress(() => proposer({})));
  if (all.split?.pending?.isConfirmed()) {
    const reviewed = await withSplitReviewed(all);
    return reviewed && start(host, project, proposer, reviewed);
  }
  let proposal = all;
  while (all.needsConfirming) {
    const answer = await confirm(host.previews, proposal, all);
    if (!answer) return undefined;
    if (answer.dispatch) {
      const message = `Save work before run ${proposal.target.run.id}`;
      if (answer.commitFirst) await commitFiles(project.repo, proposal.uncommitted, message);
      const reviewed = await withSplitReviewed(proposal);
      if (!reviewed) return undefined;
      if (
        reviewed.target.run.id !== proposal.target.run.id ||
        meaningOf(reviewed.spec) !== meaningOf(proposal.spec)
      )
        return start(host, project, reviewed.again ?? proposer, reviewed);
      proposal = withChoices(reviewed, answer);
      break;
    }
    if (answer.addVendor && (await chooseReviewers(host, { project }))) {
      const kept = proposal === all ? {} : { only: choosable(proposal) };
      return start(host, project, (choice) => (all.again ?? proposer)({ ...kept, ...choice }));
    }
    const { only, continues, singleAgent } = answer;
    const { again } = all;
    if (singleAgent && again) return start(host, project, (choice) => again({ ...choice, singleAgent }));
    if (continues) {
      const plan = project.fileOf(all.target.file);
      return start(host, project, (choice) => proposeContinuation(project.repo, continues, { plan }, choice));
    }
    if (only)
      proposal = only.length === choosable(all).length ? all : await withProgress(() => proposer({ only }));
  }
  const { run, state } = proposal.target;
  if (state) await saveWorktrees(project.follow(run));
  await accept(proposal);
  host.startRunner(project.follow(run));
  await vscode.commands.executeCommand('shardyard.runs.focus');
  return run.id;
}
