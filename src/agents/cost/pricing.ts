import { createRequire } from 'node:module';
import path from 'node:path';
import type { Usage } from '../../base/agent-call';
import { GUARD_PROGRAM } from '../guard/command';
import type * as PriceList from './price-list';

/** Usage as an agent reports it, with what is needed to put a price on it. */
export interface MeteredUsage extends Usage {
  /** The part of `inputTokens` that was read from the provider's cache. */
  cachedTokens?: number;
  /** The model that answered, by its full name. */
  model?: string;
}

const PRICE_LIST = path.join(path.dirname(GUARD_PROGRAM), 'prices.js');

/** A call is many requests. Priced as one, it would be charged the rate for a very long prompt. */
const SAMPLE_TOKENS = 1000;

/** Dollars for one token of each kind. Undefined for a model that the list does not have. */
function ratesOf(model: string) {
  const { calcPrice } = createRequire(__filename)(PRICE_LIST) as typeof PriceList;
  // Some agents put the provider first, as in "openai/name".
  const name = model.slice(model.lastIndexOf('/') + 1);
  const rate = (...kinds: string[]) => {
    const price = calcPrice(Object.fromEntries(kinds.map((kind) => [kind, SAMPLE_TOKENS])), name);
    return (price?.total_price ?? 0) / SAMPLE_TOKENS;
  };
  const output = rate('output_tokens');
  if (output === 0) return undefined;
  return { input: rate('input_tokens'), cached: rate('input_tokens', 'cache_read_tokens'), output };
}

const knownRates = new Map<string, ReturnType<typeof ratesOf>>();

/** Adds an estimated cost where the agent gave none. `asked` is the model that the call named, if any. */
export function priced({ cachedTokens = 0, model: used, ...usage }: MeteredUsage, asked?: string): Usage {
  const { inputTokens = 0, outputTokens = 0, costUsd } = usage;
  const model = used ?? asked;
  if (costUsd !== undefined || model === undefined || inputTokens + outputTokens === 0) return usage;
  try {
    if (!knownRates.has(model)) knownRates.set(model, ratesOf(model));
  } catch {
    // An update of the extension can remove the list from under a runner. That must not cost the call's work.
    return usage;
  }
  const rates = knownRates.get(model);
  if (!rates) return usage;
  const cached = Math.min(cachedTokens, inputTokens);
  const estimate = (inputTokens - cached) * rates.input + cached * rates.cached + outputTokens * rates.output;
  return { ...usage, costUsd: estimate, estimated: true };
}
