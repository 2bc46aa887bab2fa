import { isUtf8 } from 'node:buffer';
import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { scopeMatcher } from '../../base/glob';
import { runProcess } from '../../base/process';
import { isRegularFile, readBlobs, updatedTree, type ChangedFile } from '../../git/objects';
import { gitLine } from '../../git/plumbing';
import { isLfsPointer } from '../../git/worktree/filters';
import type { Worktree } from '../../git/worktree/worktree';
import type { Change } from '../gate';
import { findOrigins } from '../history';
import { findLinter, linterEnvironment } from '../linting/session';
import { stagesFor } from '../linting/stage';
import { FILE, type Formatter } from './formatters';

const TIMEOUT_MS = 60_000;
const MAX_BYTES = 1_000_000;

/** Their exact bytes matter, or a tool writes them. */
const KEPT_AS_WRITTEN =
  /(^|\/)(_*(fixtures?|snapshots?|templates?)_*|test[-_]?data|golden|vendor|node_modules)\/|(-lock|shrinkwrap|\.min)\.\w+$/i;

/** Each file with its formatter. One whose settings the change edits is left out, since the base has the old ones. */
export function toFormat(files: readonly ChangedFile[], formatters: readonly Formatter[]) {
  const isEdited = ({ settings }: Formatter) =>
    !!settings && files.some((file) => new RegExp(settings).test(path.posix.basename(file.path)));
  const takers = formatters.map((it) => ({ it, takes: scopeMatcher({ allow: it.files, deny: [] }) }));
  return files.flatMap(({ path: file, after }) => {
    const formatter = takers.find(({ takes }) => takes(file))?.it;
    const isWanted = formatter && isRegularFile(after) && !KEPT_AS_WRITTEN.test(file) && !isEdited(formatter);
    return isWanted ? [{ file, formatter, ...after }] : [];
  });
}

/** Runs `work` with an empty file at that path, unless one is there. Throws if a link or a file is in the way. */
async function withFileAt<T>(root: string, file: string, work: () => Promise<T>): Promise<T> {
  const steps = file.split('/').map((_, at, names) => path.join(root, ...names.slice(0, at + 1)));
  const firstNew = steps.find((step) => {
    const found = lstatSync(step, { throwIfNoEntry: false });
    if (found?.isSymbolicLink()) throw new Error(`${step} is a link.`);
    return !found;
  });
  if (firstNew === undefined) return work();
  try {
    mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    writeFileSync(path.join(root, file), '');
    return await work();
  } finally {
    rmSync(firstNew, { recursive: true, force: true });
  }
}

/**
 * The change's tree with its files formatted, or undefined when that alters nothing. The worktree must show the base:
 * a formatter's settings can be code, and no gate has seen the job's yet.
 */
export async function formattedTree(
  change: Change,
  worktree: Worktree,
  formatters: readonly Formatter[],
  signal?: AbortSignal,
): Promise<string | undefined> {
  const stageOf = stagesFor(worktree, change.base);
  /** Undefined when the formatter cannot say, as for a syntax error, which is for the gates to report. */
  const format = async (formatter: Formatter, file: string, oid: string) => {
    const [bytes] = await readBlobs(change.place, [oid]);
    if (!bytes || bytes.length > MAX_BYTES || !isUtf8(bytes) || isLfsPointer(bytes)) return undefined;
    const input = bytes.toString();
    const stage = stageOf(formatter);
    await stage.show(change.base);
    const cwd = path.join(stage.root, formatter.folder ?? '.');
    const name = `./${path.posix.relative(`/${formatter.folder ?? '.'}`, `/${file}`)}`;
    const args = formatter.command.slice(1).map((word) => (word === FILE ? name : word));
    const env = { ...stage.env, ...linterEnvironment(formatter) };
    const options = { cwd, env, input, signal, timeoutMs: TIMEOUT_MS };
    const run = async () => runProcess([...findLinter(formatter, worktree.workTree), ...args], options);
    const running = formatter.needsFile ? withFileAt(stage.root, file, run) : run();
    const result = await running.catch(() => undefined);
    if (result?.exitCode !== 0 || result.truncated || (input.trim() && !result.stdout.trim()))
      return undefined;
    return { text: result.stdout, isSame: result.stdout === input };
  };

  const origins = await findOrigins(change);
  const entries: string[] = [];
  for (const { file, formatter, mode, oid } of toFormat(change.files, formatters)) {
    if (signal?.aborted) return undefined;
    const now = await format(formatter, file, oid);
    if (!now || now.isSame) continue;
    // Formatting a file that was not formatted before would bury the job's change.
    const origin = origins.get(file);
    if (origin && !(await format(formatter, origin.path, origin.oid))?.isSame) continue;
    const store = ['hash-object', '-w', '--no-filters', '--stdin'];
    entries.push(`${mode} ${await gitLine(change.place, store, { input: now.text })}\t${file}\0`);
  }
  if (entries.length === 0) return undefined;
  return updatedTree(change.place, change.tree, ['--index-info'], entries.join(''));
}
