import path from 'node:path';
import * as z from 'zod';
import type { AgentReport } from '../../base/agent-call';
import { messageOf } from '../../base/errors';
import { readInput, stampOf } from '../../base/files';
import { describeExit, type ProcessResult } from '../../base/process';
import { section } from '../../base/schemas';
import { oneLine, tail } from '../../base/text';
import type { Adapter, Listener, PreparedCall, Supervisor } from '../adapter';
import { classifyFailure } from '../failures';

const amount = z.number().nonnegative().optional();
const progressSchema = section({
  inputTokens: amount,
  outputTokens: amount,
  costUsd: amount,
  estimated: z.boolean().optional(),
  done: z.boolean().optional(),
});

/** Stdout is the agent's prose, where "401" or "daily limit" may be about the task. Only such a line is a provider's. */
const ERROR_LINE =
  /^\W*("(type|error)"|(\w+ )?\w*error\b|http\b|[45]\d\d\b|you('ve| have) (hit|reached)|(\w+ ){0,2}(usage|rate) limit (reached|exceeded|hit)|too many requests|overloaded|(your )?credit balance|invalid api key|prompt is too long)/i;

const progressFile = ({ folder }: PreparedCall) => path.join(folder, 'report.json');

function reportOf({ role }: PreparedCall, result: ProcessResult): AgentReport {
  const { stdout, stderr, exitCode, truncated } = result;
  if (exitCode !== 0) {
    const failure = classifyFailure(tail(stderr));
    const line =
      failure.class === 'other' &&
      tail(stdout)
        .split('\n')
        .slice(-3)
        .findLast((it) => ERROR_LINE.test(it));
    if (!line) return { answer: stdout, error: describeExit(result), failure };
    return { answer: stdout, error: `${describeExit(result)}: ${line}`, failure: classifyFailure(line) };
  }
  // An implementer is judged by its files, so the end of its output is answer enough.
  if (!truncated || role === 'implement') return { answer: stdout };
  return { answer: '', error: 'printed too much to be read as one answer', failure: { class: 'other' } };
}

function listen(call: PreparedCall, supervisor: Supervisor): Listener {
  const file = progressFile(call);
  let stamp = stampOf(file);
  let problem: string | undefined;
  let printed = '';
  let hasFinished = false;
  const readProgress = () => {
    const before = stamp;
    stamp = stampOf(file);
    if (stamp === before) return;
    try {
      const { done, ...usage } = progressSchema.parse(JSON.parse(readInput(file)));
      problem = undefined;
      if (Object.keys(usage).length > 0) supervisor.usage(usage);
      hasFinished = done === true;
      if (hasFinished) supervisor.finished();
    } catch (error) {
      // It may be half written, so only its last state is worth a word.
      problem = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    }
  };
  return {
    onText: (text) => (printed = (printed + text).slice(-20_000)),
    poll() {
      // Only a whole line, which cannot end in half a secret.
      const lines = printed.split('\n');
      printed = lines.pop() ?? '';
      const latest = lines.findLast((line) => line.trim());
      if (latest && !hasFinished) supervisor.activity(latest);
      readProgress();
    },
    report(result) {
      readProgress();
      if (problem) supervisor.record(`[SHARDYARD_REPORT was not understood: ${oneLine(problem)}]`);
      return reportOf(call, result);
    },
  };
}

/** Any program that reads a prompt on stdin and answers on stdout. */
export const command: Adapter = {
  canResume: false,
  canDelegate: true,
  canReviewWithShell: true,
  launch: (call) => ({
    args: [],
    // Always set, so that a value inherited from an enclosing job is not taken for this job's.
    env: {
      SHARDYARD_MODEL: call.model ?? '',
      SHARDYARD_EFFORT: call.effort ?? '',
      SHARDYARD_REPORT: progressFile(call),
    },
  }),
  listen,
};
