import * as z from 'zod';
import { jsonSpans } from '../../../base/json';
import { clip, oneLine } from '../../../base/text';
import type { Escalation } from '../../model/events';
import { isQuestion } from '../../model/remarks';
import { jobState, type RunState } from '../../model/state';
import { markedIn } from './markers';
import { questionIn } from './questions';

const MAX_REASON = 1000;
const MAX_WAITS = 3;

export const HOW_TO_ESCALATE =
  'If something that you cannot settle stops the task, end your answer with one line: "ESCALATE: ", a type, a colon and the reason. ' +
  'The types are MISSING_DEPENDENCY (name the file or symbol that another task has yet to write), ' +
  'PLAN_REVISION_REQUIRED, CONTRACT_REVISION_REQUIRED, RESOURCE_CONFLICT (another task holds a port, ' +
  'a database or the like), VERIFICATION_INFEASIBLE, SECURITY_ESCALATION and FLAKY_TEST_QUARANTINE_REQUEST. Otherwise leave that line out.';

const KNOWN =
  /^(\w+_REVISION_REQUIRED|(ENV_)?RESOURCE_CONFLICT|MISSING_DEPENDENCY|VERIFICATION_INFEASIBLE|SCOPE_VIOLATION|SECURITY_ESCALATION|FLAKY_TEST_QUARANTINE_REQUEST)$/;
const TYPED = /^([a-z]+(?:[_ -][a-z]+){0,4}?)[*`]*(?:\s*:|\s+[-–—]|$)[*` \t]*(.*)$/i;

const workResult = z.object({
  escalations: z.array(z.object({ type: z.string(), summary: z.string().optional() })),
});

const isResourceConflict = ({ type }: Escalation) => /^(ENV_)?RESOURCE_CONFLICT$/.test(type);

const named = (type: string, reason = ''): Escalation => ({
  type: clip(type.toUpperCase().replace(/[^A-Z0-9]+/g, '_'), 60),
  reason: oneLine(reason) || 'The agent gave no reason.',
});

/** What an answer raises, as a line or in a work result's JSON. Of several, one that needs a person leads. */
export function raisedIn(answer: string): Escalation | undefined {
  const all = [
    ...markedIn(answer, 'ESCALATE').flatMap(({ text, isPlain }) => {
      const [, type = 'OTHER', reason = text] = TYPED.exec(text) ?? [];
      const raised = named(type, reason);
      return !isQuestion(raised) && (isPlain || KNOWN.test(raised.type)) ? raised : [];
    }),
    ...[questionIn(answer) ?? []].flat(),
    ...jsonSpans(answer).flatMap(
      ({ value }) =>
        workResult.safeParse(value).data?.escalations.map((it) => named(it.type, it.summary)) ?? [],
    ),
  ];
  const lead =
    all.find((it) => it.type === 'SECURITY_ESCALATION') ??
    all.find((it) => !isResourceConflict(it) && !isQuestion(it)) ??
    all.find(isQuestion) ??
    all[0];
  if (isQuestion(lead)) return lead;
  return (
    lead && {
      type: lead.type,
      reason: clip([...new Set([lead, ...all].map((it) => it.reason))].join(' '), MAX_REASON),
    }
  );
}

/**
 * The jobs to wait for after a resource conflict: those that the agent names, or else all that run.
 * Undefined when the user is to be asked, which is also where a conflict that keeps coming back ends.
 */
export function holdersFor(state: RunState, id: string, escalation: Escalation): string[] | undefined {
  const { attempts } = jobState(state, id);
  const lastOther = attempts.findLastIndex(({ result }) => result && !result.holders && !result.interrupted);
  const waits = attempts.slice(lastOther + 1).filter(({ result }) => result?.holders).length;
  if (!isResourceConflict(escalation) || waits >= MAX_WAITS) return undefined;
  const running = [...state.jobs].flatMap(([other, { status }]) =>
    status === 'running' && other !== id ? other : [],
  );
  const words = new Set(escalation.reason.split(/[^\w.-]+/).map((word) => word.replace(/\.$/, '')));
  const mentioned = running.filter((other) => words.has(other));
  return waits === 0 && mentioned.length > 0 ? mentioned : running;
}
