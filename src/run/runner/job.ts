import { messageOf } from '../../base/errors';
import type { Job } from '../../plan/manifest';
import { runAttempt, type Session } from '../jobs/attempt';
import { refusalFor } from '../jobs/ask';
import { candidateOf, dropCandidate, emptyCandidate, moveOntoNeeds, type Candidate } from '../jobs/candidate';
import { notice, type RunContext } from '../jobs/context';
import { afterFailure, afterNoChange } from '../jobs/gates/failures';
import { GATES, type Verdict } from '../jobs/gates/table';
import { waitAfterGate } from '../jobs/missed-needs';
import { takeUserEdits } from '../jobs/user-edits';
import type { GateName } from '../model/events';
import { needsAgent, type JobState } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { missedAShift } from '../model/rework/rechecks';
import { hasMessage } from '../model/remarks';
import { isDrop, type DropJob } from '../model/spec';
import { jobState } from '../model/state';
import { mustLeaveQueue, unmetNeeds } from '../schedule/readiness';
import { leftOutNotes } from '../view/apply-notes';
import type { RunBranch } from './run-branch';
import { renewMerge } from '../jobs/sync/merge';
import { isSync } from '../model/syncs';

/** A step that stops the job is this worker's last, even if a decision has restarted the job since. */
type Next = 'go on' | 'stop';

/** Takes a job from wherever the journal left it until it lands, fails or needs the user. */
export class JobWorker {
  private readonly progress: JobState;
  private readonly session: Session;

  constructor(
    private readonly context: RunContext,
    private readonly job: Job,
    private readonly branch: RunBranch,
  ) {
    this.progress = jobState(context.state, job.id);
    // The job's last worker may not have released its workspace yet.
    this.session = { workspace: `${job.id}@${context.state.events}`, attempts: 0 };
  }

  async work(): Promise<void> {
    const { state, append, signal, executor } = this.context;
    const job = this.job.id;
    const { sent, ahead, status } = this.progress;
    const early = unmetNeeds(state, this.job).length > 0 || (sent && ahead === 'unmoved') || undefined;
    // A job that has been cancelled since its attempt was sent only collects that.
    if (!sent || status === 'pending') append({ type: 'job-started', job, early });
    try {
      await (early ? this.startEarly() : this.finish());
    } catch (error) {
      const { sent: left } = this.progress;
      if (signal.aborted && left)
        append({ type: 'worker-status', job, worker: left.worker, waiting: messageOf(error) });
      if (signal.aborted) return;
      // Set-up may need a file that another job has yet to write.
      if (early && this.progress.attempts.length === 0) append({ type: 'job-waits', job, after: [] });
      else append({ type: 'job-failed', job, failure: { cause: 'setup', message: messageOf(error) } });
    } finally {
      executor.release(this.session.workspace);
    }
  }

  /** Has the agent take a message now, with its worktree and conversation kept, or takes a queued attempt back. */
  passOnNews(): void {
    if (this.isTold || mustLeaveQueue(this.context.state, this.job)) this.session.interrupt?.();
  }

  private get isTold(): boolean {
    return hasMessage(this.progress);
  }

  /** One attempt. Its work then waits, and holds no place, until the scheduler finds its needs landed. */
  private async startEarly(): Promise<void> {
    const { append, signal } = this.context;
    let next = await this.attempt();
    while (next === 'go on' && this.isTold && !signal.aborted) next = await this.attempt();
    if (next === 'go on' && !signal.aborted) append({ type: 'job-waits', job: this.job.id, after: [] });
  }

  private async finish(): Promise<void> {
    const { context, job, progress } = this;
    if (progress.sent && (await this.attempt()) === 'stop') return;
    if (progress.worktree) await takeUserEdits(context, job.id);
    if (progress.ahead === 'unmoved') await moveOntoNeeds(context, job.id);
    for (let next: Next = 'go on'; next === 'go on' && !context.signal.aborted;) {
      if (isSync(job)) await renewMerge(context, job);
      next = await (needsAgent(job, progress) ? this.attempt() : this.gateAndLand());
    }
  }

  private async attempt(): Promise<Next> {
    const { append, signal } = this.context;
    const known = this.progress.remarks.length;
    const result =
      (!!this.progress.sent || this.mayCall()) && (await runAttempt(this.context, this.job, this.session));
    const wasCutShort = result && result.interrupted && !result.failure && result.deferred === undefined;
    if (result ? wasCutShort && this.isTold : hasMessage(this.progress, known)) return 'go on';
    if (!result && !signal.aborted) append({ type: 'job-deferred', job: this.job.id });
    return !result || result.failure || result.interrupted || result.escalation || result.children
      ? 'stop'
      : 'go on';
  }

