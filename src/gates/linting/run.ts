import path from 'node:path';
import { ZodError } from 'zod';
import { messageOf } from '../../base/errors';
import { describeExit, type ProcessResult } from '../../base/process';
import { pack } from '../../base/values';
import { FORMATS, type LintProblem, type Report } from './formats';
import { vetPackages } from './go-vet';
import { FILES, type Linter } from './linter';
import { Session, type LintSite } from './session';

/** cmd.exe takes 8,191 characters, and quoting can double a name. */
const BATCH_CHARS = process.platform === 'win32' ? 3500 : 60_000;

type FileLinter = Linter & { format: keyof typeof FORMATS };

/** Runs a linter on these files. `isWarning` is left only on what the linter itself tolerates. */
export async function runLinter(linter: Linter, files: readonly string[], site: LintSite): Promise<Report> {
  const session = new Session(linter, site);
  const { format } = linter;
  const report = await (format === 'go-vet'
    ? vetPackages(session, files)
    : lintFiles(session, { ...linter, format }, files));
  // A message that names the folder would differ from one worktree to the next.
  const relative = (it: LintProblem) => ({
    ...it,
    message: it.message.replaceAll(session.root + path.sep, ''),
  });
  return { ...report, problems: report.problems.map(relative) };
}

async function lintFiles(session: Session, linter: FileLinter, files: readonly string[]): Promise<Report> {
  const { command, folder = '.', listFlag, skips } = linter;
  const fromFolder = (file: string) => path.posix.relative(`/${folder}`, `/${file}`);
  const isSkipped = (file: string) => skips !== undefined && new RegExp(skips).test(fromFolder(file));
  const reports: Report[] = [{ problems: [], ignored: files.filter(isSkipped) }];
  const wanted = files.filter((it) => !isSkipped(it));
  for (const batch of command.includes(FILES) ? pack(wanted, BATCH_CHARS, 1) : [[]]) {
    const names = batch.map((file) => asOperand(fromFolder(file)));
    const args = command.slice(1).flatMap((word) => (word === FILES ? names : word));
    const report = readReport(session, linter, await session.run(args, folder));
    if (listFlag) {
      // Biome lists files only with its default reporter, and puts a dash before each.
      const { stdout } = await session.run(
        [...args.filter((it) => !it.startsWith('--reporter=')), listFlag],
        folder,
      );
      const listed = new Set(
        stdout.split(/\r?\n/).map((it) => session.locate(it.replace(/^ +- /, ''), folder)),
      );
      report.ignored = batch.filter((file) => !listed.has(file));
    }
    reports.push(report);
  }
  return { problems: reports.flatMap((it) => it.problems), ignored: reports.flatMap((it) => it.ignored) };
}

/** Not every program knows `--`, and to some `@name` is a file of options and `!name` a negated pattern. */
const asOperand = (file: string) => (/^[\w.]/.test(file) ? file : `./${file}`);

function readReport(
  session: Session,
  { format, command, folder = '.' }: FileLinter,
  result: ProcessResult,
): Report {
  const cwd = path.join(session.root, folder);
  const locate = (printed: string) => session.locate(printed, folder);
  const exit = describeExit(result);
  const failed = result.exitCode !== 0;
  const crashed = !['lines', 'sarif'].includes(format) && failed && result.exitCode !== 1;
  if (crashed) throw session.cannotRun(exit, result);
  let report;
  try {
    report = FORMATS[format]({ ...result, cwd, locate });
  } catch (error) {
    const isGarbled = error instanceof SyntaxError || error instanceof ZodError;
    const cause = isGarbled ? `its output is not in the format "${format}"` : messageOf(error);
    throw session.cannotRun(`${exit}, and ${cause}`, result);
  }
  if (!failed) return report;
  if (report.problems.length === 0) {
    throw session.cannotRun(`${exit} but named no problem in the format "${format}"`, result);
  }
  const failsOnWarnings =
    format === 'lines' ||
    command.some((word) => word.startsWith('--max-warnings')) ||
    report.problems.every((problem) => problem.isWarning);
  if (failsOnWarnings) for (const problem of report.problems) problem.isWarning = false;
  return report;
}
