import { MAX_TIMER_MS } from '../../base/process';
import { shellWord } from '../../base/text';
import { hasShell, type Adapter, type PreparedCall } from '../adapter';
import { delegateServer, SERVER_NAME } from '../delegation/server';
import type { TaskFile } from '../delegation/task-file';
import { guardLine } from '../guard/command';
import { claudeRules } from '../project/claude';
import { ClaudeListener, readableClaude, windDownFile } from './claude-events';
import { callFile, inHome, instructionsFile, options } from './launching';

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
    '--allowedTools=Bash,PowerShell,WebFetch,WebSearch,Skill',
    // Work done in another worktree or at a later time would never be snapshotted.
    '--disallowedTools=EnterWorktree,ScheduleWakeup,CronCreate',
  ],
  review: ['--tools=Read,Grep,Glob', '--permission-mode=dontAsk'],
};

/** Left alone it retries ten times, for three minutes. Two get over a blip without a restart. */
const OWN_RETRIES = '2';
const LONG_COMMAND_MS = 20 * 60_000;

const hook = (matcher: string, command: string) => ({ matcher, hooks: [{ type: 'command', command }] });

const STOP = JSON.stringify({ continue: false, stopReason: 'The attempt has ended with its delegation.' });

const FILE_TOOLS = 'Write|Edit|MultiEdit|NotebookEdit';

function hooks(call: PreparedCall) {
  const guarding = (tools: string) => (call.guard ? [hook(tools, guardLine(call.guard))] : []);
  const windDown = hook('*', `test ! -e ${shellWord(windDownFile(call))} || echo ${shellWord(STOP)}`);
  return {
    PreToolUse: [...guarding(FILE_TOOLS), ...(call.tasks ? [windDown] : [])],
    PermissionRequest: guarding(`${FILE_TOOLS}|Bash`),
  };
}

function settingsFile(call: PreparedCall): string {
  // Even the user's own hooks could write for a reviewer, as a formatter does.
  const ofRole = hasShell(call) ? { hooks: hooks(call) } : { disableAllHooks: true };
  const permissions = { deny: call.rules?.denied ?? [] };
  return callFile(call, 'settings.json', JSON.stringify({ ...ofRole, permissions }));
}

/** A command in the background would outlast the result, and a forgotten server would hold the job for ever. */
const defaults = ({ timeoutMs = LONG_COMMAND_MS }: PreparedCall) => ({
  CLAUDE_CODE_MAX_RETRIES: OWN_RETRIES,
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  BASH_DEFAULT_TIMEOUT_MS: String(LONG_COMMAND_MS),
  BASH_MAX_TIMEOUT_MS: String(Math.ceil(Math.min(Math.max(timeoutMs, LONG_COMMAND_MS), MAX_TIMER_MS))),
});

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
    settings: settingsFile(call),
    'append-system-prompt-file': instructionsFile(call),
    'plugin-dir': call.rules?.skills,
    'add-dir': call.rules?.skills,
    'mcp-config': call.tasks && mcpConfig(call.tasks),
    allowedTools: call.tasks && `mcp__${SERVER_NAME}__delegate`,
    resume: call.session,
    // Its validator knows only one dialect by name.
    'json-schema': call.schema && JSON.stringify({ ...call.schema, $schema: undefined }),
  });
  return [...ALWAYS, ...BY_ROLE[hasShell(call) ? 'implement' : 'review'], ...given];
}

export const claude: Adapter = {
  canResume: true,
  canDelegate: true,
  canReviewWithShell: true,
  tierModels: new Map([
    // Unattended, `fable` may bill usage credits without asking, so it is the user's to name.
    ['frontier', 'opus'],
    ['deep', 'opus'],
    ['standard', 'sonnet'],
    ['light', 'sonnet'],
  ]),
  projectRules: claudeRules,
  launch: (call) => ({
    args: args(call),
    env: Object.fromEntries(Object.entries(defaults(call)).filter(([name]) => !call.environment[name])),
  }),
  listen: (call, supervisor) => new ClaudeListener(call, supervisor),
  stateFolders: (call) => [call.environment.CLAUDE_CONFIG_DIR || inHome(call, '.claude')],
  billing: { variables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'], insteadOf: 'a Claude subscription' },
  readable: readableClaude,
};
