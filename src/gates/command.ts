import { stripVTControlCharacters } from 'node:util';
import { SetupError } from '../base/errors';
import { describeExit, formatCommand, runProcess, type Command, type ProcessResult } from '../base/process';
import { tail } from '../base/text';
import type { Worktree } from '../git/worktree';
import type { GateResult } from './gate';

const TIMEOUT_MINUTES = 30;
const OUTPUT_CHARS = 4000;
/** What sh and cmd.exe exit with when a program is missing or cannot be run. */
const NOT_STARTED = [126, 127, 9009];

/** Whether the exit code is the program's own answer. */
export function ranToEnd({ exitCode, timedOut }: ProcessResult): boolean {
  return !timedOut && exitCode !== null && !NOT_STARTED.includes(exitCode);
}

export async function checkCommand(
  command: Command,
  worktree: Worktree,
  signal?: AbortSignal,
): Promise<GateResult> {
  const name = formatCommand(command);
  const advice = 'Correct the command, or install what it needs; `setup` installs things in each worktree.';
  let output = '';
  const collect = (text: string) => (output = (output + text).slice(-4 * OUTPUT_CHARS));
  const result = await runProcess(command, {
    cwd: worktree.workTree,
    // Without CI, several test runners watch for changes and never exit.
    env: { ...worktree.env, CI: 'true' },
    signal,
    timeoutMs: TIMEOUT_MINUTES * 60_000,
    keep: OUTPUT_CHARS,
    onStdout: collect,
    onStderr: collect,
  }).catch((error: unknown) => {
    throw error instanceof SetupError ? new SetupError(`${error.message} ${advice}`) : error;
  });
  signal?.throwIfAborted();

  const ending = `\`${name}\` ${describeExit(result)}`;
  const printed = tail(stripVTControlCharacters(output), OUTPUT_CHARS);
  if (!ranToEnd(result)) {
    const remedy = result.timedOut ? `Make it finish within ${TIMEOUT_MINUTES} minutes.` : advice;
    throw new SetupError(`${ending}, so it checked nothing. ${remedy}\n${printed}`.trim());
  }
  const problems = result.exitCode === 0 ? [] : [{ message: `${ending}.\n${printed}`.trim() }];
  return { problems, unchecked: [] };
}
