import type { Usage } from './agent-call';

export const UNITS = ['usd', 'tokens'] as const;
export type Unit = (typeof UNITS)[number];

/** Money, tokens or both. A cap has one unit; what is spent against it may have both. */
export type Amount = Partial<Record<Unit, number>>;

export const AMOUNT_ADVICE = 'Write dollars, such as 20 or $2.50, or tokens, such as "500k tokens"';

const SCALES: Record<string, number> = { k: 1e3, m: 1e6 };

/** Undefined for text that is not an amount above nothing. "1,50" and "0,500" are refused as ambiguous. */
export function parseAmount(text: string): Amount | undefined {
  const form = /^(\$?)\s*((?!0,)\d+(?:[,_]\d{3})*(?:\.\d+)?|\.\d+)\s*([km]?)[\s-]*(tokens?|usd|\$)?$/;
  const [, dollar, digits, scale = '', unit] = form.exec(text.trim().toLowerCase()) ?? [];
  const value = Number(digits?.replace(/[,_]/g, '')) * (SCALES[scale] ?? 1);
  if (!(value > 0)) return undefined;
  if (unit?.startsWith('token')) return dollar ? undefined : { tokens: Math.round(value) };
  // A bare 500k is surely not half a million dollars, but guessing could cost that.
  return scale && !dollar && !unit ? undefined : { usd: value };
}

export function mapUnits(each: (unit: Unit) => number | undefined): Amount {
  return Object.fromEntries(
    UNITS.map((unit) => [unit, each(unit)]).filter(([, value]) => value !== undefined),
  ) as Amount;
}

/** Undefined only when neither is known. */
const sum = (a?: number, b?: number) => (a === undefined ? b : a + (b ?? 0));

export const addAmounts = (a: Amount | undefined, b: Amount | undefined): Amount =>
  mapUnits((unit) => sum(a?.[unit], b?.[unit]));

export function amountOf({ costUsd, inputTokens, outputTokens }: Usage = {}): Amount {
  return { usd: costUsd, tokens: sum(inputTokens, outputTokens) };
}

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  return {
    inputTokens: sum(a.inputTokens, b.inputTokens),
    outputTokens: sum(a.outputTokens, b.outputTokens),
    costUsd: sum(a.costUsd, b.costUsd),
    estimated: a.estimated || b.estimated,
  };
}

export function formatAmount({ usd, tokens }: Amount): string {
  const dollars = usd === undefined ? [] : [`$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`];
  return [
    ...dollars,
    ...(tokens === undefined ? [] : [`${Math.round(tokens).toLocaleString('en')} tokens`]),
  ].join(', ');
}
