import * as z from 'zod';
import { tail } from '../base/text';

const tokens = z.number().catch(0);

const modelUsage = z.object({
  inputTokens: tokens,
  cacheReadInputTokens: tokens,
  cacheCreationInputTokens: tokens,
  outputTokens: tokens,
  costUSD: z.number(),
});

const totalUsage = z.object({
  input_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  output_tokens: tokens,
});

/** A change in how usage is reported makes it unknown, and must not fail a finished job. */
const ifReadable = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

const result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  api_error_status: ifReadable(z.number()),
  errors: z.array(z.string()).optional(),
  structured_output: z.unknown().optional(),
  usage: ifReadable(totalUsage),
  total_cost_usd: ifReadable(z.number()),
  model_usage_since_last_result: ifReadable(z.record(z.string(), modelUsage)),
});

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  is_error: z.boolean().nullish(),
  content: z.unknown().optional(),
});

const event = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: z.string().optional(),
    model: z.string().optional(),
    apiKeySource: ifReadable(z.string()),
    status: ifReadable(z.string()),
    error_status: z.number().nullish(),
    retry_delay_ms: ifReadable(z.number()),
  }),
  z.object({
    type: z.literal('assistant'),
    message: z.object({ id: z.string().optional(), content: z.array(block), usage: ifReadable(totalUsage) }),
    parent_tool_use_id: z.string().nullish(),
  }),
  z.object({ type: z.literal('user'), message: z.object({ content: z.array(block) }) }),
  z.object({
    type: z.literal('stream_event'),
    event: z.object({ usage: ifReadable(totalUsage) }),
    parent_tool_use_id: z.string().nullish(),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.string(), resetsAt: ifReadable(z.number()) }),
  }),
  result,
]);

export type ClaudeBlock = z.infer<typeof block>;
export type ClaudeResult = z.infer<typeof result>;
export type ClaudeTokens = z.infer<typeof totalUsage>;
export type ClaudeEvent = z.infer<typeof event> | { type: 'other' } | { type: 'plain-text' };

/** Reads one line of `--output-format stream-json`. */
export function parseClaudeEvent(line: string): ClaudeEvent {
  if (!line.startsWith('{')) return { type: 'plain-text' };
  try {
    return event.safeParse(JSON.parse(line)).data ?? { type: 'other' };
  } catch {
    return { type: 'plain-text' };
  }
}

/** An API failure has the subtype "success" too, so neither field decides alone. */
export function errorOf(result: ClaudeResult): string | undefined {
  if (!result.is_error && result.subtype === 'success') return undefined;
  return `failed: ${tail(result.errors?.join('\n') || result.result || result.subtype)}`;
}

export const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value ?? ''));

export const toolLine = ({ name = 'Tool', input }: ClaudeBlock): string =>
  `${name} ${asText(input?.command ?? input?.file_path ?? input?.pattern ?? input)}`;
