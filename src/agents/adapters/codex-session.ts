import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { listFolder } from '../../base/files';
import type { PreparedCall } from '../adapter';
import type { MeteredUsage } from '../cost/pricing';
import { inHome } from './launching';
import { eventIn } from './vendor-events';

export const codexHome = (call: PreparedCall): string =>
  call.environment.CODEX_HOME || inHome(call, '.codex');

export const codexTokens = z
  .object({ input_tokens: z.number(), cached_input_tokens: z.number().catch(0), output_tokens: z.number() })
  .transform((it) => ({
    inputTokens: it.input_tokens,
    cachedTokens: it.cached_input_tokens,
    outputTokens: it.output_tokens,
  }));

const turnContext = z.object({ payload: z.object({ model: z.string() }) });
const tokenCount = z.object({ payload: z.object({ info: z.object({ total_token_usage: codexTokens }) }) });

/** It is filed under the local date on which the conversation began. Its id starts with that time. */
function linesOfSession(call: PreparedCall, id: string): string[] {
  const start = new Date(parseInt(id.replace('-', '').slice(0, 12), 16));
  const date = [start.getFullYear(), start.getMonth() + 1, start.getDate()];
  const folder = path.join(codexHome(call), 'sessions', ...date.map((it) => String(it).padStart(2, '0')));
  try {
    const name = listFolder(folder).find((it) => it.endsWith(`${id}.jsonl`));
    return name ? readFileSync(path.join(folder, name), 'utf8').split('\n') : [];
  } catch {
    // The call goes on without a price.
    return [];
  }
}

/** Codex's events never name the model, and give tokens only at the end. Its own record has both as it goes. */
export function usageInSession(call: PreparedCall, id: string): MeteredUsage {
  const lines = linesOfSession(call, id);
  const last = (type: string) => lines.findLast((line) => line.includes(`"type":"${type}"`)) ?? '';
  return {
    ...eventIn(last('token_count'), tokenCount)?.payload.info.total_token_usage,
    model: eventIn(last('turn_context'), turnContext)?.payload.model,
  };
}
