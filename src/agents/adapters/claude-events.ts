import { writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { AgentReport, Failure, Usage } from '../../base/agent-call';
import { describeExit, type ProcessResult } from '../../base/process';
import { tail } from '../../base/text';
import type { Listener, PreparedCall, Supervisor } from '../adapter';
import { classifyFailure } from '../failures';
import { brief, ifReadable, onEvent, readableWith, toolCall } from './vendor-events';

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
const claudeEvent = z.discriminatedUnion('type', [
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

type ClaudeTokens = z.infer<typeof totalUsage>;
type ClaudeEvent<Type> = Extract<z.infer<typeof claudeEvent>, { type: Type }>;

/** An API failure has the subtype "success" too, so neither field decides alone. */
function errorOf(result: ClaudeEvent<'result'>): string | undefined {
  if (!result.is_error && result.subtype === 'success') return undefined;
  return `failed: ${tail(result.errors?.join('\n') || result.result || result.subtype)}`;
}

function readableBlock({ type, text, name = 'Tool', input, is_error, content }: z.infer<typeof block>) {
  if (type === 'tool_use') return `> ${brief(toolCall(name, input))}`;
  if (type !== 'tool_result') return text;
  return (
    !!is_error && `  failed: ${brief(typeof content === 'string' ? content : JSON.stringify(content ?? ''))}`
  );
}

export const readableClaude = readableWith(claudeEvent, {
  assistant: ({ message }) => message.content.map(readableBlock),
  user: ({ message }) => message.content.map(readableBlock),
  system({ subtype, error_status, model }) {
    if (subtype === 'api_retry') return `[retrying after ${error_status ?? 'a network error'}]`;
    return subtype === 'init' && `[started ${model ?? 'Claude Code'}]`;
  },
  result: (event) => `[${errorOf(event) ?? 'finished'}]`,
});

/** A longer wait is better spent where other jobs can see it and take another backend. */
const LONGEST_OWN_WAIT_MS = 5000;
const REFUSED_KEY =
  'could not sign in: the API answered 401. Check ANTHROPIC_API_KEY, or run "claude auth login".';

const LIMITS: Record<string, Failure | undefined> = {
  error_max_turns: { class: 'turns' },
  error_max_budget_usd: { class: 'budget' },
};

const inputOf = (used: ClaudeTokens) =>
  used.input_tokens + used.cache_read_input_tokens + used.cache_creation_input_tokens;

function plus(a: Usage | undefined, b: Usage): Usage {
  const costUsd = b.costUsd === undefined ? a?.costUsd : (a?.costUsd ?? 0) + b.costUsd;
  return {
    inputTokens: (a?.inputTokens ?? 0) + (b.inputTokens ?? 0),
    outputTokens: (a?.outputTokens ?? 0) + (b.outputTokens ?? 0),
    ...(costUsd !== undefined && { costUsd }),
  };
}

/** Once it exists, a hook stops Claude Code at its next tool call. */
export const windDownFile = ({ folder }: PreparedCall) => path.join(folder, 'wind-down');

export class ClaudeListener implements Listener {
  private session?: string;
  private keySource?: string;
  private model?: string;
  private cachedTokens = 0;
  private last?: ClaudeEvent<'result'>;
  /** What results have accounted for, and that together with the requests since. */
  private settled?: Usage;
  private running?: Usage;
  /** The latest request of the main conversation and of each subagent. */
  private readonly requests = new Map<string, { id?: string; input: number; output: number }>();
  private messageId?: string;
  private refusals = 0;
  private backgroundTasks = 0;
  private usageLimit?: { resetsAt?: number };

  constructor(
    private readonly call: PreparedCall,
    private readonly supervisor: Supervisor,
  ) {}

  // Pieces of a message show that it is alive. The whole message follows them.
  readonly keeps = (line: string) => !line.startsWith('{"type":"stream_event"');

  readonly onLine = onEvent(claudeEvent, {
    system: (event) => this.onSystem(event),
    assistant: (event) => this.onMessage(event),
    result: (event) => this.onResult(event),
    user: ({ message }) => {
      for (const { tool_use_id: id } of message.content) if (id) this.supervisor.running(id, false);
    },
    stream_event: ({ event, parent_tool_use_id }) => this.count(parent_tool_use_id, undefined, event.usage),
    rate_limit_event: ({ rate_limit_info: { status, resetsAt } }) => {
      // Its documents disagree on whether this is in seconds or milliseconds.
      const time = resetsAt && (resetsAt < 1e11 ? resetsAt * 1000 : resetsAt);
      this.usageLimit = status === 'rejected' ? { resetsAt: time } : undefined;
    },
  });

  readonly windDown = () => writeFileSync(windDownFile(this.call), '');

  readonly report = (exit: ProcessResult): AgentReport => {
    const { last, session } = this;
    if (!last) return { answer: '', session, error: `${describeExit(exit)} before it gave a result` };
    const structured = last.structured_output ?? undefined;
    const answer = structured === undefined ? (last.result ?? '') : JSON.stringify(structured);
    const unfinished =
      this.backgroundTasks > 0 ? `${describeExit(exit)} while a command still ran` : undefined;
    const error = errorOf(last) ?? unfinished;
    if (error === undefined) return { answer, session };
    const failure = LIMITS[last.subtype] ?? this.classify(error, last.api_error_status);
    return { answer, session, error, failure };
  };

  private classify(text: string, status: number | null | undefined): Failure {
    const failure = classifyFailure(text, status);
    if (!this.usageLimit || !['rate_limited', 'usage_limit', 'other'].includes(failure.class)) return failure;
    const { resetsAt } = this.usageLimit;
    // A subscription's throttle is "rejected" too, but has no time of reset.
    if (!resetsAt && failure.class === 'rate_limited') return failure;
    const retryAfterMs = resetsAt ? Math.max(0, resetsAt - Date.now()) : failure.retryAfterMs;
    return { class: 'usage_limit', retryAfterMs };
  }

  private onSystem(event: ClaudeEvent<'system'>): void {
    if (event.subtype === 'init') {
      this.session = event.session_id;
      this.keySource = event.apiKeySource;
      if (this.session) this.supervisor.session(this.session);
      this.model = event.model;
    }
    if (event.subtype === 'init' || event.status === 'requesting') this.supervisor.activity('Thinking');
    if (event.subtype === 'background_tasks_changed') this.onTasks(event.tasks?.length ?? 0);
    if (event.subtype !== 'api_retry') return;
    const { error_status: status, retry_delay_ms: wait = 0 } = event;
    const cause = status ? `the API answered ${status}` : 'a network error';
    this.supervisor.activity(`Retrying after ${status ?? cause}`);
    // One retry lets it renew an expired token. A key from the environment cannot be renewed.
    if (status === 401 && (++this.refusals > 1 || this.keySource === 'ANTHROPIC_API_KEY')) {
      this.supervisor.giveUp(REFUSED_KEY, { class: 'auth' });
    } else if (wait > LONGEST_OWN_WAIT_MS) {
      this.supervisor.giveUp(`failed: ${cause}`, { retryAfterMs: wait, ...this.classify(cause, status) });
    }
  }

  private onTasks(count: number): void {
    this.backgroundTasks = count;
    this.supervisor.running('background', count > 0);
    if (count > 0) this.supervisor.activity('Running a command in the background');
  }

  private onMessage({ message, parent_tool_use_id }: ClaudeEvent<'assistant'>): void {
    this.refusals = 0;
    if (!parent_tool_use_id && message.id !== this.messageId) {
      this.messageId = message.id;
      this.supervisor.unlimitedTurn();
    }
    for (const block of message.content) {
      if (block.type === 'tool_use' && block.id) this.supervisor.running(block.id, true);
      const doing = block.type === 'tool_use' ? toolCall(block.name ?? 'Tool', block.input) : block.text;
      if (doing) this.supervisor.activity(doing.replaceAll(this.call.cwd + path.sep, ''));
    }
    this.count(parent_tool_use_id, message.id, message.usage);
  }

  /** Each block of a message repeats its request's usage, and only the closing piece has all the output. */
  private count(thread: string | null | undefined, id: string | undefined, used?: ClaudeTokens): void {
    if (!used) return;
    const latest = this.requests.get(thread ?? '');
    const before = latest && (id === undefined || id === latest.id) ? latest : { id, input: 0, output: 0 };
    const input = Math.max(before.input, inputOf(used));
    const output = Math.max(before.output, used.output_tokens);
    this.requests.set(thread ?? '', { id: before.id, input, output });
    if (input + output === 0) return;
    if (before.input === 0) this.cachedTokens += used.cache_read_input_tokens;
    this.spend(
      plus(this.running, { inputTokens: input - before.input, outputTokens: output - before.output }),
    );
  }

  private onResult(result: ClaudeEvent<'result'>): void {
    this.last = result;
    const { model_usage_since_last_result: models, usage } = result;
    if (models) {
      const spent = Object.values(models).map((model) => ({
        inputTokens: model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens,
        outputTokens: model.outputTokens,
        costUsd: model.costUSD,
      }));
      this.settled = spent.reduce<Usage>(
        plus,
        this.settled ?? { inputTokens: 0, outputTokens: 0, costUsd: 0 },
      );
    } else if (usage) {
      // `total_cost_usd` covers the whole conversation, so it serves only a first call to an older CLI.
      const costUsd = this.call.session === undefined ? result.total_cost_usd : undefined;
      this.settled = { inputTokens: inputOf(usage), outputTokens: usage.output_tokens, costUsd };
    }
    if (this.settled) this.spend(this.settled);
    for (const { tool_name, tool_input } of result.permission_denials ?? [])
      this.supervisor.refused(toolCall(tool_name, tool_input));
    if (this.backgroundTasks === 0 || result.is_error) this.supervisor.finished();
  }

  private spend(usage: Usage): void {
    this.running = usage;
    // With no API key, a subscription or a cloud account pays, and not at the list price.
    const estimated = this.keySource === 'none' && usage.costUsd !== undefined;
    const { model, cachedTokens } = this;
    this.supervisor.usage({ ...usage, ...(estimated && { estimated }), model, cachedTokens });
  }
}
