import { existsSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { listFolder } from '../../base/files';
import { hasShell, type Adapter, type Launch, type PreparedCall } from '../adapter';
import { geminiRules } from '../project/gemini';
import { listenToGemini, readableGemini } from './gemini-events';
import { READ_ONLY_POLICY, scopePolicy } from './gemini-policy';
import { callFile, inHome, options } from './launching';

const ESCAPE_NOTE =
  'Below, a backslash was put before each at sign. It is not part of the text: leave it out of what you write or quote.';

/** Gemini runs a leading "/" as a command, and takes "@word" as an order to attach the files that match it. */
function asPlainText(prompt: string): string {
  if (prompt.includes('@')) return `${ESCAPE_NOTE}\n\n${prompt.replaceAll('@', '\\@')}`;
  return prompt.replace(/^(?=\s*\/)/, 'Task:\n');
}

/** Gemini would take a path with a comma for two, find neither, and run without the policy. */
function policyFile(call: PreparedCall, policy: string, isRequired = true): string | undefined {
  if (!call.folder.includes(',')) return callFile(call, 'policy.toml', policy);
  if (!isRequired) return undefined;
  throw new SetupError(
    `Gemini CLI cannot be held to its rules, because the path ${call.folder} has a comma. Rename that folder.`,
  );
}

const stateFolder = (call: PreparedCall) =>
  path.join(call.environment.GEMINI_CLI_HOME || inHome(call), '.gemini');

/** Gemini keeps conversations by folder. One from another folder has to be imported from its file. */
function conversation(call: PreparedCall): Record<string, string | undefined> {
  if (!call.movedFrom) return { resume: call.session };
  const projects = path.join(stateFolder(call), 'tmp');
  const file = listFolder(projects)
    .map((project) => path.join(projects, project, 'chats'))
    .flatMap((chats) => (existsSync(chats) ? listFolder(chats) : []).map((name) => path.join(chats, name)))
    .find((it) => it.endsWith(`-${call.session?.slice(0, 8) ?? ''}.jsonl`));
  return file ? { 'session-file': file } : { resume: call.session };
}

function permissions(call: PreparedCall): string[] {
  const denied = call.rules?.denied?.join('') ?? '';
  if (hasShell(call)) {
    // The patterns know only POSIX paths.
    const scope = process.platform === 'win32' ? undefined : call.scope;
    // As --policy, it would replace the user's own policies.
    const refusals = denied + (scope ? scopePolicy(scope, call.cwd) : '');
    const policy = refusals && policyFile(call, refusals, denied !== '');
    return options({ 'approval-mode': 'yolo', 'admin-policy': policy });
  }
  // Of two rules with one priority, the first counts.
  const refusals = denied.replace(/^\s*priority\s*=.*$/gm, 'priority = 999');
  const policy = policyFile(call, refusals + READ_ONLY_POLICY);
  // The admin tier outranks all of the user's settings, but is ignored where the system has policies of its own.
  return options({ 'approval-mode': 'default', policy, 'admin-policy': policy, extensions: 'none' });
}

const launch = (call: PreparedCall): Launch => ({
  args: [
    '--skip-trust',
    '--output-format=stream-json',
    ...permissions(call),
    ...options({ model: call.model, ...conversation(call) }),
  ],
  // Settings are read before --skip-trust takes effect, so the worktree's hooks and MCP servers are left out.
  // A relaunched process would inherit the trust and load them.
  env: { GEMINI_CLI_NO_RELAUNCH: 'true', GEMINI_CLI_TRUST_WORKSPACE: 'false' },
  input: asPlainText(call.prompt),
});

export const gemini: Adapter = {
  canResume: true,
  canReviewWithShell: true,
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
  projectRules: geminiRules,
  stateFolders: (call) => [stateFolder(call)],
  readable: readableGemini,
};
