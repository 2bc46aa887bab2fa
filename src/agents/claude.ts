import { homedir } from 'node:os';
import path from 'node:path';
import { clip, oneLine } from '../base/text';
import type { Adapter, PreparedCall } from './adapter';
import { asText, errorOf, parseClaudeEvent, toolLine, type ClaudeBlock } from './claude-events';
import { ClaudeListener, windDownFile } from './claude-listener';
import { delegateServer, SERVER_NAME } from './delegate-server';
import type { TaskFile } from './delegation';
import { guardLine, quote } from './guard-command';

const ALWAYS = [
  '--print',
  '--output-format=stream-json',
  '--verbose',
  // Without these, a long answer would look like silence.
  '--include-partial-messages',
  // The worktree's settings and MCP servers are commands that an earlier job could have written.
  // The user's own settings stay, since they may hold the way to sign in.
  '--setting-sources=user',
  '--strict-mcp-config',
];

const BY_ROLE = {
  implement: [
    '--permission-mode=acceptEdits',
    // On Windows, PowerShell is its first shell or its only one.
    '--allowedTools=Bash,PowerShell',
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

/** Left alone it retries ten times, for three minutes. Two get over a blip without a restart. */
const OWN_RETRIES = '2';

const hook = (matcher: string, command: string) => ({ matcher, hooks: [{ type: 'command', command }] });

const STOP = JSON.stringify({ continue: false, stopReason: 'The attempt has ended with its delegation.' });

function hookSettings(call: PreparedCall): string | undefined {
  const PreToolUse = [
    ...(call.guard ? [hook('Write|Edit|MultiEdit|NotebookEdit', guardLine(call.guard))] : []),
    ...(call.tasks ? [hook('*', `test ! -e ${quote(windDownFile(call))} || echo ${quote(STOP)}`)] : []),
  ];
  return PreToolUse.length > 0 ? JSON.stringify({ hooks: { PreToolUse } }) : undefined;
}

/** `alwaysLoad` has it wait for the server, and show the tool without a search. */
const mcpConfig = (tasks: TaskFile) =>
  JSON.stringify({ mcpServers: { [SERVER_NAME]: { ...delegateServer(tasks), alwaysLoad: true } } });

function args(call: PreparedCall): string[] {
  const options = {
    model: call.model,
    effort: call.effort,
    'max-turns': call.maxTurns,
    // It tells its cost only at the end, so it has to watch that limit itself.
    'max-budget-usd': call.limit?.costUsd,
    settings: call.role === 'implement' && hookSettings(call),
    'mcp-config': call.tasks && mcpConfig(call.tasks),
    allowedTools: call.tasks && `mcp__${SERVER_NAME}__delegate`,
    resume: call.session,
    // Its validator knows only one dialect by name.
    'json-schema': call.schema && JSON.stringify({ ...call.schema, $schema: undefined }),
  };
  // Joined with "=", a value from a manifest can never be read as an option of its own.
  const given = Object.entries(options).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  return [...ALWAYS, ...BY_ROLE[call.role === 'implement' ? 'implement' : 'review'], ...given];
}

function readableBlock(block: ClaudeBlock): string[] {
  const { type, text, is_error, content } = block;
  if (type === 'tool_use') return [`> ${clip(oneLine(toolLine(block)), 300)}`];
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
      return [`[${errorOf(event) ?? 'finished'}]`];
    case 'plain-text':
      return [line];
    default:
      return [];
  }
}

export const claude: Adapter = {
  canResume: true,
  canDelegate: true,
  tierModels: new Map([
    ['frontier', 'fable'],
    ['deep', 'opus'],
    ['standard', 'sonnet'],
    ['light', 'sonnet'],
  ]),
  launch: (call) => ({
    args: args(call),
    env: { CLAUDE_CODE_MAX_RETRIES: call.environment.CLAUDE_CODE_MAX_RETRIES ?? OWN_RETRIES },
  }),
  listen: (call, supervisor) => new ClaudeListener(call, supervisor),
  stateFolders: ({ environment }) => [
    environment.CLAUDE_CONFIG_DIR || path.join(environment.HOME ?? homedir(), '.claude'),
  ],
  billing: { variables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'], insteadOf: 'a Claude subscription' },
  readable,
};
