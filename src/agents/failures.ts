import type { Failure, FailureClass } from '../base/agent-call';
import { waitIn } from './reset-time';

/** These say more than a status does: providers send any of them with 400 or 429. */
const BEFORE_STATUS: [FailureClass, RegExp][] = [
  ['rate_limited', /temporarily limiting requests|not your usage limit/i],
  ['overloaded', /\b(at|over) capacity|no capacity available/i],
  [
    'auth',
    /refresh token (was|has|is) |(login|oauth (session|token)) (has )?(expired|revoked)|could not be refreshed|IneligibleTierError|run \/login/i,
  ],
  [
    'out_of_credits',
    /credit balance|(out of|insufficient|no more|not enough) (usage )?(credit|fund|balance)|quota exceeded\. check your plan|insufficient quota|payment required|billing (error|hard limit)/i,
  ],
  [
    'usage_limit',
    /usage limit|(hit|reached) your [\w -]{0,20}(?<!rate[ -])limit|(hour|daily|weekly|monthly|session) (limit|quota)|quota will reset|exhausted your capacity/i,
  ],
  [
    'context_length',
    /context (length|window|overflow)|(prompt|input) is too long|exceeds the maximum number of tokens/i,
  ],
];

const BY_WORDS: [FailureClass, RegExp][] = [
  ['rate_limited', /rate[ -]?limit|too many requests|resource (has been )?exhausted|quota exceeded/i],
  ['out_of_credits', /exceeded your current quota/i],
  [
    'auth',
    /unauthori[sz]ed|unauthenticated|authentication ?(error|failed|required)|(invalid|incorrect|missing) (x-)?api[ -]?key|api key (is )?(not valid|invalid|missing)|not (logged|signed) in|token has expired/i,
  ],
  ['overloaded', /overloaded|high demand|service unavailable|internal server error|bad gateway/i],
  [
    'network',
    /\bE(CONNRESET|CONNREFUSED|NOTFOUND|TIMEDOUT|AI AGAIN|NETUNREACH|HOSTUNREACH)\b|connection ?(error|refused|reset)|network (error|is unreachable)|fetch failed|socket hang up|stream disconnected|(unable to|cannot) connect|could not resolve host|request timed out|error sending request|connection (closed|was lost)|socket connection was closed/i,
  ],
  ['timeout', /timed out|deadline exceeded/i],
];

// A bare number could be a line of a stack trace, so it needs a word before it or the start of a line.
const STATUS =
  /(?:^|\b(?:HTTP(?:\/[\d.]+)?|status(?: ?code)?|error|code)["':= ]{1,4})([45]\d\d)(?=$|[\s,.:)}"])/gim;

function classOfStatus(status: number): FailureClass | undefined {
  if (status === 401 || status === 403) return 'auth';
  if (status === 402) return 'out_of_credits';
  if (status === 408) return 'timeout';
  if (status === 413) return 'context_length';
  if (status === 429) return 'rate_limited';
  return status >= 500 && status < 600 ? 'overloaded' : undefined;
}

/** Classes a failure by what the agent said and, where it is known, the provider's HTTP status. */
export function classifyFailure(message: string, status?: number | null, now = Date.now()): Failure {
  const words = message.replaceAll('_', ' ');
  const among = (rules: typeof BY_WORDS) => rules.find(([, pattern]) => pattern.test(words))?.[0];
  const written = [...words.matchAll(STATUS)].at(-1)?.[1];
  const found =
    among(BEFORE_STATUS) ?? classOfStatus(status ?? Number(written)) ?? among(BY_WORDS) ?? 'other';
  const passes = found === 'rate_limited' || found === 'usage_limit' || found === 'overloaded';
  const retryAfterMs = passes ? waitIn(message, now) : undefined;
  return retryAfterMs === undefined ? { class: found } : { class: found, retryAfterMs };
}
