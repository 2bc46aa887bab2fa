import { shellWord } from '../../base/text';
import type { Adapter, PreparedCall } from '../adapter';
import { readableClaude } from './claude-events';
import { ClaudeListener, windDownFile } from './claude-listener';
import { delegateServer, SERVER_NAME } from '../delegation/server';
import type { TaskFile } from '../delegation/task-file';
import { guardLine } from '../guard/command';
import { inHome, options } from './launching';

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
    ...(call.tasks
      ? [hook('*', `test ! -e ${shellWord(windDownFile(call))} || echo ${shellWord(STOP)}`)]
      : []),
  ];
  return PreToolUse.length > 0 ? JSON.stringify({ hooks: { PreToolUse } }) : undefined;
}

/** `alwaysLoad` has it wait for the server, and show the tool without a search. */
const mcpConfig = (tasks: TaskFile) =>
  JSON.stringify({ mcpServers: { [SERVER_NAME]: { ...delegateServer(tasks), alwaysLoad: true } } });

function args(call: PreparedCall): string[] {
  const given = options({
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
  });
  return [...ALWAYS, ...BY_ROLE[call.role === 'implement' ? 'implement' : 'review'], ...given];
}

export const claude: Adapter = {
  canResume: true,
  canDelegate: true,
  tierModels: new Map([
    // Unattended, `fable` may bill usage credits without asking, so it is the user's to name.
    ['frontier', 'opus'],
    ['deep', 'opus'],
    ['standard', 'sonnet'],
    ['light', 'sonnet'],
  ]),
  launch: (call) => ({
    args: args(call),
    env: { CLAUDE_CODE_MAX_RETRIES: call.environment.CLAUDE_CODE_MAX_RETRIES ?? OWN_RETRIES },
  }),
  listen: (call, supervisor) => new ClaudeListener(call, supervisor),
  stateFolders: (call) => [call.environment.CLAUDE_CONFIG_DIR || inHome(call, '.claude')],
  billing: { variables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'], insteadOf: 'a Claude subscription' },
  readable: readableClaude,
};
