import type { Usage } from '../../base/agent-call';
import { amountOf, formatAmount, type Amount } from '../../base/amounts';

// Guesses that are meant to be high: a cap should stop a run too soon rather than too late.
const TOKENS_A_MINUTE = 200_000;
const USD_A_MILLION_TOKENS = 5;

/** What a call is taken to have used, in the units that it did not report. */
export function assumedCost(ms: number, usage?: Usage): Amount {
  const tokens = amountOf(usage).tokens ?? TOKENS_A_MINUTE * Math.max(1, Math.ceil(ms / 60_000));
  return { tokens, usd: (tokens * USD_A_MILLION_TOKENS) / 1e6 };
}

/** For the user of a backend that does not report in a cap's unit. Undefined when nothing is assumed. */
export function describeAssumption(backend: string, cap: Amount, usage?: Usage): string | undefined {
  const { usd, tokens } = amountOf(usage);
  if (cap.usd !== undefined && usd === undefined && tokens !== undefined)
    return `${backend} reports no cost, so the budget counts ${formatAmount({ usd: USD_A_MILLION_TOKENS })} for a million tokens. A budget such as "2m tokens" needs no such guess.`;
  const minute = assumedCost(0);
  const rate =
    cap.usd !== undefined && usd === undefined
      ? { usd: minute.usd }
      : cap.tokens !== undefined && tokens === undefined && { tokens: minute.tokens };
  return rate
    ? `${backend} did not report what a call used, so the budget assumes ${formatAmount(rate)} a minute for such calls. That is a guess, not a bill.`
    : undefined;
}
