import { mkdirSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { AgentReport } from '../base/agent-call';
import { messageOf } from '../base/errors';
import { inheritedEnvironment, runProcess } from '../base/process';
import { pathWithInterpreter } from '../base/programs';
import { paragraphs, printable } from '../base/text';
import type { AgentCall, Listener, PreparedCall } from './adapter';
import { adapterFor } from './adapters';
import { SessionUsage } from './adapters/session-usage';
import type { Backend } from './backends';
import { priced, type MeteredUsage } from './cost/pricing';
import { TaskFile } from './delegation/task-file';
import { guardCommand } from './guard/command';
import { splitLines } from './lines';
import { outcomeOf } from './outcome';
import { sandboxed } from './sandbox';
import { staggered } from './stagger';
import { Supervision } from './supervision';
import { Transcript } from './transcript';

export type { AgentCall };

const INTERRUPT_GRACE_MS = 1000;
const POLL_MS = 100;
const KEEP_CHARS = { wholeAnswer: 8 * 1024 * 1024, end: 1024 * 1024 };

export const canResume = (backend: Backend): boolean => adapterFor(backend.kind).canResume;

/** Whether a conversation that was held in one folder can go on in another. */
export const canMove = ({ kind }: Backend): boolean => kind !== 'acp' && !adapterFor(kind).resumesInPlace;

const moveNote = (from: string, to: string) =>
  `Your working folder is now ${to}, and your work is there. Do not use ${from} again: it belongs to another job.`;

export const canDelegate = (backend: Backend): boolean => adapterFor(backend.kind).canDelegate ?? false;

export const canReviewWithShell = ({ kind }: Backend): boolean =>
  adapterFor(kind).canReviewWithShell ?? false;

/** A crash, a limit or an abort is a report with `error`. Throws a SetupError when the program cannot start. */
export async function callAgent(backend: Backend, call: AgentCall): Promise<AgentReport> {
  const adapter = adapterFor(backend.kind);
  const conversation = new SessionUsage(adapter, call.session);
  mkdirSync(path.dirname(call.transcript), { recursive: true });
  // Beside the transcript, what a killed runner leaves is cleaned with its run.
  const folder = mkdtempSync(`${call.transcript}.`);
  const offer = call.role === 'implement' && adapter.canDelegate ? call.delegation : undefined;
  try {
    const prepared: PreparedCall = {
      ...call,
      prompt: call.movedFrom ? paragraphs(moveNote(call.movedFrom, call.cwd), call.prompt) : call.prompt,
      network: backend.network,
      folder,
      session: conversation.id,
      environment: { ...inheritedEnvironment(), ...call.env },
      tasks: offer && TaskFile.create(folder, offer),
    };
    prepared.rules = call.project && (await adapter.projectRules?.(call.project, prepared));
    const { forbidden } = prepared.rules ?? {};
    prepared.guard = call.scope && guardCommand({ root: call.cwd, ...call.scope, forbidden }, folder);
    const report = await staggered(backend, call.signal, () => supervise(backend, prepared, conversation));
    return report.session ? { ...report, session: conversation.nameFor(report.session) } : report;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function commandFor(backend: Backend, call: PreparedCall) {
  const adapter = adapterFor(backend.kind);
  const { args, env: own, input = call.prompt } = adapter.launch(call);
  const command = [...backend.command, ...args];
  const env = {
    ...call.env,
    // Windows spells it Path, and only `process.env` itself ignores the difference.
    ...pathWithInterpreter(command[0] ?? '', call.env.PATH ?? process.env.PATH),
    ...own,
    SHARDYARD_JOB: call.job,
    SHARDYARD_ATTEMPT: String(call.attempt),
    SHARDYARD_ROLE: call.role,
    SHARDYARD_DELEGATE: call.tasks?.file ?? '',
  };
  const state = [...(adapter.stateFolders?.(call) ?? []), ...(backend.state ?? [])];
  if (call.sandbox) {
    const writable = call.ownFolder ? [...state, call.ownFolder] : state;
    return { command: await sandboxed(command, call, writable), env, input };
  }
  const protection = call.protection && {
    ...call.protection,
    writable: [...call.protection.writable, ...state, call.folder],
    nests: adapter.hasOwnSandbox,
  };
  return { command, env, input, protection };
}

async function supervise(backend: Backend, call: PreparedCall, conversation: SessionUsage) {
  const { command, env, input, protection } = await commandFor(backend, call);
  if (call.signal?.aborted) return { answer: '', error: `${backend.name} was cancelled` };

  const transcript = new Transcript(call.transcript, call.environment, (error) =>
    supervision.giveUp(`was stopped, because its transcript cannot be written: ${messageOf(error)}`),
  );
  const kill = new AbortController();
  const supervision = new Supervision(call, () => {
    listener.interrupt?.();
    setTimeout(() => kill.abort(), listener.interrupt ? INTERRUPT_GRACE_MS : 0).unref();
  });
  const { activity, turn, unlimitedTurn, finished, giveUp, refused } = supervision;
  let unannounced: string | undefined;
  const record = transcript.writer();
  const usage = (used: MeteredUsage) => supervision.usage(priced(conversation.ofThisCall(used), call.model));
  const listener = adapterFor(backend.kind).listen(call, {
    ...{ activity, turn, unlimitedTurn, finished, giveUp, refused },
    session: (id) => (unannounced = id),
    running(id, isRunning) {
      supervision.running(id, isRunning);
      if (unannounced) call.onSession?.(conversation.nameFor(unannounced));
      unannounced = undefined;
    },
    usage,
    record: (line) => record(`${line}\n`),
  });
  const { stdout, stderr } = follow(listener, transcript, supervision);
  supervision.watchDelegation(listener);
  const poll = setInterval(() => {
    listener.poll?.();
    supervision.poll();
  }, POLL_MS);
  try {
    const exit = await runProcess(command, {
      cwd: call.cwd,
      env,
      input: listener.converse ?? input,
      signal: kill.signal,
      wholeTree: true,
      protection,
      keep: listener.onLine || call.role === 'implement' ? KEEP_CHARS.end : KEEP_CHARS.wholeAnswer,
      onStdout: stdout.write,
      onStderr: stderr.write,
    }).finally(() => supervision.close());
    stdout.end();
    stderr.end();
    const { stop } = supervision;
    const result = stop && !stop.reason ? { ...exit, exitCode: 0 } : exit;
    const said = listener.report(result);
    if (said.usage) usage(said.usage);
    const report = { ...said, ...(supervision.used && { usage: supervision.used }) };
    if (supervision.refusals.size > 0) report.refused = [...supervision.refusals];
    return outcomeOf(backend.name, call, report, result, stop);
  } finally {
    clearInterval(poll);
    transcript.close();
  }
}

/** Sends output to the transcript and the listener. Events are recorded whole, so stderr cannot split one. */
function follow(listener: Listener, transcript: Transcript, supervision: Supervision) {
  const stream = (onLine?: (line: string) => void, keeps: Listener['keeps'] = () => true) => {
    const record = transcript.writer();
    const lines = splitLines((batch) => {
      const kept = batch.filter(keeps);
      if (kept.length > 0) record(`${kept.join('\n')}\n`);
      for (const line of batch) onLine?.(line);
    });
    const write = (text: string) => {
      supervision.heard();
      try {
        if (listener.onLine) lines.write(text);
        else record(text);
        listener.onText?.(text);
      } catch (error) {
        // Thrown from a stream's event, it would end the runner and every other job.
        supervision.giveUp(`printed what could not be read: ${messageOf(error)}`, { class: 'other' });
      }
    };
    return { write, end: lines.end };
  };
  return { stdout: stream(listener.onLine, listener.keeps), stderr: stream(listener.onNotice) };
}

/** Safe to print on a terminal. */
export function readableTranscript(kind: Backend['kind'], raw: string): string {
  const { readable } = adapterFor(kind);
  return printable(readable ? raw.split('\n').flatMap(readable).join('\n') : raw);
}
