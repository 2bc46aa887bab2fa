// The before-tool hook of Claude Code, Codex and opencode, built as dist/guard.js.
// They go on after exit code 0, and give the model stderr in place of the write after exit code 2.
import { readFileSync } from 'node:fs';
import { messageOf } from '../../base/errors';
import { refusalToRun, refusalToWrite, writesInScope, type WriteRule } from './write-rule';

interface ToolUse {
  hook_event_name?: string;
  cwd?: string;
  tool_name: string;
  tool_input: Record<string, unknown>;
}

const FILE_TOOLS = /^(write|edit|multiedit|notebookedit|apply_patch)$/;
const PATCHED_FILE = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

const APPROVAL = { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } };

const texts = (...values: unknown[]) => values.flat().filter((value) => typeof value === 'string');

function filesWritten({ tool_name, tool_input: input }: ToolUse): string[] {
  const patch = texts(input.command, input.cmd, input.input, input.patch).join('\n');
  const patched = [...patch.matchAll(PATCHED_FILE)].map(([, file = '']) => file.trim());
  if (!FILE_TOOLS.test(tool_name.toLowerCase())) return /apply_?patch/.test(patch) ? patched : [];
  const files = [...texts(input.file_path, input.notebook_path), ...patched];
  if (files.length === 0) throw new Error(`${tool_name} names no file`);
  return files;
}

function refusal(): string | undefined {
  try {
    const use = JSON.parse(readFileSync(0, 'utf8')) as ToolUse;
    const rule = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as WriteRule;
    const files = filesWritten(use);
    const line = use.tool_name === 'Bash' ? texts(use.tool_input.command).join('\n') : '';
    const refused = refusalToWrite(rule, files, use.cwd) ?? refusalToRun(rule, line);
    // Claude Code asks before it writes a file such as .vscode/settings.json, and nobody else is there to answer.
    const isAsked = use.hook_event_name === APPROVAL.hookEventName;
    if (isAsked && !refused && (line ? writesInScope(rule, line, use.cwd) : files.length > 0))
      console.log(JSON.stringify({ hookSpecificOutput: APPROVAL }));
    return refused;
  } catch (error) {
    return `Not written, because it could not be checked against this job's scope: ${messageOf(error)}`;
  }
}

const message = refusal();
if (message !== undefined) {
  console.error(message);
  process.exitCode = 2;
}
