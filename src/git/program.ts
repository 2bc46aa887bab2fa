import path from 'node:path';
import { simpleGit, type SimpleGit } from 'simple-git';
import { SetupError } from '../base/errors';
import { findProgram, whereSought } from '../base/programs';

const found = new Map<string, string>();

/** The git that SHARDYARD_GIT names, or the one on PATH. */
export function gitProgram(): string {
  const chosen = process.env.SHARDYARD_GIT;
  const name = chosen || 'git';
  const program = found.get(name) ?? findProgram(name, process.cwd());
  if (!program) {
    const where = whereSought(name, process.cwd());
    throw new SetupError(
      chosen
        ? `git was not found: ${chosen} ${where}. Correct SHARDYARD_GIT, or git.path in the editor.`
        : `git was not found: it ${where}. Install it, or name it in SHARDYARD_GIT, or in git.path in the editor.`,
    );
  }
  found.set(name, program);
  return program;
}

/** On Windows it is git's own, since the bash on PATH there starts WSL, which has other files and programs. */
export function findBash(): string | undefined {
  if (process.platform !== 'win32') return findProgram('bash', process.cwd());
  // git.exe lies in cmd, bin or mingw64/bin.
  const folder = path.dirname(gitProgram());
  return findProgram('../bin/bash', folder) ?? findProgram('../../bin/bash', folder);
}

/** For everyday commands. simple-git refuses a path such as "Program Files (x86)" unless told that it is the user's own. */
export const everydayGit = (folder: string): SimpleGit =>
  simpleGit(folder, { binary: gitProgram(), unsafe: { allowUnsafeCustomBinary: true } });
