import type { Usage } from '../base/agent-call';
import { describeExit } from '../base/process';
import { clip, oneLine, tail } from '../base/text';
import type { Adapter, AgentCall, Listener, Supervisor } from './adapter';
import { parseClaudeEvent, type ClaudeBlock, type ClaudeResult } from './claude-events';

const ALWAYS = [
  '--print',
  '--output-format=stream-json',
  '--verbose',
  // The worktree's settings and MCP servers are commands that an earlier job could have written.
  // The user's own settings stay, since they may hold the way to sign in.
  '--setting-sources=user',
  '--strict-mcp-config',
];

const BY_ROLE = {
  implement: [
    '--permission-mode=acceptEdits',
    '--allowedTools=Bash',
    // Work done in another worktree would never be snapshotted.
    '--disallowedTools=EnterWorktree',
    // Without the project's settings, Claude Code does not load this file by itself.
    '--append-system-prompt=If the project has a CLAUDE.md, read it first and follow its conventions.',
  ],
  review: [
    '--tools=Read,Grep,Glob',
    '--permission-mode=dontAsk',
    // Even the user's own hooks could write, as a formatter does.
    '--settings={"disableAllHooks":true}',
  ],
};

const REFUSED_KEY =
  'could not sign in: the API answered 401. Check ANTHROPIC_API_KEY, or run "claude auth login".';

function args(call: AgentCall): string[] {
  const options = {
    model: call.model,
    effort: call.effort,
    'max-turns': call.maxTurns,
    resume: call.session,
    // Its validator knows only one dialect by name.
    'json-schema': call.schema && JSON.stringify({ ...call.schema, $schema: undefined }),
  };
  // Joined with "=", a value from a manifest can never be read as an option of its own.
  const given = Object.entries(options).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  return [...ALWAYS, ...BY_ROLE[call.role === 'implement' ? 'implement' : 'review'], ...given];
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** `total_cost_usd` covers the whole conversation, so it serves only a first call to an older CLI. */
function usageOf(results: ClaudeResult[], resumed: boolean): Usage | undefined {
  const last = results.at(-1);
  if (last?.model_usage_since_last_result) {
    const models = results.flatMap((result) => Object.values(result.model_usage_since_last_result ?? {}));
    return {
      inputTokens: sum(
        models.flatMap((m) => [m.inputTokens, m.cacheReadInputTokens, m.cacheCreationInputTokens]),
      ),
      outputTokens: sum(models.map((model) => model.outputTokens)),
      costUsd: sum(models.map((model) => model.costUSD)),
    };
  }
  if (!last?.usage) return undefined;
  const { usage } = last;
  return {
    inputTokens: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
    outputTokens: usage.output_tokens,
    costUsd: resumed ? undefined : last.total_cost_usd,
  };
}

/** An API failure has the subtype "success" too, so neither field decides alone. */
function failureOf(result: ClaudeResult): string | undefined {
  if (!result.is_error && result.subtype === 'success') return undefined;
  return `failed: ${tail(result.errors?.join('\n') || result.result || result.subtype)}`;
}

function listen(call: AgentCall, { giveUp }: Supervisor): Listener {
  const results: ClaudeResult[] = [];
  let session: string | undefined;
  let refusals = 0;
  return {
    onLine(line) {
      const event = parseClaudeEvent(line);
      if (event.type === 'result') results.push(event);
      if (event.type === 'assistant') refusals = 0;
      if (event.type !== 'system') return;
      if (event.subtype === 'init') session = event.session_id;
      // One retry lets it renew an expired token. Left alone, it would go on for three minutes.
      if (event.subtype === 'api_retry' && event.error_status === 401 && ++refusals > 1) giveUp(REFUSED_KEY);
    },
    report(exit) {
      const last = results.at(-1);
      if (!last) return { answer: '', session, error: `${describeExit(exit)} before it gave a result` };
      const structured = last.structured_output ?? undefined;
      return {
        answer: structured === undefined ? (last.result ?? '') : JSON.stringify(structured),
        error: failureOf(last),
        session,
        usage: usageOf(results, call.session !== undefined),
      };
    },
  };
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value ?? ''));

function readableBlock({ type, text, name, input, is_error, content }: ClaudeBlock): string[] {
  if (type === 'tool_use') {
    const subject = input?.command ?? input?.file_path ?? input?.pattern ?? input;
    return [`> ${name ?? 'Tool'} ${clip(oneLine(asText(subject)), 300)}`];
  }
  if (type === 'tool_result') return is_error ? [`  failed: ${clip(oneLine(asText(content)), 300)}`] : [];
  return text ? [text] : [];
}

function readable(line: string): string[] {
  const event = parseClaudeEvent(line);
  switch (event.type) {
    case 'assistant':
    case 'user':
      return event.message.content.flatMap(readableBlock);
    case 'system':
      if (event.subtype === 'api_retry')
        return [`[retrying after ${event.error_status ?? 'a network error'}]`];
      return event.subtype === 'init' ? [`[started ${event.model ?? 'Claude Code'}]`] : [];
    case 'result':
      return [`[${failureOf(event) ?? 'finished'}]`];
    case 'plain-text':
      return [line];
    case 'other':
      return [];
  }
}

export const claude: Adapter = {
  canResume: true,
  tierModels: new Map([
    ['frontier', 'fable'],
    ['deep', 'opus'],
    ['standard', 'sonnet'],
    ['light', 'sonnet'],
  ]),
  launch: (call) => ({ args: args(call) }),
  listen,
  readable,
};
