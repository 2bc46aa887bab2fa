import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import type { Adapter, Launch, PreparedCall } from '../adapter';
import { listenToGemini, readableGemini } from './gemini-events';
import { READ_ONLY_POLICY, scopePolicy } from './gemini-policy';
import { inHome, options } from './launching';

const ESCAPE_NOTE =
  'Below, a backslash was put before each at sign. It is not part of the text: leave it out of what you write or quote.';

/** Gemini runs a leading "/" as a command, and takes "@word" as an order to attach the files that match it. */
function asPlainText(prompt: string): string {
  if (prompt.includes('@')) return `${ESCAPE_NOTE}\n\n${prompt.replaceAll('@', '\\@')}`;
  return prompt.replace(/^(?=\s*\/)/, 'Task:\n');
}

/** Gemini would take a path with a comma for two, find neither, and run without the policy. */
function policyFile({ folder }: PreparedCall, policy: string): string | undefined {
  const file = path.join(folder, 'policy.toml');
  writeFileSync(file, policy);
  return file.includes(',') ? undefined : file;
}

function permissions(call: PreparedCall): string[] {
  if (call.role === 'implement') {
    // The patterns know only POSIX paths.
    const scope = process.platform === 'win32' ? undefined : call.scope;
    // As --policy, it would replace the user's own policies.
    const policy = scope && policyFile(call, scopePolicy(scope, call.cwd));
    return options({ 'approval-mode': 'yolo', 'admin-policy': policy });
  }
  const policy = policyFile(call, READ_ONLY_POLICY);
  if (!policy) {
    throw new SetupError(
      `Gemini CLI cannot be made read-only, because the path ${call.folder} has a comma. Rename that folder.`,
    );
  }
  // The admin tier outranks all of the user's settings, but is ignored where the system has policies of its own.
  return options({ 'approval-mode': 'default', policy, 'admin-policy': policy, extensions: 'none' });
}

const launch = (call: PreparedCall): Launch => ({
  args: [
    '--skip-trust',
    '--output-format=stream-json',
    ...permissions(call),
    ...options({ model: call.model, resume: call.session }),
  ],
  // Settings are read before --skip-trust takes effect, so the worktree's hooks and MCP servers are left out.
  // A relaunched process would inherit the trust and load them.
  env: { GEMINI_CLI_NO_RELAUNCH: 'true', GEMINI_CLI_TRUST_WORKSPACE: 'false' },
  input: asPlainText(call.prompt),
});

export const gemini: Adapter = {
  canResume: true,
  // Outside ACP, only a settings file that root owns can give it an MCP server for one call.
  canDelegate: false,
  tierModels: new Map([
    ['frontier', 'pro'],
    ['deep', 'pro'],
    ['standard', 'pro'],
    ['light', 'flash'],
  ]),
  launch,
  listen: listenToGemini,
  stateFolders: (call) => [path.join(call.environment.GEMINI_CLI_HOME || inHome(call), '.gemini')],
  readable: readableGemini,
};
