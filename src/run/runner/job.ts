import { messageOf } from '../../base/errors';
import { count, listSome } from '../../base/text';
import type { Hold } from '../../gates/content/hold';
import type { Change, GateResult } from '../../gates/gate';
import { checkLint } from '../../gates/lint';
import { checkSyntax } from '../../gates/syntax';
import type { Job, Verification } from '../../plan/manifest';
import { commandsFor } from '../../plan/verification';
import type { GateName, Violation } from '../model/events';
import { BY_HAND, needsAgent, type JobState } from '../model/job-state';
import { jobAccount } from '../model/ledger';
import { contractsOf, isReadOnly, isVerification } from '../model/spec';
import { jobState } from '../model/state';
import { leftOutNotes } from '../view/left-out';
import { refusalFor } from '../jobs/ask';
import { runAttempt } from '../attempt/attempt';
import { candidateOf } from '../jobs/candidate';
import { notice, type RunContext } from '../jobs/context';
import { checkJobContent, violationsOf } from '../jobs/gates/content';
import { checkJobContracts } from '../jobs/gates/contracts';
import { findLeftOut } from '../jobs/gates/left-out';
import type { RunBranch } from './run-branch';
import { takeUserEdits } from '../jobs/user-edits';
import { hideSecretsIn } from '../attempt/secrecy';
import { runVerification } from '../attempt/commands';
import { findViolations } from '../jobs/gates/scope';
import { Workbench } from '../attempt/workbench';

/** Takes a job from wherever the journal left it until it lands, fails or needs the user. */
export class JobWorker {
  private readonly progress: JobState;
  private readonly bench: Workbench;
  private calls = 0;

  constructor(
    private readonly context: RunContext,
    private readonly job: Job,
    private readonly branch: RunBranch,
  ) {
    this.progress = jobState(context.state, job.id);
    this.bench = new Workbench(context);
  }

  async work(): Promise<void> {
    const { append, signal } = this.context;
    const job = this.job.id;
    append({ type: 'job-started', job });
    try {
      if (this.progress.worktree) await takeUserEdits(this.context, job);
      // A step that ends the job is this worker's last, even if a decision has restarted the job since.
      while (
        !signal.aborted &&
        (await (needsAgent(this.job, this.progress) ? this.attempt() : this.judge()))
      );
    } catch (error) {
      if (!signal.aborted)
        append({ type: 'job-failed', job, failure: { cause: 'setup', message: messageOf(error) } });
    } finally {
      this.bench.release();
    }
  }

  /** This and `judge` say whether there is more to do. */
  private async attempt(): Promise<boolean> {
    const { append } = this.context;
    const job = this.job.id;
    if (!this.mayCall()) {
      append({ type: 'job-deferred', job });
      return false;
    }
    const result = await runAttempt(this.context, this.job, this.bench, this.calls++ === 0);
    if (result) await hideSecretsIn(result);
    if (result) append({ type: 'attempt-finished', job, ...result });
    return !!result && !result.failure && !result.interrupted && !result.escalation && !result.children;
  }

  /** A fix round needs what is left of the reservation, and a backend that has not failed since. */
  private mayCall(): boolean {
    const account = jobAccount(this.job.id);
    const hold = this.context.state.ledger.holds.get(account);
    return !!hold && !this.context.state.paused && !refusalFor(this.context, account, hold.backend);
  }

  private async judge(): Promise<boolean> {
    const { append, state, signal } = this.context;
    const job = this.job.id;
    const change = await candidateOf(this.context, this.progress);
    const violations = await findViolations(state, this.job, change);
    const problems = violations.map(({ path, reason }) => ({ path, message: reason }));
    if ((change ?? violations.length > 0) && !this.passes('scope', { problems, unchecked: [] })) {
      if (this.mayUndo(violations)) {
        const strays = problems.filter((_, at) => violations[at]?.change !== 'requested');
        append({ type: 'fix-requested', job, gate: 'scope', problems: strays });
        return true;
      }
      append({ type: 'job-blocked', job, tree: change?.tree ?? state.tip, violations });
      return false;
    }
    if (!change) return this.finishUnchanged();

    if (await this.asksForFiles(change)) return true;

    const { holds, findings, ...content } = await checkJobContent(this.context, this.job, change);
    if (!this.passes('content', content)) return this.holdBack('content', content, change, holds);
    if (findings.length + this.progress.noted.length > 0) append({ type: 'content-noted', job, findings });

    const syntax = await checkSyntax(change, signal);
    if (!this.passes('syntax', syntax)) return this.sendBack('syntax', syntax);

    const { worktree } = await this.bench.show(change.base, change.tree);
    if (state.spec.linters.length > 0) this.bench.holds(undefined);
    const lint = await checkLint(change, worktree, state.spec.linters, signal);
    if (!this.passes('lint', lint)) return this.sendBack('lint', lint);

    const contracts = await checkJobContracts(this.context, this.job, change, contractsOf(state.spec));
    if (!this.passes('contracts', contracts)) return this.sendBack('contracts', contracts);

    const commands = commandsFor(
      state.manifest,
      this.job,
      change.files.map((file) => file.path),
    );
    const verified = await this.verify(commands, change);
    if (verified && !this.passes('verify', verified)) return this.sendBack('verify', verified);

    const merge = await this.branch.land(this.job, { ...change, place: worktree });
    for (const note of leftOutNotes(state, job)) notice(this.context, note);
    if (!merge) return false;
    const { holds: clashes, ...merged } = merge;
    if (this.passes('merge', merged)) return false;
    return clashes ? this.holdBack('merge', merged, change, clashes) : this.sendBack('merge', merged);
  }

