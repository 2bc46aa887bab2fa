import { createHash } from 'node:crypto';
import { isMap } from '../../base/schemas';
import { paragraphs } from '../../base/text';
import { hasShell, type Adapter, type Launch, type PreparedCall } from '../adapter';
import { delegateServer, SERVER_NAME } from '../delegation/server';
import type { TaskFile } from '../delegation/task-file';
import { guardLine } from '../guard/command';
import { codexRules } from '../project/codex';
import { codexHome, listenToCodex, readableCodex } from './codex-events';
import { callFile, options } from './launching';

const SANDBOX_NOTE =
  'Unless it allows the network, your sandbox refuses every socket, even on localhost, and some child processes, ' +
  'often with EPERM. Do not change code or tests to get round that. Run what you can and say what you could not: ' +
  "the project's checks are run outside the sandbox afterwards, and any failure comes back to you.";

/** A JSON string is a TOML string too. */
const quoted = (text: string) => JSON.stringify(text);

/**
 * Codex skips a hook unless it knows the hash of its definition. Giving that hash approves this hook alone,
 * where its flag for the purpose would also run hooks that the user has not approved.
 */
function guardHook(command: string): string {
  const matcher = 'apply_patch|Bash';
  const hooks = [{ async: false, command, timeout: 600, type: 'command' }];
  const definition = JSON.stringify({ event_name: 'pre_tool_use', hooks, matcher });
  const hash = createHash('sha256').update(definition).digest('hex');
  const hook = `{matcher="${matcher}",hooks=[{type="command",command=${quoted(command)}}]}`;
  const approval = `"/<session-flags>/config.toml:pre_tool_use:0:0"={trusted_hash="sha256:${hash}"}`;
  return `hooks={PreToolUse=[${hook}],state={${approval}}}`;
}

/** Unattended, Codex cancels a tool call that it would ask about. `required` has it wait for the server. */
function mcpServer(tasks: TaskFile): string {
  const { command, args, env } = delegateServer(tasks);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quoted(value)}`);
  const fields = [
    `command=${quoted(command)},args=${JSON.stringify(args)},env={${variables.join()}}`,
    'omit_tools_from=["deferred"]',
    'enabled=true,required=true,startup_timeout_sec=60,default_tools_approval_mode="approve"',
  ];
  return `mcp_servers.${SERVER_NAME}={${fields.join()}}`;
}

/** Codex sends a schema as strict, and the API refuses a strict one that allows an optional or unknown key. */
function isStrict(schema: unknown): boolean {
  if (Array.isArray(schema)) return schema.every(isStrict);
  if (!isMap(schema)) return true;
  const { type, properties, required, additionalProperties } = schema;
  const keys = Object.keys(isMap(properties) ? properties : {});
  const closed = additionalProperties === false && Array.isArray(required) && required.length === keys.length;
  return (type !== 'object' || closed) && Object.values(schema).every(isStrict);
}

const schemaFile = (call: PreparedCall) =>
  call.schema && isStrict(call.schema) && callFile(call, 'answer-schema.json', JSON.stringify(call.schema));

function launch(call: PreparedCall): Launch {
  const writes = hasShell(call);
  const settings = [
    'approval_policy="never"',
    // The worktree's settings, hooks and MCP servers are commands that an earlier job could have written.
    `projects={${quoted(call.cwd)}={trust_level="untrusted"}}`,
    'features.unbounded_connection_retries=false',
    ...(writes && call.network ? ['sandbox_workspace_write.network_access=true'] : []),
    ...(call.effort ? [`model_reasoning_effort=${quoted(call.effort)}`] : []),
    // On Windows it runs hooks in another shell, where the guard's line would refuse every write.
    ...(writes && call.guard && process.platform !== 'win32' ? [guardHook(guardLine(call.guard))] : []),
    ...(call.tasks ? [mcpServer(call.tasks)] : []),
    // These act outside Codex's sandbox.
    ...(writes ? [] : ['features.hooks=false', 'features.plugins=false', 'features.apps=false']),
  ];
  const ownSandbox = writes ? 'workspace-write' : 'read-only';
  const args = [
    'exec',
    '--json',
    // A resumed conversation would go on in the folder where it began.
    `--cd=${call.cwd}`,
    // Its own sandbox cannot start inside ours, and every command would fail.
    `--sandbox=${call.sandbox ? 'danger-full-access' : ownSandbox}`,
    // A command that one of the user's rules allows runs outside the sandbox.
    ...(writes ? [] : ['--ignore-rules']),
    ...settings.map((setting) => `--config=${setting}`),
    ...options({ model: call.model, 'output-schema': schemaFile(call) }),
    ...(call.session ? ['resume', '--', call.session] : []),
    '-',
  ];
  if (!writes || call.session) return { args };
  // Codex does not load the instructions by itself from a project that is not trusted.
  const isConfined = !call.network && !call.sandbox;
  return { args, input: paragraphs(call.prompt, isConfined && SANDBOX_NOTE, call.rules?.instructions) };
}

export const codex: Adapter = {
  canResume: true,
  canDelegate: true,
  canReviewWithShell: true,
  hasOwnSandbox: true,
  cumulativeUsage: true,
  projectRules: codexRules,
  launch,
  listen: listenToCodex,
  stateFolders: (call) => [codexHome(call)],
  billing: { variables: ['CODEX_API_KEY'], insteadOf: 'your ChatGPT plan' },
  readable: readableCodex,
};
