import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { unlessMissing } from '../../base/files';
import { scopeMatcher } from '../../base/glob';
import { clip } from '../../base/text';
import { failedTests } from '../../gates/failed-tests';
import type { GateProblem } from '../../gates/gate';
import { outsideCauses, type OutsideCause } from '../../gates/outside-causes';
import type { Worktree } from '../../git/worktree/worktree';
import type { Job } from '../../plan/manifest';
import { subjectOf } from '../../plan/ordering/file-cues';
import { isVerification, scopeOf } from '../model/spec';
import { leasePrepared, type SetupContext } from './setup';

/** Of databases, queues and the like, which a job uses but does not write. */
const SERVICE_PORT = /^(1433|1521|2375|3306|4222|4566|5432|5672|6379|9042|9092|9200|11211|27017)$/;
const PYTHON_TOOL = /^(pytest|mypy|ruff|flake8|black|coverage|tox|pip)$/;
const SERVES = /\.listen\(|ListenAndServe|serve_forever|TcpListener|uvicorn\.run|\bapp\.run\(|\.serve\(/;
const IN_BACKGROUND = /(?<![&>|])&(?![&>])/;
const PACKAGE_LISTS = ['package.json', 'pyproject.toml', 'requirements.txt', 'requirements-dev.txt'];
const REPAIRS = /\b(fix|repair|failing|broken|pass|green)\b/i;
const MAX_READ_BYTES = 1_000_000;

/** The jobs whose work a command runs on, the files that they changed, and the commit from before them. */
export interface Suspects {
  jobs: readonly Job[];
  changed: string[];
  base: string;
  landed?: boolean;
}

interface FailedCommand extends Suspects {
  problems: GateProblem[];
  /** The failed command, and those that ran before it. */
  lines: string[];
  /** Still shows the work. */
  worktree: Worktree;
  runIn: (worktree: Worktree) => Promise<GateProblem[]>;
}

const causesIn = (problems: GateProblem[]) =>
  // The first line repeats the command.
  problems.flatMap(({ message }) => outsideCauses(message.replace(/^`[^]*?` exited with .*/, '')));

/**
 * Throws a SetupError when the command lacks something outside the repository, and lacks it on the base too.
 * Failing on the base is not enough, as most jobs exist to make a failing command pass.
 */
export async function requireOwnFailure(context: SetupContext, failed: FailedCommand): Promise<void> {
  const suspects: OutsideCause[] = [];
  for (const cause of causesIn(failed.problems)) if (!(await isUpToJobs(cause, failed))) suspects.push(cause);
  // A line that names no port may be about the same server as one that does.
  const servers = causesIn(failed.problems).filter((it) => it.kind === 'service' && it.subject);
  const candidates = suspects.filter((it) => it.kind !== 'service' || it.subject || servers.length === 0);
  if (candidates.length === 0) return;
  const before = failed.changed.length > 0 ? causesIn(await runOnBase(context, failed)) : candidates;
  const cause = candidates.find((it) => before.some((b) => b.kind === it.kind && b.subject === it.subject));
  if (!cause) return;
  const otherwise = failed.landed ? '' : ' If it is for the agent to solve, retry the job with a note.';
  throw new SetupError(
    `A command also fails on the starting commit, for a reason outside the repository: ${clip(cause.line, 200)}\n` +
      `Start or install what it needs, then dispatch again; the work is kept.${otherwise}\n${failed.problems[0]?.message ?? ''}`,
  );
}

/**
 * Whether a command from a task's steps fails only in tests that are not the task's, and that failed
 * before it in just the same way. A check, or a task that is to fix something, answers for every test.
 * Another job's command has to fail on `passedOn` too, since later work may have outdated it.
 */
export async function failsAsBefore(
  context: SetupContext,
  failed: FailedCommand,
  passedOn?: string,
): Promise<boolean> {
  const { jobs, changed, lines, problems } = failed;
  const [job] = jobs;
  if (passedOn !== undefined) {
    await requireOwnFailure(context, failed);
    return (await runOnBase(context, { ...failed, base: passedOn })).length > 0;
  }
  const now = failedTests(problems[0]?.message ?? '');
  if (!now || !job || changed.length === 0 || isVerification(job) || REPAIRS.test(job.title)) return false;
  const { body = '' } = job;
  const subjects = new Set([...changed, ...job.write_allowed].map(moduleOf));
  const isOwn = (file: string) => body.includes(path.posix.basename(file)) || subjects.has(moduleOf(file));
  if (!body.includes(lines.at(-1) ?? '') || now.files.some(isOwn)) return false;
  return failedTests((await runOnBase(context, failed))[0]?.message ?? '')?.summary === now.summary;
}

/** What a source file and its test share, with their folder: `tracker` may be the name of several. */
function moduleOf(file: string): string {
  const folders = path.posix
    .dirname(file)
    .split('/')
    .filter((it) => !/^(\.|src|lib|_*tests?_*|spec)$/.test(it));
  return `${folders.at(-1) ?? ''}/${subjectOf(file)}`;
}

async function runOnBase(context: SetupContext, { base, runIn }: FailedCommand): Promise<GateProblem[]> {
  const lease = await leasePrepared(context, base);
  try {
    return await runIn(lease.worktree);
  } catch (error) {
    // The command may need what the jobs have added in order to start at all.
    if (error instanceof SetupError) return [];
    throw error;
  } finally {
    lease.worktree.stopProcesses();
    lease.release();
  }
}

/** Whether it may be the task of these jobs to provide what is missing, or to do without it. */
async function isUpToJobs({ kind, subject }: OutsideCause, failed: FailedCommand): Promise<boolean> {
  const { jobs, changed, lines, worktree } = failed;
  const mayWrite = (file: string) => jobs.some((job) => scopeMatcher(scopeOf(job))(file));
  const tasks = jobs.map(({ title, body }) => `${title}\n${body ?? ''}`).join('\n');
  const asked = lines.reduce((text, line) => text.replaceAll(line, ''), tasks);
  const isNamedIn = (text: string) =>
    !!subject && text.split(/[^\w@/.+-]+|\.(?!\w)|(?<=\d)\//).includes(subject);
  const written = () => changed.map((file) => textOf(path.join(worktree.workTree, file))).join('\n');
  const isOwnFile = [...changed, ...jobs.flatMap((job) => job.write_allowed)].some((file) =>
    file.split('/').some((part) => path.parse(part).name === subject),
  );
  const isToBeAdded = isNamedIn(asked) && PACKAGE_LISTS.some(mayWrite);
  switch (kind) {
    case 'machine':
      return false;
    case 'variable':
      return isNamedIn(asked);
    case 'program':
      return (!!subject && isOwnFile) || isToBeAdded;
    case 'package': {
      if (PYTHON_TOOL.test(subject)) return isToBeAdded;
      const places = [`${subject}.py`, `${subject}/__init__.py`].flatMap((it) => [it, `src/${it}`]);
      if (isOwnFile || isNamedIn(asked) || [...places, ...PACKAGE_LISTS].some(mayWrite)) return true;
      return (await worktree.tracked([`:(glob)**/${subject}.*`, `:(glob)**/${subject}/**`])).length > 0;
    }
    case 'service': {
      if (SERVICE_PORT.test(subject)) return false;
      const offset = Number(subject) - Number(worktree.variable('SHARDYARD_PORT'));
      const startsServer = (offset >= 0 && offset < 10) || lines.some((line) => IN_BACKGROUND.test(line));
      return startsServer || isNamedIn(asked) || SERVES.test(written());
    }
  }
}

function textOf(file: string): string {
  const stats = unlessMissing(() => statSync(file));
  return stats?.isFile() && stats.size < MAX_READ_BYTES ? readFileSync(file, 'utf8') : '';
}