  /** A fix round needs what is left of the reservation, and a backend that has not failed since. */
  private mayCall(): boolean {
    const account = jobAccount(this.job.id);
    const hold = this.context.state.ledger.holds.get(account);
    return !!hold && !this.context.state.paused && !refusalFor(this.context, account, hold.backend);
  }

  private async gateAndLand(): Promise<Next> {
    const { context, job } = this;
    if (isDrop(job) && this.progress.attempts.length === 0) return this.drop(job);
    const candidate = (await candidateOf(context, job.id)) ?? emptyCandidate(context, job.id);
    return (await this.gate(candidate)) ?? this.land(candidate);
  }

  /** Git takes the dropped changes out, with no agent. */
  private async drop(job: DropJob): Promise<Next> {
    const made = await dropCandidate(this.context, job);
    if ('problems' in made)
      return this.record('merge', { ...made, unchecked: [] }, emptyCandidate(this.context, job.id)) ?? 'stop';
    for (const { name } of GATES) made.results[name] = 'does not apply';
    const gates = GATES.filter((it) => it.onDrop);
    return (await this.gate(made, gates)) ?? this.land(made);
  }

  /** Undefined once the candidate has passed every gate. */
  private async gate(candidate: Candidate, gates = GATES): Promise<Next | undefined> {
    for (const { name, check, withoutChange } of gates) {
      const applies = candidate.files.length > 0 || withoutChange;
      const verdict = applies
        ? await this.unlessTold((it) => check(it, this.job, candidate, this.session.workspace))
        : undefined;
      if (this.isTold) return 'go on';
      candidate.results[name] = verdict ?? 'does not apply';
      const next = verdict && this.record(name, verdict, candidate);
      if (next) return next;
    }
    return undefined;
  }

  /** A message sends the work back to its agent, so no gate is waited for. */
  private async unlessTold<T>(work: (context: RunContext) => T | Promise<T>): Promise<T | undefined> {
    if (this.isTold) return undefined;
    const told = new AbortController();
    this.session.interrupt = () => told.abort();
    try {
      return await work({ ...this.context, signal: AbortSignal.any([this.context.signal, told.signal]) });
    } catch (error) {
      if (told.signal.aborted) return undefined;
      throw error;
    } finally {
      this.session.interrupt = undefined;
    }
  }

  private async land(candidate: Candidate): Promise<Next> {
    const { context, job, progress } = this;
    if (this.isTold) return 'go on';
    if (isSync(job)) {
      await this.branch.land(job, candidate);
      // If another job has landed first, the merge is made and gated again.
      return this.progress.landed ? 'stop' : 'go on';
    }
    const isStale = () => missedAShift(context.state, job, candidate.base);
    if (isStale()) return this.startOver();
    if (candidate.files.length === 0) {
      context.signal.throwIfAborted();
      context.append(afterNoChange(context.state, job));
      return 'stop';
    }
    const worktree = context.executor.placeOf?.(this.session.workspace);
    // Landings take turns, and a worker's place need not wait for that.
    if (!worktree) context.executor.release(this.session.workspace);
    const place = worktree ?? candidate.place;
    const fault = await this.branch.land(job, { ...candidate, place }, isStale);
    if (hasMessage(progress)) return 'go on';
    if (!progress.landed && isStale()) return this.startOver();
    for (const note of leftOutNotes(context.state, job.id)) notice(context, note);
    return (fault && this.record('merge', fault, candidate)) ?? 'stop';
  }

  /** A drop or a check starts anew on the tip. An agent's work is moved there, and gated again. */
  private startOver(): Next {
    if (this.progress.attempts.length === 0) return 'go on';
    this.context.append({ type: 'job-waits', job: this.job.id, after: [] });
    return 'stop';
  }

  /** Journals a verdict and what follows from it. Undefined when the candidate goes on to the next gate. */
  private record(gate: GateName, verdict: Verdict, { tree }: Candidate): Next | undefined {
    const { append, state, signal } = this.context;
    const { problems, unchecked, notes = [] } = verdict;
    // A gate that was cut short has not judged anything.
    signal.throwIfAborted();
    append({ type: 'gate-finished', job: this.job.id, gate, problems, unchecked });
    if (problems.length === 0) {
      notes.forEach(append);
      return needsAgent(this.job, this.progress) ? 'go on' : undefined;
    }
    const usual = afterFailure(state, this.job, { gate, tree }, verdict);
    const event = waitAfterGate(state, this.job, { gate, problems }, usual) ?? usual;
    append(event);
    return event.type === 'fix-requested' ? 'go on' : 'stop';
  }
}
