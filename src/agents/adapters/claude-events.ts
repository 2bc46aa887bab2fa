import * as z from 'zod';
import { tail } from '../../base/text';
import { brief, ifReadable, readableWith, toolCall } from './vendor-events';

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

const result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  api_error_status: ifReadable(z.number()),
  errors: z.array(z.string()).optional(),
  permission_denials: ifReadable(
    z.array(z.object({ tool_name: z.string(), tool_input: z.record(z.string(), z.unknown()).optional() })),
  ),
  structured_output: z.unknown().optional(),
  usage: ifReadable(totalUsage),
  total_cost_usd: ifReadable(z.number()),
  model_usage_since_last_result: ifReadable(z.record(z.string(), modelUsage)),
});

const block = z.object({
  type: z.string(),
  id: z.string().optional(),
  tool_use_id: z.string().optional(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  is_error: z.boolean().nullish(),
  content: z.unknown().optional(),
});

/** One line of `--output-format stream-json`. */
export const claudeEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: z.string().optional(),
    model: z.string().optional(),
    apiKeySource: ifReadable(z.string()),
    status: ifReadable(z.string()),
    error_status: z.number().nullish(),
    retry_delay_ms: ifReadable(z.number()),
    tasks: ifReadable(z.array(z.unknown())),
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

export type ClaudeResult = z.infer<typeof result>;
export type ClaudeTokens = z.infer<typeof totalUsage>;
export type ClaudeEvent = z.infer<typeof claudeEvent>;

/** An API failure has the subtype "success" too, so neither field decides alone. */
export function errorOf(result: ClaudeResult): string | undefined {
  if (!result.is_error && result.subtype === 'success') return undefined;
  return `failed: ${tail(result.errors?.join('\n') || result.result || result.subtype)}`;
}

function readableBlock({
  type,
  text,
  name = 'Tool',
  input,
  is_error,
  content,
}: z.infer<typeof block>): string[] {
  if (type === 'tool_use') return [`> ${brief(toolCall(name, input))}`];
  if (type !== 'tool_result') return text ? [text] : [];
  return is_error
    ? [`  failed: ${brief(typeof content === 'string' ? content : JSON.stringify(content ?? ''))}`]
    : [];
}

export const readableClaude = readableWith(claudeEvent, (event) => {
  switch (event.type) {
    case 'assistant':
    case 'user':
      return event.message.content.flatMap(readableBlock);
    case 'system':
      if (event.subtype === 'api_retry')
        return [`[retrying after ${event.error_status ?? 'a network error'}]`];
      return event.subtype === 'init' ? [`[started ${event.model ?? 'Claude Code'}]`] : [];
    case 'result':
      return [`[${errorOf(event) ?? 'finished'}]`];
    default:
      return [];
  }
});
