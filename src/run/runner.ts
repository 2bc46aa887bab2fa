import { setMaxListeners } from 'node:events';
import { messageOf } from '../base/errors';
import { WorktreePool } from '../git/pool';
import type { RunContext } from './context';
import { JobWorker } from './job';
import type { JournalWriter } from './journal';
import { reviewThePartition } from './partition-review';
import { closeOpenAttempts } from './recovery';
import { pendingRequests, takeRequests } from './requests';
import { reviewJob } from './reviewing';
import type { Run } from './run';
import { RunBranch } from './run-branch';
import { nextSteps, type Step } from './scheduler';
import type { DispatchedState } from './state';
import { testResult } from './testing';
import { asWriter } from './writer';

const INBOX_POLL_MS = 50;

/**
 * Drives a run until it ends or only a person can move it on, and says whether it did:
 * false means that another process holds the run.
 */
export async function driveRun(run: Run, stop: AbortSignal): Promise<boolean> {
  do {
    const turn = await asWriter(run, (journal) => journal.state && drive(journal, journal.state, stop));
    if (!turn) return false;
    // A request written while the lock was being released has seen a live runner, and counts on it.
  } while (!stop.aborted && pendingRequests(run).length > 0);
  return true;
}

async function drive(journal: JournalWriter, state: DispatchedState, stop: AbortSignal): Promise<void> {
  const { run } = journal;
  const ending = new AbortController();
  const signal = AbortSignal.any([stop, ending.signal]);
  setMaxListeners(0, signal);
  journal.append({ type: 'runner-started' });
  try {
    const pool = new WorktreePool(run.repo);
    const context: RunContext = { run, state, pool, signal, append: (event) => journal.append(event) };
    const branch = new RunBranch(context);
    await closeOpenAttempts(context);
    await branch.sync();
    await runSteps(context, branch, ending, () => takeRequests(journal, state));
    await branch.sync();
  } catch (error) {
    journal.append({ type: 'runner-stopped', error: messageOf(error) });
    throw error;
  }
  journal.append({ type: 'runner-stopped' });
}

async function runSteps(
  context: RunContext,
  branch: RunBranch,
  ending: AbortController,
  listen: () => boolean,
) {
  const { state, signal } = context;
  const active = new Set<Promise<void>>();
  const faults: unknown[] = [];
  let wake: () => void = () => undefined;
  // Steps report their own failures, so what reaches here is the journal's: nothing more may be done.
  const abandon = (error: unknown) => {
    faults.push(error);
    ending.abort();
  };
  const start = (step: Step) => {
    const task: Promise<void> = perform(context, branch, step)
      .catch(abandon)
      .finally(() => {
        active.delete(task);
        wake();
      });
    active.add(task);
  };
  const advance = () => {
    listen();
    if (state.cancelled) ending.abort();
    if (!signal.aborted) nextSteps(state).forEach(start);
  };

  const poll = setInterval(() => pendingRequests(context.run).length > 0 && wake(), INBOX_POLL_MS);
  for (;;) {
    try {
      if (faults.length === 0) advance();
    } catch (error) {
      abandon(error);
    }
    if (active.size === 0) break;
    await new Promise<void>((resolve) => (wake = resolve));
  }
  clearInterval(poll);
  if (faults.length > 0) throw faults[0];
}

function perform(context: RunContext, branch: RunBranch, step: Step): Promise<void> {
  switch (step.kind) {
    case 'partition':
      return reviewThePartition(context);
    case 'job':
      return new JobWorker(context, step.job, branch).work();
    case 'review':
      return reviewJob(context, step.job, step.reviewer);
    case 'tests':
      return testResult(context, step.command);
  }
}
