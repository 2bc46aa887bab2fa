import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import path from 'node:path';
import type { AgentReport } from '../base/agent-call';
import { messageOf } from '../base/errors';
import { describeExit, runProcess, type ProcessResult } from '../base/process';
import { printable, tail } from '../base/text';
import type { AgentCall } from './adapter';
import { adapterFor } from './adapters';
import type { Backend } from './backends';
import { splitLines } from './lines';

export type { AgentCall };

export const canResume = (backend: Backend): boolean => adapterFor(backend.kind).canResume;

/** A crash, a timeout or an abort is a report with `error`. Throws a SetupError when the program cannot start. */
export async function callAgent(backend: Backend, call: AgentCall): Promise<AgentReport> {
  const adapter = adapterFor(backend.kind);
  // The first reason to stop is the one reported, in words that follow the backend's name.
  const stop = new AbortController();
  const giveUp = (reason: string) => stop.abort(reason);
  const cancel = () => giveUp('was cancelled');
  if (call.signal?.aborted) return { answer: '', error: `${backend.name} was cancelled` };

  mkdirSync(path.dirname(call.transcript), { recursive: true });
  const transcript = openSync(call.transcript, 'a');
  const record = (text: string) => {
    try {
      appendFileSync(transcript, text);
    } catch (error) {
      giveUp(`was stopped, because its transcript cannot be written: ${messageOf(error)}`);
    }
  };
  const prepared = {
    ...call,
    folder: path.dirname(call.transcript),
    environment: { ...process.env, ...call.env },
  };
  const launch = adapter.launch(prepared);
  const ignore = () => undefined;
  const { onLine, report } = adapter.listen(prepared, {
    giveUp,
    activity: ignore,
    usage: ignore,
    turn: ignore,
    finished: ignore,
  });
  // Events are recorded whole, so that stderr cannot land in the middle of one.
  const events =
    onLine &&
    splitLines((line) => {
      record(`${line}\n`);
      onLine(line);
    });
  const notices = onLine && splitLines((line) => record(`${line}\n`));

  call.signal?.addEventListener('abort', cancel);
  try {
    const result = await runProcess([...backend.command, ...launch.args], {
      cwd: call.cwd,
      env: {
        ...call.env,
        ...launch.env,
        SHARDYARD_JOB: call.job,
        SHARDYARD_ATTEMPT: String(call.attempt),
        SHARDYARD_ROLE: call.role,
      },
      input: launch.input ?? call.prompt,
      signal: stop.signal,
      timeoutMs: call.timeoutMs,
      onStdout: events?.write ?? record,
      onStderr: notices?.write ?? record,
    });
    events?.end();
    notices?.end();
    const said = report(result);
    const failure = stop.signal.aborted ? String(stop.signal.reason) : failureOf(result, said);
    if (failure === undefined) return said;
    const error = [`${backend.name} ${failure}`, tail(result.stderr)].filter(Boolean).join('\n');
    return { ...said, error };
  } finally {
    call.signal?.removeEventListener('abort', cancel);
    closeSync(transcript);
  }
}

function failureOf(result: ProcessResult, said: AgentReport): string | undefined {
  if (result.timedOut) return describeExit(result);
  return said.error ?? (result.exitCode === 0 ? undefined : describeExit(result));
}

/** Safe to print on a terminal. */
export function readableTranscript(kind: Backend['kind'], raw: string): string {
  return printable(raw.split('\n').flatMap(adapterFor(kind).readable).join('\n'));
}
