import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { ZodError } from 'zod';
import { CONFIG_FILE } from '../../base/config';
import { messageOf, SetupError } from '../../base/errors';
import { pathWithin } from '../../base/files';
import { describeExit, formatCommand, runProcess, type ProcessResult } from '../../base/process';
import { findProgram } from '../../base/programs';
import { clip, tail } from '../../base/text';
import { ranToEnd } from '../command';
import { FORMATS, type LintProblem, type Report } from './formats';
import { FILES, type Linter } from './linter';

const TIMEOUT_MS = 10 * 60_000;
/** cmd.exe takes 8,191 characters, and quoting can double a name. */
const BATCH_CHARS = process.platform === 'win32' ? 3500 : 60_000;

export interface LintSite {
  /** The folder that shows the tree. */
  root: string;
  /** The worktree, where `setup` may have installed the program. */
  workTree: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Runs a linter on these files. `isWarning` is left only on what the linter itself tolerates. */
export async function runLinter(linter: Linter, files: readonly string[], site: LintSite): Promise<Report> {
  const root = realpathSync(site.root);
  const cwd = path.join(root, linter.folder ?? '.');
  const program = findLinter(linter, site.workTree);
  const env = { ...site.env, ...linterEnvironment(linter) };
  const locate = (printed: string) => {
    const file = path.resolve(cwd, printed);
    return (existsSync(file) && pathWithin(root, file)) || undefined;
  };
  const run = async (args: string[]) => {
    const result = await runProcess([...program, ...args], {
      cwd,
      env,
      signal: site.signal,
      timeoutMs: TIMEOUT_MS,
    });
    site.signal?.throwIfAborted();
    if (result.truncated) throw cannotRun(linter, 'printed more than can be read', result);
    if (!ranToEnd(result)) throw cannotRun(linter, describeExit(result), result);
    return result;
  };

  const reports: Report[] = [];
  for (const batch of linter.command.includes(FILES) ? inBatches(files) : [[]]) {
    const names = batch.map((file) => asOperand(path.posix.relative(`/${linter.folder ?? ''}`, `/${file}`)));
    const args = linter.command.slice(1).flatMap((word) => (word === FILES ? names : word));
    const report = readReport(linter, await run(args), cwd, locate);
    if (linter.listFlag) {
      const listed = new Set((await run([...args, linter.listFlag])).stdout.split(/\r?\n/).map(locate));
      report.ignored = batch.filter((file) => !listed.has(file));
    }
    reports.push(report);
  }
  // A message that names the folder would differ from one worktree to the next.
  const relative = (it: LintProblem) => ({ ...it, message: it.message.replaceAll(root + path.sep, '') });
  return {
    problems: reports.flatMap((report) => report.problems).map(relative),
    ignored: reports.flatMap((report) => report.ignored),
  };
}

export const linterEnvironment = ({ env, isNodeScript }: Linter): NodeJS.ProcessEnv => ({
  ...env,
  ...(isNodeScript && { ELECTRON_RUN_AS_NODE: '1' }),
});

export function findLinter(linter: Linter, workTree: string): string[] {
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

function inBatches(files: readonly string[]): string[][] {
  const batches: string[][] = [];
  let room = 0;
  for (const file of files) {
    if (file.length >= room) {
      batches.push([]);
      room = BATCH_CHARS;
    }
    batches.at(-1)?.push(file);
    room -= file.length + 1;
  }
  return batches;
}

/** Not every program knows `--`, and to some `@name` is a file of options and `!name` a negated pattern. */
const asOperand = (file: string) => (/^[\w.]/.test(file) ? file : `./${file}`);

function readReport(
  linter: Linter,
  result: ProcessResult,
  cwd: string,
  locate: (printed: string) => string | undefined,
): Report {
  const { format, command } = linter;
  const exit = describeExit(result);
  const failed = result.exitCode !== 0;
  const crashed = ['eslint', 'ruff'].includes(format) && failed && result.exitCode !== 1;
  if (crashed) throw cannotRun(linter, exit, result);
  let report;
  try {
    report = FORMATS[format]({ ...result, cwd, locate });
  } catch (error) {
    const isGarbled = error instanceof SyntaxError || error instanceof ZodError;
    const cause = isGarbled ? `its output is not in the format "${format}"` : messageOf(error);
    throw cannotRun(linter, `${exit}, and ${cause}`, result);
  }
  if (!failed) return report;
  if (report.problems.length === 0) {
    throw cannotRun(linter, `${exit} but named no problem in the format "${format}"`, result);
  }
  const failsOnWarnings =
    format === 'lines' ||
    command.some((word) => word.startsWith('--max-warnings')) ||
    report.problems.every((problem) => problem.isWarning);
  if (failsOnWarnings) for (const problem of report.problems) problem.isWarning = false;
  return report;
}

function cannotRun(linter: Linter, what: string, { stdout, stderr }: ProcessResult): SetupError {
  // Node prints the cause above a long stack.
  const output = [clip(stderr.replace(/\n\s+at .*/g, '').trim(), 1500), tail(stdout, 500)].filter(Boolean);
  const advice =
    `Check that \`${formatCommand(linter.command)}\` works in a fresh clone; ` +
    `\`setup\` in ${CONFIG_FILE} can install or generate what it needs.`;
  return new SetupError([`The linter ${linter.name} ${what}. ${advice}`, ...output].join('\n'));
}
