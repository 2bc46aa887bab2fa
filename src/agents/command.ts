import path from 'node:path';
import * as z from 'zod';
import type { AgentReport } from '../base/agent-call';
import { messageOf } from '../base/errors';
import { readInput, stampOf } from '../base/files';
import { describeExit, type ProcessResult } from '../base/process';
import { section } from '../base/schemas';
import { oneLine, tail } from '../base/text';
import type { Adapter, Listener, PreparedCall, Supervisor } from './adapter';
import { classifyFailure } from './failures';

const amount = z.number().nonnegative().optional();
const progressSchema = section({
  inputTokens: amount,
  outputTokens: amount,
  costUsd: amount,
  estimated: z.boolean().optional(),
  done: z.boolean().optional(),
});

const progressFile = ({ folder }: PreparedCall) => path.join(folder, 'report.json');

function reportOf({ role }: PreparedCall, result: ProcessResult): AgentReport {
  const { stdout, stderr, exitCode, truncated } = result;
  if (exitCode !== 0) {
    // Stdout is the agent's prose, where such words may be about the task, so stderr comes first.
    const failure = classifyFailure(tail(stderr));
    return {
      answer: stdout,
      error: describeExit(result),
      failure: failure.class === 'other' ? classifyFailure(tail(stdout)) : failure,
    };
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
  tierModels: new Map(),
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
  readable: (line) => [line],
};
