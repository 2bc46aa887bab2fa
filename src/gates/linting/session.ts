import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { CONFIG_FILE } from '../../base/config';
import { SetupError } from '../../base/errors';
import { pathWithin } from '../../base/files';
import { describeExit, formatCommand, runProcess, type ProcessResult } from '../../base/process';
import { findProgram, PYTHON_IN_UTF8 } from '../../base/programs';
import { clip, tail } from '../../base/text';
import { ranToEnd } from '../command';
import type { Linter } from './linter';

const TIMEOUT_MS = 10 * 60_000;
/** Node's and Python's, which would crowd out the cause. */
const STACK_FRAME = /\n\s+at .*|\n {2}File ".*(\r?\n {4}.*)*/g;

export interface LintSite {
  /** The folder that shows the tree. */
  root: string;
  /** The worktree, where `setup` may have installed the program. */
  workTree: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** One linter's program, ready to be called on one tree. Folders are given from the root. */
export class Session {
  readonly root: string;
  private readonly program: string[];

  constructor(
    private readonly linter: Linter,
    private readonly site: LintSite,
  ) {
    this.root = realpathSync(site.root);
    this.program = findLinter(linter, site.workTree);
  }

  /** Throws a SetupError unless the exit code is the linter's own answer. */
  async run(args: string[], folder: string, env?: NodeJS.ProcessEnv): Promise<ProcessResult> {
    const { signal } = this.site;
    const result = await runProcess([...this.program, ...args], {
      cwd: path.join(this.root, folder),
      env: { ...this.site.env, ...linterEnvironment(this.linter), ...env },
      signal,
      timeoutMs: TIMEOUT_MS,
    });
    signal?.throwIfAborted();
    if (result.truncated) throw this.cannotRun('printed more than can be read', result);
    if (!ranToEnd(result)) throw this.cannotRun(describeExit(result), result);
    return result;
  }

  /** The repository's name for a path that the linter printed in that folder, if it has such a file. */
  locate(printed: string, folder: string): string | undefined {
    const file = path.resolve(this.root, folder, printed);
    return (printed && existsSync(file) && pathWithin(this.root, file)) || undefined;
  }

  cannotRun(what: string, { stdout, stderr }: ProcessResult): SetupError {
    const { name, command } = this.linter;
    const output = [clip(stderr.replace(STACK_FRAME, '').trim(), 1500), tail(stdout, 500)].filter(Boolean);
    const advice =
      `Check that \`${formatCommand(command)}\` works in a fresh clone; ` +
      `\`setup\` in ${CONFIG_FILE} can install or generate what it needs.`;
    return new SetupError([`The linter ${name} ${what}. ${advice}`, ...output].join('\n'));
  }
}

export const linterEnvironment = ({
  env,
  isNodeScript,
}: Pick<Linter, 'env' | 'isNodeScript'>): NodeJS.ProcessEnv => ({
  ...PYTHON_IN_UTF8,
  ...env,
  ...(isNodeScript && { ELECTRON_RUN_AS_NODE: '1' }),
});

export function findLinter(
  linter: Pick<Linter, 'name' | 'programs' | 'isNodeScript'>,
  workTree: string,
): string[] {
  for (const candidate of linter.programs) {
    const script = path.resolve(workTree, candidate);
    if (linter.isNodeScript && existsSync(script)) return [process.execPath, script];
    const program = findProgram(candidate, workTree);
    if (program) return [program];
  }
  throw new SetupError(
    `The linter ${linter.name} was not found at ${linter.programs.join(', ')}. ` +
      `Install it, or have \`setup\` in ${CONFIG_FILE} install it.`,
  );
}
