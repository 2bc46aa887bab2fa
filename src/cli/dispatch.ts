import path from 'node:path';
import { lockHolder } from '../base/lock';
import {
  accept,
  propose,
  proposeContinuation,
  withChoices,
  type DispatchRequest,
  type Proposal,
} from '../run/engine';
import { refuseInsideJob, requireState, type Run } from '../run';
import { RunFollower } from './run-follower';
import { EXIT, exitCodeOf } from './exit-codes';
import { askForBudget, confirm, showOverview } from './questions';
import { printStatus } from './status';
import { untilInterrupted, type Terminal } from './terminal';

type Request = DispatchRequest & { yes?: boolean };

export async function dispatch(terminal: Terminal, proposal: Proposal, request: Request): Promise<number> {
  const outcome = await carryOut(terminal, proposal, request);
  if (!outcome) {
    terminal.result({ run_id: null }, ['Nothing was dispatched.']);
    return EXIT.failed;
  }
  printStatus(terminal, outcome.run, requireState(outcome.run));
  return outcome.code;
}

/** Confirms a proposal, and stays until its run ends. Undefined when the user backs out. */
export async function carryOut(
  terminal: Terminal,
  proposal: Proposal,
  request: Request,
): Promise<{ run: Run; code: number } | undefined> {
  const { run, state: earlier } = proposal.target;
  // Resuming confirms an edited manifest, which could widen the asking job's own scope.
  if (earlier) refuseInsideJob('dispatch');
  if (proposal.needsConfirming) showOverview(terminal, proposal);
  const chosen =
    proposal.needsConfirming && terminal.interactive && !request.yes ? await confirm(terminal, proposal) : {};
  if (!chosen) return undefined;
  if ('continues' in chosen) {
    const plan = path.resolve(run.repo.workTree, proposal.target.file);
    return carryOut(
      terminal,
      await proposeContinuation(run.repo, chosen.continues, { plan }, request),
      request,
    );
  }
  await accept(withChoices(proposal, chosen));
  const holder = lockHolder(run.lock);
  if (holder !== undefined) terminal.say([`Following run ${run.id}, which process ${holder} is running.`]);

  const interrupted = await untilInterrupted(async (stop) => {
    await new RunFollower(terminal, run, stop).follow();
    return stop.aborted;
  });
  const state = requireState(run);
  const more = terminal.interactive && !interrupted && (await askForBudget(terminal, state));
  if (more) {
    const raised = { ...more, reviewOnly: proposal.reviewOnly };
    return carryOut(terminal, await propose(run.repo, process.cwd(), run.id, raised), {});
  }
  terminal.say(['']);
  return { run, code: interrupted ? EXIT.interrupted : exitCodeOf(state) };
}
