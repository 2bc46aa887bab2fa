import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { tryJson } from '../../base/json';
import { hasShell, type Adapter, type Launch, type Permissions, type PreparedCall } from '../adapter';
import { delegateServer, SERVER_NAME } from '../delegation/server';
import type { TaskFile } from '../delegation/task-file';
import { AS_NODE } from '../guard/command';
import { opencodeRules } from '../project/opencode';
import { callFile, inHome, instructionsFile, options } from './launching';
import { COMMAND_MARK, listenToOpencode, readableOpencode } from './opencode-events';

const allowBut = (rules: Permissions[string] = 'allow') => {
  const entries = Object.entries(typeof rules === 'string' ? { '*': rules } : { '*': 'allow', ...rules });
  return Object.fromEntries(
    entries.map(([pattern, action]) => [pattern, action === 'deny' ? action : 'allow']),
  );
};

/** An agent's own permissions come last, so they outrank the user's. The "plan" agent can write by shell. */
const agents = (project: Permissions, { read, grep, glob } = project) => ({
  'shardyard-implement': {
    mode: 'primary',
    // What a subagent spends appears in no event.
    permission: { ...project, task: 'deny', external_directory: 'deny' },
  },
  'shardyard-read': {
    mode: 'primary',
    permission: { '*': 'deny', read: allowBut(read), grep: allowBut(grep), glob: allowBut(glob) },
  },
});

const XDG_FOLDERS = {
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
  XDG_CACHE_HOME: '.cache',
  XDG_CONFIG_HOME: '.config',
};

/**
 * Asks the guard before each file tool: permission patterns cannot express a scope exactly, or give a reason.
 * It also says when a command starts, which no event does.
 */
function guardPlugin([program, ...words]: string[], call: PreparedCall): string {
  const source = `import { spawnSync } from 'node:child_process';
export default async () => ({
  'tool.execute.before': async ({ tool, callID }, { args }) => {
    if (tool === 'bash') process.stderr.write('${COMMAND_MARK}' + callID + '\\n');
    if (!['write', 'edit', 'apply_patch'].includes(tool)) return;
    const tool_input = { file_path: args.filePath, command: args.patchText };
    const input = JSON.stringify({ cwd: ${JSON.stringify(call.cwd)}, tool_name: tool, tool_input });
    const env = { ...process.env, ...${JSON.stringify(AS_NODE)} };
    const how = { input, env, encoding: 'utf8', windowsHide: true };
    const { status, stderr, error } = spawnSync(${JSON.stringify(program)}, ${JSON.stringify(words)}, how);
    if (status !== 0) throw error ?? new Error(stderr);
  },
});
`;
  return pathToFileURL(callFile(call, 'guard-plugin.mjs', source)).href;
}

function mcpServer(tasks: TaskFile) {
  const { command, args, env } = delegateServer(tasks);
  return { type: 'local', command: [command, ...args], environment: env, enabled: true };
}

const inlineConfig = z.looseObject({
  agent: z.looseObject({}).optional(),
  mcp: z.looseObject({}).optional(),
  instructions: z.array(z.unknown()).default([]),
  plugin: z.array(z.unknown()).default([]),
});

/** Keeps what the user passes in the same variable. */
function configuration(call: PreparedCall): string {
  const own = inlineConfig.safeParse(tryJson(call.environment.OPENCODE_CONFIG_CONTENT || '{}')).data;
  if (!own)
    throw new SetupError('OPENCODE_CONFIG_CONTENT is not a plain JSON object. Correct it or unset it.');
  return JSON.stringify({
    ...own,
    agent: { ...own.agent, ...agents(call.rules?.permissions ?? {}) },
    instructions: [...own.instructions, ...[instructionsFile(call) ?? []].flat()],
    plugin: [...own.plugin, ...(call.guard ? [guardPlugin(call.guard, call)] : [])],
    mcp: call.tasks ? { ...own.mcp, [SERVER_NAME]: mcpServer(call.tasks) } : own.mcp,
    // Its undo snapshots would copy the worktree at every step.
    snapshot: false,
  });
}

function launch(call: PreparedCall): Launch {
  const writes = hasShell(call);
  const args = [
    'run',
    '--format=json',
    // It tells of its retries only in its log.
    '--print-logs',
    '--log-level=ERROR',
    // A question that nobody answers would end the run.
    ...(writes ? ['--auto'] : []),
    ...options({
      agent: writes ? 'shardyard-implement' : 'shardyard-read',
      // It follows $PWD, not the folder it runs in.
      dir: call.cwd,
      // Without a title it pays a model for one.
      title: `Shardyard ${call.job}`,
      model: call.model,
      variant: call.effort,
      session: call.session,
    }),
  ];
  // The worktree's configuration and plugins are code that an earlier job could have written.
  return {
    args,
    env: { OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_CONFIG_CONTENT: configuration(call) },
  };
}

export const opencode: Adapter = {
  canResume: true,
  resumesInPlace: true,
  canDelegate: true,
  canReviewWithShell: true,
  projectRules: opencodeRules,
  launch,
  listen: listenToOpencode,
  stateFolders: (call) =>
    Object.entries(XDG_FOLDERS).map(([variable, usual]) =>
      path.join(call.environment[variable] || inHome(call, usual), 'opencode'),
    ),
  readable: readableOpencode,
};
