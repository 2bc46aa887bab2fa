import path from 'node:path';
import { lockHolder } from '../../base/lock';
import { oneLine } from '../../base/text';
import {
  accept,
  meaningOf,
  overviewOf,
  propose,
  proposeContinuation,
  withChoices,
  type DispatchRequest,
  type Proposal,
} from '../../run/engine';
import { refuseInsideJob, requireState, type Run } from '../../run';
import { RunFollower } from './run-follower';
import { EXIT, exitCodeOf } from '../exit-codes';
import { askForBudget, confirm, showOverview } from './questions';
import { printStatus } from '../output/status';
import { untilInterrupted, type Terminal } from '../terminal';

type Request = DispatchRequest & { yes?: boolean; dryRun?: boolean };

export async function dispatch(terminal: Terminal, proposal: Proposal, request: Request): Promise<number> {
  if (request.dryRun) {
    showOverview(terminal, proposal);
    const { jobs, figures, changes, commands, warnings } = overviewOf(proposal);
    const report = { run_id: null, dry_run: true, jobs, ...figures, changes, commands, warnings };
    terminal.result(report, ['This was a dry run: no agent was called, and nothing was written.']);
    return EXIT.done;
  }
  const outcome = await carryOut(terminal, proposal, request);
  if (!outcome) {
    terminal.result({ run_id: null }, ['Nothing was dispatched.']);
    return EXIT.failed;
  }
  await printStatus(terminal, outcome.run);
  return outcome.code;
}

/** Undefined when the user interrupts it. */
async function withSplitReviewed(terminal: Terminal, proposal: Proposal): Promise<Proposal | undefined> {
  const pending = proposal.split?.pending;
  if (!pending) return proposal;
  terminal.say([oneLine(`${pending.reviewer} is checking how the plan is split into jobs.`)]);
  return untilInterrupted((stop) => pending.run(stop));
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
  const asks = proposal.needsConfirming && terminal.interactive && !request.yes;
  if (proposal.split?.pending && (!asks || proposal.split.pending.isConfirmed())) {
    const reviewed = await withSplitReviewed(terminal, proposal);
    return reviewed && carryOut(terminal, reviewed, request);
  }
  if (proposal.needsConfirming) showOverview(terminal, proposal);
  const chosen = asks ? await confirm(terminal, proposal) : {};
  if (!chosen) return undefined;
  if ('singleAgent' in chosen)
    return proposal.again && carryOut(terminal, await proposal.again(chosen), request);
  if ('continues' in chosen) {
    const plan = path.resolve(run.repo.workTree, proposal.target.file);
    const continued = await proposeContinuation(run.repo, chosen.continues, { plan }, request);
    return carryOut(terminal, continued, request);
  }
  const reviewed = await withSplitReviewed(terminal, proposal);
  if (!reviewed) return undefined;
  if (reviewed.target.run.id !== run.id || meaningOf(reviewed.spec) !== meaningOf(proposal.spec))
    return carryOut(terminal, withChoices(reviewed, chosen), request);
  await accept(withChoices(reviewed, chosen));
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
