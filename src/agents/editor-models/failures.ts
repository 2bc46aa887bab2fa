import type { Failure } from '../../base/agent-call';
import { messageOf } from '../../base/errors';
import { clip, oneLine } from '../../base/text';
import { classifyFailure } from '../failures';
import { CHOOSE_COMMAND } from './choice';

const TOO_LONG = /exceeds (the )?token limit|token count of \d+ exceeds/i;

export const NOT_ALLOWED = {
  error: 'was refused access by VS Code. Dispatch the run again, and allow it when VS Code asks.',
  failure: { class: 'auth' },
} as const;

/** Classes what the language model API threw. The codes are the API's, and the names Copilot's. */
export function failureOf(thrown: unknown): { error: string; failure: Failure } {
  const { code, name } = Object(thrown) as { code?: unknown; name?: unknown };
  if (code === 'NoPermissions') return NOT_ALLOWED;
  const said = clip(oneLine(messageOf(thrown)), 240);
  const failure = classifyFailure(said);
  const failed = (cause: Failure['class']) => ({
    error: `failed: ${said}`,
    failure: { ...failure, class: cause },
  });
  if (name === 'ChatRateLimited') return failed('rate_limited');
  // A provider that is shutting down with its window cancels its requests.
  if (name === 'Canceled') return failed('network');
  if (TOO_LONG.test(said)) return failed('context_length');
  // A quota may be gone for the rest of the month, which no run should sit out.
  const isBlocked = code === 'Blocked' && !/too many requests|rate[ -]?limit/i.test(said);
  if (name !== 'ChatQuotaExceeded' && !isBlocked) return failed(failure.class);
  return {
    error: `is out of quota: ${said} Dispatch the run again once it has some, or pick another with ${CHOOSE_COMMAND}.`,
    failure: { class: 'out_of_credits' },
  };
}