  /** What the agent leaves as it was may be meant, so the user decides and the job does not fail. */
  private holdBack(gate: GateName, result: GateResult, change: Change, holds: Hold[]): boolean {
    const { feedback } = this.progress;
    const isTold = ({ path, rule }: Hold) =>
      feedback?.problems?.some((it) => it.path === path && it.rule === rule);
    const wasAsked = gate === 'content' && feedback?.gate === gate && holds.every(isTold);
    if (!wasAsked && this.mayFix()) return this.sendBack(gate, result);
    const violations = violationsOf(change, holds);
    this.context.append({ type: 'job-blocked', job: this.job.id, tree: change.tree, violations });
    return false;
  }

  /** A plan can be wrong about a file, so the agent is asked only once. */
  private async asksForFiles(change: Change): Promise<boolean> {
    const { askedForFiles, attempts, leftOut } = this.progress;
    const paths = await findLeftOut(this.job, this.progress, change);
    if (paths.length + leftOut.length === 0) return false;
    const asks = paths.length > 0 && !askedForFiles && attempts.at(-1)?.backend !== BY_HAND;
    this.context.append({ type: 'files-left-out', job: this.job.id, paths, asks });
    return asks;
  }

  /** With nobody to ask, the agent gets one try. A file that it only asks for is no stray. */
  private mayUndo(violations: Violation[]): boolean {
    const hasTry =
      !!this.context.state.spec.options.unattended &&
      !this.progress.askedToUndo &&
      this.progress.attempts.at(-1)?.backend !== BY_HAND;
    return hasTry && !isReadOnly(this.job) && violations.some((it) => it.change !== 'requested');
  }

  private async verify(
    commands: Verification[],
    { base, tree, files }: Omit<Change, 'place'>,
  ): Promise<GateResult | undefined> {
    if (commands.length === 0) return undefined;
    const lease = await this.bench.show(base, tree);
    this.bench.holds(undefined);
    const ignored = this.progress.attempts.flatMap((it) => it.result?.ignored ?? []);
    return runVerification(this.context, this.job, commands, lease, {
      base,
      changed: files.map((it) => it.path),
      ignored,
    });
  }

  private passes(gate: GateName, result: GateResult): boolean {
    // A gate that was cut short has not judged anything.
    this.context.signal.throwIfAborted();
    this.bench.requirePresent();
    this.context.append({ type: 'gate-finished', job: this.job.id, gate, ...result });
    return result.problems.length === 0;
  }

  private mayFix(): boolean {
    const { fixRounds, attempts } = this.progress;
    const mayTry = attempts.length === 0 || fixRounds < (this.job.retries ?? this.context.state.spec.retries);
    // The user's own work goes back to the user.
    return mayTry && !isReadOnly(this.job) && attempts.at(-1)?.backend !== BY_HAND;
  }

  private sendBack(gate: GateName, { problems }: GateResult): boolean {
    const { append } = this.context;
    const job = this.job.id;
    const { fixRounds } = this.progress;
    if (this.mayFix()) {
      append({ type: 'fix-requested', job, gate, problems });
      return true;
    }
    const message = `It failed the ${gate} gate${fixRounds > 0 ? ` after ${count(fixRounds, 'fix round')}` : ''}.`;
    append({ type: 'job-failed', job, failure: { cause: 'gate', message, problems } });
    return false;
  }

  private async finishUnchanged(): Promise<boolean> {
    const { append, signal, state } = this.context;
    const job = this.job.id;
    signal.throwIfAborted();
    if (isReadOnly(this.job) || isVerification(this.job)) {
      const verified = await this.verify(this.job.verify ?? [], {
        base: state.tip,
        tree: state.tip,
        files: [],
      });
      if (verified && !this.passes('verify', verified)) return this.sendBack('verify', verified);
      append({ type: 'job-verified', job });
      return false;
    }
    const ignored = this.progress.attempts.at(-1)?.result?.ignored ?? [];
    const message =
      (this.progress.dropped.length > 0
        ? 'Nothing is left once its stray changes are dropped.'
        : 'The agent changed nothing.') +
      (ignored.length > 0 ? ` It wrote only ignored files: ${listSome(ignored)}.` : '');
    append({ type: 'job-failed', job, failure: { cause: 'empty', message } });
    return false;
  }
}
