import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SetupError } from '../base/errors';
import { lockHolder } from '../base/lock';
import { proposeContinuation } from '../run/dispatch/continuation';
import { accept, propose, withChoices } from '../run/dispatch/dispatch';
import type { DispatchRequest, Proposal } from '../run/dispatch/proposal';
import { JournalReader } from '../run/journal/reader';
import { jobState } from '../run/journal/state';
import { pendingRequests, refuseInsideJob, requireState, submit } from '../run/requests';
import type { Run } from '../run/run';
import { driveRun } from '../run/runner/runner';
import { blockedJobs } from '../run/schedule/readiness';
import { hasWork } from '../run/schedule/scheduler';
import { EXIT, exitCodeOf } from './exit-codes';
import { ProgressLog } from './progress';
import { askDecision, askForBudget, confirm, showOverview } from './questions';
import { untilInterrupted } from './signals';
import { printStatus } from './status';
import { toned, type Terminal } from './terminal';

const POLL_MS = 50;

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
    await new Attendant(terminal, run, stop).attend();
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

/** Stays with a run until it ends: runs it unless another process does, prints its progress and asks for decisions. */
class Attendant {
  private readonly reader: JournalReader;
  private readonly log = new ProgressLog();
  private readonly postponed = new Set<string>();
  private driving?: Promise<void>;
  private asking?: { job: string; withdraw: AbortController; done: Promise<void> };
  private fault?: { error: unknown };

  constructor(
    private readonly terminal: Terminal,
    private readonly run: Run,
    private readonly stop: AbortSignal,
  ) {
    this.reader = new JournalReader(run);
    this.reader.catchUp();
  }

  async attend(): Promise<void> {
    // Even with nothing to start, a first turn puts the branch and the record right.
    this.drive();
    for (;;) {
      const tasks = [this.driving, this.asking?.done].filter((task) => task !== undefined);
      await Promise.race([...tasks, sleep(POLL_MS)]);
      // Looked at before the journal is, so that a runner's last events are never missed.
      const live = this.driving !== undefined || lockHolder(this.run.lock) !== undefined;
      this.reader.catchUp((entry, state) => this.terminal.progress(this.log.linesFor(entry, state)));
      const { state } = this.reader;
      const leaving = this.stop.aborted || this.fault !== undefined;
      if (leaving || (this.asking && state?.jobs.get(this.asking.job)?.status !== 'blocked'))
        this.asking?.withdraw.abort();
      if (state && !leaving) {
        const undecided = blockedJobs(state).find((job) => !this.postponed.has(job.id));
        if (undecided && this.terminal.interactive && !this.asking) this.ask(undecided.id);
        if (!live && (hasWork(state) || pendingRequests(this.run).length > 0)) this.drive();
      }
      if (!this.driving && !this.asking && (leaving || !live)) break;
    }
    // What stopped the runner is in the journal, and so in the status that follows.
    if (this.fault && this.reader.state?.error === undefined) throw this.fault.error;
  }

  private drive(): void {
    this.driving = driveRun(this.run, this.stop)
      .catch((error: unknown) => (this.fault = { error }))
      .then(() => (this.driving = undefined));
  }

  private ask(job: string): void {
    const { terminal, run, reader } = this;
    const withdraw = new AbortController();
    const decide = async () => {
      const progress = reader.state && jobState(reader.state, job);
      const decision = progress && (await askDecision(terminal, run, job, progress, withdraw.signal));
      if (decision) await submit(run, decision);
      else if (!withdraw.signal.aborted) this.postponed.add(job);
    };
    const done = terminal
      .holdingProgress(decide)
      .catch((error: unknown) => {
        if (!(error instanceof SetupError)) this.fault = { error };
        this.postponed.add(job);
        terminal.say([toned('red', messageOf(error))]);
      })
      .then(() => (this.asking = undefined));
    this.asking = { job, withdraw, done };
  }
}
