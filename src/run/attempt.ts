import { canResume } from '../agents/call';
import { tail } from '../base/text';
import type { Job } from '../plan/manifest';
import { verifyTask } from '../review/reviewer';
import { AgentLine } from './ask';
import { candidateOf } from './candidate';
import type { RunContext } from './context';
import type { AttemptResult } from './events';
import { fixPrompt, implementPrompt, taskToJudge, withoutCheckout } from './prompts';
import { attemptCall } from './run';
import { agentFor, isReadOnly } from './spec';
import { jobState } from './state';
import type { Workbench } from './workbench';

type Outcome = Pick<AttemptResult, 'summary' | 'failure'>;

/** One agent call: from a base commit and a job to a snapshot and a report. Undefined if stopped before it. */
export async function runAttempt(
  context: RunContext,
  job: Job,
  bench: Workbench,
): Promise<AttemptResult | undefined> {
  const { run, state, signal } = context;
  const progress = jobState(state, job.id);
  const { feedback } = progress;
  const earlier = await candidateOf(context, progress);
  const base = earlier?.base ?? state.tip;
  const lease = await bench.show(base, earlier?.tree ?? base);
  if (signal.aborted) return undefined;

  const attempt = progress.attempts.length + 1;
  const { backend, model, effort } = agentFor(state.spec, job);
  const call = attemptCall(attempt);
  const line = new AgentLine(
    context,
    { job: job.id, attempt, call, backend, model, effort, limits: job },
    lease.worktree,
  );

  const implement = async (): Promise<Outcome> => {
    const session = feedback && canResume(backend) ? bench.session : undefined;
    const text =
      feedback && session ? fixPrompt(job, feedback) : implementPrompt(state.spec, job, feedback, !!earlier);
    const prompt = withoutCheckout(text, run.repo.workTree);
    const { answer, error, session: next } = await line.ask({ role: 'implement', prompt }, session);
    bench.session = next;
    return {
      summary: tail(answer),
      failure: error === undefined ? undefined : { cause: 'agent', message: error },
    };
  };

  const verify = async (): Promise<Outcome> => {
    const task = taskToJudge(state.spec, job, run.repo.workTree, feedback?.note);
    const { findings, error } = await verifyTask({ place: run.repo, commit: base, ...task }, line.ask);
    if (error !== undefined) return { failure: { cause: 'agent', message: error } };
    const problems = findings
      .filter((finding) => finding.disposition !== 'accept')
      .map((finding) => ({
        message: finding.description,
        path: finding.file_path,
        line: finding.line_range?.start,
      }));
    return problems.length > 0
      ? { failure: { cause: 'verdict', message: 'Its check did not pass.', problems } }
      : {};
  };

  context.append({ type: 'attempt-started', job: job.id, attempt, base, backend: backend.name, model });
  const ref = run.attemptRef(job.id, attempt);
  const { value, commit, files, ignored } = await lease.saving(ref, base, async () => {
    const outcome = await (isReadOnly(job) ? verify() : implement());
    // An agent that finished just as the run was stopped is not asked again.
    return outcome.failure && context.signal.aborted ? { interrupted: true } : outcome;
  });
  bench.holds(commit);
  return { ...value, commit: files.length > 0 ? commit : undefined, ignored, usage: line.usage };
}
