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
  said: AgentReport,
  result: ProcessResult,
  stop?: Stop,
): AgentReport {
  const judged = judge(name, said, result, stop, redactWith(call.environment));
  return call.tasks ? withTasks(name, judged, call, stop) : judged;
}

function judge(
  name: string,
  { error, failure, ...said }: AgentReport,
  result: ProcessResult,
  stop: Stop | undefined,
  redact: (text: string) => string,
): AgentReport {
  const report = { ...said, answer: redact(said.answer) };
  const reason = stop?.reason ?? error ?? (result.exitCode === 0 ? undefined : describeExit(result));
  if (reason === undefined) return report;
  const notices = tail(redact(result.stderr));
  const classed = stop?.reason ? stop.failure : (failure ?? firstClassed(reason, notices));
  const message = [`${name} ${redact(reason)}`, notices].filter(Boolean).join('\n');
  return { ...report, error: message, ...(classed && { failure: classed }) };
}

/** Stderr may tell of errors that the agent got over, so its own last word comes first. */
function firstClassed(reason: string, notices: string): Failure {
  const failure = classifyFailure(reason);
  return failure.class === 'other' ? classifyFailure(notices) : failure;
}

/** An agent that has delegated has done its part, so it is no failure that its time or its turns then ran out. */
function withTasks(name: string, report: AgentReport, call: PreparedCall, stop?: Stop): AgentReport {
  const redact = redactWith(call.environment);
  const { error, failure, ...said } = report;
  const isSound =
    !error || (stop && !stop.reason) || failure?.class === 'turns' || failure?.class === 'timeout';
  if (!isSound) return report;
  try {
    const delegated = (call.tasks?.read() ?? []).map((it) => ({
      ...it,
      title: redact(it.title),
      task: redact(it.task),
    }));
    return delegated.length > 0 ? { ...said, delegated } : report;
  } catch (fault) {
    return {
      ...said,
      error: `${name} could not delegate: ${redact(messageOf(fault))}`,
      failure: { class: 'other' },
    };
  }
}
