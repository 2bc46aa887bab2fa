import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { SetupError } from '../base/errors';
import { pathWithin, unlessMissing } from '../base/files';
import { describeExit, formatCommand, runProcess, type Command, type ProcessResult } from '../base/process';
import { tail } from '../base/text';
import { protectionFor } from '../git/isolation/protection';
import type { Worktree } from '../git/worktree/worktree';
import type { GateResult } from './gate';

const TIMEOUT_MINUTES = 30;
const OUTPUT_CHARS = 4000;
/** What sh and batch files exit with when a program is missing or cannot be run. */
const NOT_STARTED = [126, 127, 9009];
/** cmd.exe itself exits with 1, so only its last words tell. */
const CMD_COMPLAINT =
  /is not recognized as an internal or external command,\s+operable program or batch file\.\s*$/;
const SHELL_COMPLAINT = /([^\s:]+): (?:not found|No such file or directory|Permission denied)\s*$/gm;
const SCRIPT_COMPLAINT = /^([^:\n]+): (?:line )?\d+: .*not found\s*$/gm;
const ADVICE = 'Correct the command, or install what it needs; `setup` installs things in each worktree.';

/** For a plan's own verification command, which may rely on what its job writes. */
export interface CommandOptions {
  /** From the root. */
  cwd?: string;
  env?: Record<string, string>;
  expectExitCode?: number;
  timeoutMs?: number;
  /** The job's files. A command that one of them cannot find is the job's fault. */
  changed?: string[];
}

/** Whether the exit code is the program's own answer. */
export function ranToEnd({ exitCode, timedOut, stderr }: ProcessResult): boolean {
  if (exitCode === 1 && CMD_COMPLAINT.test(stderr)) return false;
  return !timedOut && exitCode !== null && !NOT_STARTED.includes(exitCode);
}

const failure = (message: string): GateResult => ({ problems: [{ message: message.trim() }], unchecked: [] });

export async function checkCommand(
  command: Command,
  worktree: Worktree,
  signal?: AbortSignal,
  options?: CommandOptions,
): Promise<GateResult> {
  if (worktree.setupFailure) return failure(worktree.setupFailure);
  const name = `\`${formatCommand(command)}\``;
  const { cwd: folder = '.', expectExitCode = 0, timeoutMs = TIMEOUT_MINUTES * 60_000 } = options ?? {};
  const cwd = folderIn(worktree, folder);
  if (!cwd) return failure(`${name} runs in ${folder}, which is not a folder in the worktree.`);
  const program = typeof command === 'string' ? undefined : command[0];
  if (options && program && /[\\/]/.test(program) && isUnwrittenScript(program, cwd)) {
    return failure(`${name} cannot start: ${program} is missing or is not executable.`);
  }

  let output = '';
  const collect = (text: string) => (output = (output + text).slice(-4 * OUTPUT_CHARS));
  const result = await runProcess(command, {
    cwd,
    // Without CI, several test runners watch for changes and never exit.
    env: { ...worktree.admitProgram(), CI: 'true', ...options?.env, ...worktree.marker },
    protection: protectionFor(worktree),
    signal,
    timeoutMs,
    keep: OUTPUT_CHARS,
    onStdout: collect,
    onStderr: collect,
  }).catch((error: unknown) => {
    throw error instanceof SetupError ? new SetupError(`${error.message} ${ADVICE}`) : error;
  });
  signal?.throwIfAborted();
  if (result.exitCode === expectExitCode && !result.timedOut) return { problems: [], unchecked: [] };

  const ending = `${name} ${describeExit(result)}`;
  const printed = tail(stripVTControlCharacters(output), OUTPUT_CHARS);
  if (options && result.timedOut) return failure(`${ending} after ${timeoutMs / 1000} s.\n${printed}`);
  const missing = [...result.stderr.matchAll(SHELL_COMPLAINT)].at(-1)?.[1];
  const lacksScript = options && result.exitCode !== null && missing && isUnwrittenScript(missing, cwd);
  const isOwnFault = [...result.stderr.matchAll(SCRIPT_COMPLAINT)].some(([, script = '']) =>
    options?.changed?.includes(pathWithin(worktree.workTree, path.resolve(cwd, script)) ?? ''),
  );
  if (!ranToEnd(result) && !lacksScript && !isOwnFault) {
    const remedy = result.timedOut ? `Make it finish within ${TIMEOUT_MINUTES} minutes.` : ADVICE;
    throw new SetupError(`${ending}, so it checked nothing. ${remedy}\n${printed}`.trim());
  }
  return failure(`${ending}${expectExitCode === 0 ? '' : `, not ${expectExitCode}`}.\n${printed}`);
}

/** Undefined when it is missing, or a link leads out. Throws a SetupError when the path itself does. */
export function folderIn({ workTree }: { workTree: string }, folder: string): string | undefined {
  const target = path.resolve(workTree, folder);
  if (pathWithin(workTree, target) === undefined) {
    throw new SetupError(`A command cannot run in ${folder}. Name a folder inside the repository.`);
  }
  const real = unlessMissing(() => realpathSync(target));
  const isInside = real !== undefined && pathWithin(realpathSync(workTree), real) !== undefined;
  return isInside && statSync(real).isDirectory() ? target : undefined;
}

/** A file of the repository that cannot be run, as against a program that is not installed. */
function isUnwrittenScript(name: string, cwd: string): boolean {
  const isInstalled = path.isAbsolute(name) || /(^|[\\/])(node_modules|\.?venv)[\\/]/.test(name);
  if (isInstalled || !/[\\/]|\.(ba)?sh$/.test(name)) return false;
  try {
    accessSync(path.resolve(cwd, name), constants.X_OK);
    return false;
  } catch {
    return true;
  }
}
