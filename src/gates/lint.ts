import path from 'node:path';
import { SetupError } from '../base/errors';
import { scopeMatcher } from '../base/glob';
import { withLock } from '../base/lock';
import { memo } from '../base/memo';
import { isRegularFile } from '../git/objects';
import type { Worktree } from '../git/worktree/worktree';
import type { Change, GateProblem, GateResult } from './gate';
import { findOrigins } from './history';
import { addedProblems } from './linting/added';
import type { Report } from './linting/formats';
import { FILES, type Linter } from './linting/linter';
import { runLinter } from './linting/run';
import { stagesFor } from './linting/stage';

const KEPT_BASELINES = 64;

/** By commit and not by blob: a file's problems also depend on the settings and on what it imports. */
const baseline = memo<Report>(KEPT_BASELINES);

/** Reports what the change added. The worktree shows `change.tree` on entry, and may be left showing the base. */
export async function checkLint(
  change: Change,
  worktree: Worktree,
  linters: readonly Linter[],
  signal?: AbortSignal,
): Promise<GateResult> {
  if (worktree.setupFailure) return { problems: [{ message: worktree.setupFailure }], unchecked: [] };
  const stageOf = stagesFor(worktree, change.tree);
  const lint = async (linter: Linter, revision: string, files: string[]): Promise<Report> => {
    const takesFiles = linter.command.includes(FILES);
    if (takesFiles && files.length === 0) return { problems: [], ignored: [] };
    const stage = stageOf(linter);
    await stage.show(revision);
    const run = () => runLinter(linter, files, { ...stage, workTree: worktree.workTree, signal });
    // One lock for all, since two exclusive linters are likely to need the same thing.
    const lock = path.join(worktree.origin.repo.commonDir, 'shardyard-turns', 'lint');
    const report = await (linter.exclusive ? withLock(lock, run, signal) : run());
    if (!takesFiles) return report;
    // Other files that it happens to reach need not be reached at the base, so they cannot be compared.
    const given = new Set<string | undefined>([undefined, ...files]);
    const problems = report.problems.filter((problem) => given.has(problem.path));
    // A failure that names only other files, such as its configuration, may have come before it read these.
    const failedElsewhere = problems.length === 0 && report.problems.some((problem) => !problem.isWarning);
    return { problems, ignored: failedElsewhere ? files : report.ignored };
  };

  const checked = new Set<string>();
  const suspects = [];
  for (const linter of linters) {
    const covers = scopeMatcher({ allow: linter.files, deny: linter.except ?? [] });
    const covered = change.files.filter((file) => covers(file.path));
    if (covered.length === 0) continue;
    // Adding or deleting a file changes its package, which must be vetted on both sides.
    const pathsAt = (side: 'before' | 'after') =>
      covered
        .filter((file) => linter.format === 'go-vet' || isRegularFile(file[side]))
        .map((file) => file.path);
    const [files, oldFiles] = [pathsAt('after'), pathsAt('before')];
    const { problems, ignored } = await lint(linter, change.tree, files);
    for (const file of files) if (!ignored.includes(file)) checked.add(file);
    if (problems.some((problem) => !problem.isWarning)) suspects.push({ linter, oldFiles, after: problems });
  }

  const problems: GateProblem[] = [];
  for (const { linter, oldFiles, after } of suspects) {
    const key = JSON.stringify([worktree.origin.repo.workTree, change.base, linter, oldFiles]);
    const { problems: before, hidden } = await baseline(key, () =>
      lint(linter, change.base, oldFiles).catch(explainBaseline),
    );
    const added = await addedProblems(change, await findOrigins(change), { before, after }, hidden);
    for (const { path, line, column, message, rule = linter.name, isWarning } of added)
      if (!isWarning) problems.push({ path, line, column, message, rule });
  }
  const unchecked = change.files.filter((file) => file.after && !checked.has(file.path));
  return { problems, unchecked: unchecked.map((file) => file.path) };
}

function explainBaseline(error: unknown): never {
  if (!(error instanceof SetupError)) throw error;
  throw new SetupError(`The code from before the job cannot be linted for comparison. ${error.message}`);
}
