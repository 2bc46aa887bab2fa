import { existsSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../base/errors';
import { describeExit, runProcess, type Command } from '../base/process';
import { findProgram, startOfFile, whereSought } from '../base/programs';
import { tail } from '../base/text';
import type { Worktree } from '../git/worktree/worktree';
import type { Linter } from './linting/linter';
import { runLinter } from './linting/run';
import { findLinter, linterEnvironment } from './linting/session';
import { stagesFor } from './linting/stage';

const TIMEOUT_MS = 60_000;

/** Throws a SetupError unless the linter starts. Only those whose behaviour is known are run. */
export async function requireLinter(linter: Linter, worktree: Worktree, signal: AbortSignal): Promise<void> {
  const cwd = worktree.workTree;
  const program = findLinter(linter, cwd);
  const file = program.at(-1) ?? '';
  if (!linter.isNodeScript) requireInterpreter(file, cwd);
  if (linter.trial) {
    const stage = stagesFor(worktree, worktree.head)(linter);
    await stage.show(worktree.head);
    // An earlier job of a resumed run may have removed one.
    const files = linter.trial.filter((it) => existsSync(path.join(stage.root, it)));
    await runLinter(linter, files, { ...stage, workTree: cwd, signal });
    return;
  }
  if (!['eslint', 'ruff', 'biome', 'flake8'].includes(path.parse(file).name)) return;
  const env = { ...worktree.admitProgram(), ...linterEnvironment(linter) };
  const result = await runProcess([...program, '--version'], { cwd, env, signal, timeoutMs: TIMEOUT_MS });
  signal.throwIfAborted();
  if (result.exitCode === 0) return;
  throw new SetupError(
    `The linter ${linter.name} does not start: ${file} ${describeExit(result)}. Install it again.\n${tail(result.stderr)}`,
  );
}

/** The program that a command starts with, where that is plain without running it. */
export function programOf(command: Command): string | undefined {
  if (typeof command !== 'string') return command[0];
  if (process.platform === 'win32' || command.includes('||')) return undefined;
  return /^\s*(?:(?!PATH=)\w+=[\w./:,-]*\s+)*(\.?\/?\w[\w./@+-]*)(?:\s+(?![\s(])|\s*$)/.exec(command)?.[1];
}

/** Throws a SetupError unless the program that `programOf` told is there. */
export async function requireProgram(
  program: string,
  purpose: string,
  { workTree }: Worktree,
): Promise<void> {
  const file = findProgram(program, workTree);
  if (file) {
    requireInterpreter(file, workTree);
    return;
  }
  if (process.platform !== 'win32' && !program.includes('/')) {
    const builtIn = await runProcess(['/bin/sh', '-c', 'command -v "$0"', program], { cwd: workTree });
    if (builtIn.exitCode === 0) return;
  }
  throw new SetupError(
    `${purpose} cannot start: ${program} ${whereSought(program, workTree)}. ` +
      'Install it, have `setup` install it, or correct the command.',
  );
}

function requireInterpreter(script: string, workTree: string): void {
  if (process.platform === 'win32') return;
  const interpreter = /^#! *(?:\S*\/env +(?:-S +)?)?([\w/][\w./+-]*)\s/.exec(startOfFile(script))?.[1];
  if (!interpreter || findProgram(interpreter, workTree)) return;
  throw new SetupError(
    `${script} cannot start: its interpreter ${interpreter} ${whereSought(interpreter, workTree)}. Install it.`,
  );
}
