import type { AgentReport, Failure } from '../base/agent-call';
import { messageOf } from '../base/errors';
import { describeExit, type ProcessResult } from '../base/process';
import { redactWith } from '../base/secrets';
import { tail } from '../base/text';
import type { PreparedCall } from './adapter';
import { classifyFailure } from './failures';
import type { Stop } from './supervision';

/** The report of a call, from what its agent said, how its process ended and why it was stopped. */
export function outcomeOf(
  name: string,
  call: PreparedCall,
  { error, failure, ...said }: AgentReport,
  result: ProcessResult,
  stop?: Stop,
): AgentReport {
  const redact = redactWith(call.environment);
  const sound = { ...said, answer: redact(said.answer) };
  const reason = stop?.reason ?? error ?? (result.exitCode === 0 ? undefined : describeExit(result));
  if (reason === undefined) return withTasks(name, sound, call) ?? sound;
  const notices = tail(redact(result.stderr));
  const classed = stop?.reason ? stop.failure : (failure ?? firstClassed(reason, notices));
  const message = [`${name} ${redact(reason)}`, notices].filter(Boolean).join('\n');
  // An agent that has delegated has done its part, so it is no failure that its time or its turns then ran out.
  const isExcused = (stop && !stop.reason) || classed?.class === 'turns' || classed?.class === 'timeout';
  const delegating = isExcused ? withTasks(name, sound, call) : undefined;
  return delegating ?? { ...sound, error: message, ...(classed && { failure: classed }) };
}

/** Stderr may tell of errors that the agent got over, so its own last word comes first. */
function firstClassed(reason: string, notices: string): Failure {
  const failure = classifyFailure(reason);
  return failure.class === 'other' ? classifyFailure(notices) : failure;
}

/** Undefined when the agent delegated nothing. */
function withTasks(name: string, said: AgentReport, call: PreparedCall): AgentReport | undefined {
  const redact = redactWith(call.environment);
  try {
    const delegated = call.tasks
      ?.read()
      .map((it) => ({ ...it, title: redact(it.title), task: redact(it.task) }));
    return delegated?.length ? { ...said, delegated } : undefined;
  } catch (fault) {
    const error = `${name} could not delegate: ${redact(messageOf(fault))}`;
    return { ...said, error, failure: { class: 'other' } };
  }
}
