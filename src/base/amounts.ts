import type { Usage } from './agent-call';

export const UNITS = ['usd', 'tokens'] as const;
export type Unit = (typeof UNITS)[number];

/** Money, tokens or both. A cap has one unit; what is spent against it may have both. */
export type Amount = Partial<Record<Unit, number>>;

export const AMOUNT_ADVICE = 'Write dollars, such as 20 or $2.50, or tokens, such as "500k tokens"';

const SCALES = new Map([
  ['k', 1e3],
  ['m', 1e6],
]);

/** Undefined for text that is not an amount above nothing. "1,50" and "0,500" are refused as ambiguous. */
export function parseAmount(text: string): Amount | undefined {
  const form = /^(\$?)\s*((?!0,)\d+(?:[,_]\d{3})*(?:\.\d+)?|\.\d+)\s*([km]?)[\s-]*(tokens?|usd|\$)?$/;
  const [, dollar, digits, scale = '', unit] = form.exec(text.trim().toLowerCase()) ?? [];
  const value = Number(digits?.replace(/[,_]/g, '')) * (SCALES.get(scale) ?? 1);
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

export const addAmounts = (a: Amount | undefined, b: Amount | undefined): Amount =>
  mapUnits((unit) => (a?.[unit] === undefined ? b?.[unit] : a[unit] + (b?.[unit] ?? 0)));

export function amountOf({ costUsd, inputTokens, outputTokens }: Usage = {}): Amount {
  const tokens = inputTokens === undefined ? outputTokens : inputTokens + (outputTokens ?? 0);
  return { usd: costUsd, tokens };
}

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  const sum = (key: Exclude<keyof Usage, 'estimated'>) =>
    a[key] === undefined ? b[key] : a[key] + (b[key] ?? 0);
  const estimated = a.estimated || b.estimated;
  return {
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: sum('costUsd'),
    estimated,
  };
}

export function formatAmount({ usd, tokens }: Amount): string {
  const dollars = usd === undefined ? [] : [`$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`];
  return [
    ...dollars,
    ...(tokens === undefined ? [] : [`${Math.round(tokens).toLocaleString('en')} tokens`]),
  ].join(', ');
}
