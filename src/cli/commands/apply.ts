import { Option, type Command } from 'commander';
import { Refusal } from '../../base/errors';
import { listSome, oneLine } from '../../base/text';
import {
  APPLY_MODES,
  applyRun,
  Conflicts,
  OtherBranch,
  proposeTicks,
  takeFix,
  tickFinished,
  type ApplyMode,
  type TakeOptions,
} from '../../run/engine';
import { requireState, statusReport, type Run } from '../../run';
import { runNamed } from '../arguments';
import { toned, untilInterrupted, type Terminal } from '../terminal';
import { EXIT } from '../exit-codes';
import { printStatus } from '../output/status';
import { sync } from './sync';

interface Options {
  mode: ApplyMode;
  message?: string;
  onto?: string;
  override?: string;
  tick?: boolean;
  fix?: string;
}

const DONE: Record<ApplyMode, (branch: string, into: string) => string> = {
  merge: (branch, into) => `Merged ${branch} into ${into}.`,
  squash: (branch, into) => `Squashed ${branch} into one commit on ${into}.`,
  commits: (branch, into) => `Committed each job of ${branch} on ${into}.`,
};

export function addApplyCommand(program: Command, terminal: Terminal): void {
  program
    .command('apply [run]')
    .description("merge a run's result into your current branch")
    .addOption(
      new Option('--mode <mode>', 'merge it, squash it into one commit, or make one commit for each job')
        .choices(APPLY_MODES)
        .default('merge'),
    )
    .option('-m, --message <text>', 'the message of the merge or squash commit')
    .option(
      '--onto <branch>',
      'confirm that it goes to this branch, your current one, although the run began on another',
    )
    .option('--tick', 'tick the finished tasks in the plan')
    .option('--no-tick', 'do not ask whether to tick them')
    .option(
      '--override <reason>',
      'apply despite unfinished jobs, findings or failing tests; the reason is recorded',
    )
    .addOption(
      new Option(
        '--fix <finding>',
        'put only the reviewed fix of this finding into your files, uncommitted, whatever else blocks the run',
      ).conflicts(['mode', 'message', 'override', 'tick']),
    )
    .action(async (name: string | undefined, { fix, ...options }: Options) => {
      const run = await runNamed(name);
      if (fix !== undefined) await take(terminal, run, fix, options.onto);
      else await apply(terminal, run, options).catch((error: unknown) => offerSync(terminal, run, error));
    });
}

/** The run is not applied afterwards, since the user has yet to see how its conflicts were resolved. */
async function offerSync(terminal: Terminal, run: Run, error: unknown): Promise<void> {
  if (!(error instanceof Conflicts) || !error.sync || !terminal.interactive) throw error;
  const { branch } = error.sync;
  const question = `${error.news} Update the run from ${branch}, and have an agent resolve that?`;
  if (!(await terminal.agrees(oneLine(question)))) throw error;
  process.exitCode = (await sync(terminal, run, branch)) || EXIT.failed;
  await printStatus(terminal, run);
}

/** Tries once more if the user agrees to another branch than the run's. */
function onAgreedBranch<T>(
  terminal: Terminal,
  onto: string | undefined,
  act: (options: TakeOptions) => Promise<T>,
): Promise<T> {
  const progress = (news: string) => terminal.say([news], process.stderr);
  const attempt = (branch?: string) => untilInterrupted((signal) => act({ onto: branch, signal, progress }));
  return attempt(onto).catch(async (error: unknown) => {
    if (!(error instanceof OtherBranch) || !terminal.interactive) throw error;
    if (!(await terminal.agrees(`${error.news} Apply here?`))) throw new Refusal('Nothing was changed.');
    return attempt(error.current);
  });
}

async function take(terminal: Terminal, run: Run, finding: string, onto?: string): Promise<void> {
  const { notes } = await onAgreedBranch(terminal, onto, (options) => takeFix(run, finding, options));
  terminal.result({ ...statusReport(run, requireState(run)), ticked: [], notes }, notes);
}

async function apply(terminal: Terminal, run: Run, { override, tick, ...how }: Options): Promise<void> {
  const { into, changed, notes } = await onAgreedBranch(terminal, how.onto, (options) =>
    applyRun(run, override, { ...how, ...options }),
  );
  const state = requireState(run);
  if (!terminal.json)
    terminal.say([
      state.spec.change?.uncommitted
        ? 'The fixes are in your checkout, uncommitted.'
        : changed
          ? DONE[how.mode](run.branch, into)
          : `${run.branch} is already in ${into}.`,
      ...notes,
    ]);
  const ticks = (tick ?? (await agreesToTick(terminal, run))) ? await tickFinished(run) : undefined;
  const { files = [], unread = [] } = ticks ?? {};
  terminal.say(
    unread.map((it) => toned('yellow', `Not ticked: ${it}`)),
    process.stderr,
  );
  const ticked =
    files.length > 0
      ? `Ticked the finished tasks in ${listSome(files)}. Commit that edit when you like.`
      : 'No task was left to tick.';
  terminal.result({ ...statusReport(run, state), ticked: files, notes }, ticks ? [ticked] : []);
}

async function agreesToTick(terminal: Terminal, run: Run): Promise<boolean> {
  const files = terminal.interactive ? (await proposeTicks(run)).edits.map((it) => it.file) : [];
  return files.length > 0 && terminal.agrees(`Tick the finished tasks in ${listSome(files)}?`);
}
