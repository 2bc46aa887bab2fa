import { InvalidArgumentError, type Command } from 'commander';
import { AMOUNT_ADVICE, parseAmount, type Amount } from '../base/amounts';
import { SetupError } from '../base/errors';
import { listSome, printable } from '../base/text';
import { openRepository, type Repository } from '../git/repository';
import {
  catchUpWithGit,
  cleanedRun,
  findRun,
  loadState,
  openRuns,
  runsMatching,
  type Run,
  type RunState,
} from '../run';

export function amount(value: string): Amount {
  const parsed = parseAmount(value);
  if (parsed) return parsed;
  throw new InvalidArgumentError(`${AMOUNT_ADVICE}.`);
}

const wholeNumberFrom = (least: number) => (value: string) => {
  if (/^\d+$/.test(value) && Number(value) >= least) return Number(value);
  throw new InvalidArgumentError(`Give a whole number from ${least}.`);
};

export const positive = wholeNumberFrom(1);
export const wholeNumber = wholeNumberFrom(0);

/** The repository of the current folder, with no Apply left half done. */
export async function here(): Promise<Repository> {
  const repo = await openRepository(process.cwd());
  for (const note of await catchUpWithGit(repo)) process.stderr.write(`${printable(note)}\n`);
  return repo;
}

export const runNamed = async (name?: string) => findRun(await here(), name);

/** What a command takes after the run. */
interface Words {
  knows: (state: RunState, word: string) => boolean;
  /** For a word that is neither a run nor known to the one open run. Without it, the word counts as a mistyped run. */
  describeUnknown?: (state: RunState, word: string) => string;
}

const JOBS: Words = {
  knows: (state, word) => state.manifest.jobs.some((job) => job.id === word),
  describeUnknown: ({ id, jobs }, word) =>
    `There is no job or run "${word}". The jobs of run ${id} are: ${listSome([...jobs.keys()])}.`,
};

/** Adds a command of the form `NAME [RUN] REST`. Commander would take a lone word for the run, so it requires none. */
export const runCommand = (program: Command, name: string, rest: string): Command =>
  program.command(`${name} [run] ${rest.replace(/<(.*?)>/g, '[$1]')}`).usage(`[run] ${rest}`);

/** Tells whether such a command's words begin with a run, or with a job (or finding) of the open run. */
export async function runAndRest(
  command: Command,
  { knows, describeUnknown } = JOBS,
  unnamed = openRuns,
): Promise<[Run, ...string[]]> {
  const repo = await here();
  const [first, ...rest] = command.args;
  if (first === undefined) return [findRun(repo, undefined, unnamed)];
  const [match] = runsMatching(repo, first);
  const isAlone = rest.length === 0 && command.usage().includes('<');
  const isWholeId = match && [match.id, match.branch].includes(first) && !isAlone;
  const hasRoom = rest.length === 0 || command.usage().includes('...');
  if (isWholeId || !hasRoom) return [findRun(repo, first), ...rest];
  const open = unnamed(repo).map((run) => loadState(run));
  if (!open.some((state) => knows(state, first))) {
    const [only, another] = open;
    if (!match && only && !another && describeUnknown && !cleanedRun(repo, first))
      throw new SetupError(describeUnknown(only, first));
    return [findRun(repo, first), ...rest];
  }
  if (!match || rest[0] === undefined || !JOBS.knows(loadState(match), rest[0]))
    return [findRun(repo, undefined, unnamed), first, ...rest];
  if (first === rest[0]) return [findRun(repo, first), ...rest];
  throw new SetupError(
    `"${first}" is both a job and a part of run ${match.id}. Put the run's whole id first.`,
  );
}

export async function runAndJob(command: Command): Promise<[Run, string, ...string[]]> {
  const [run, job, ...rest] = await runAndRest(command);
  if (job !== undefined) return [run, job, ...rest];
  const jobs = loadState(run).manifest.jobs.map(({ id }) => id);
  throw new SetupError(`Name a job of run ${run.id}: ${listSome(jobs)}.`);
}
