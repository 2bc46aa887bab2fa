import { Option, type Command } from 'commander';
import crossSpawn from 'cross-spawn';
import { once } from 'node:events';
import { messageOf, SetupError } from '../../base/errors';
import { formatCommand, inheritedEnvironment } from '../../base/process';
import { listSome, oneLine, unbroken } from '../../base/text';
import { describeLineCounts, lineCounts } from '../../git/history';
import { unifiedDiff } from '../../git/objects';
import { runsToShow, type Run } from '../../run';
import { describeAway, openWork, workSoFar, type Opened } from '../../run/engine';
import { runAndRest, runCommand } from '../arguments';
import { EXIT } from '../exit-codes';
import { diffLines, table } from '../output/lines';
import { toned, type Terminal } from '../terminal';

type DiffOptions = Partial<{ stat: boolean; landed: boolean }>;
type OpenOptions = Partial<{ dev: boolean; shell: boolean }>;

export function addLookingCommands(program: Command, terminal: Terminal): void {
  runCommand(program, 'diff', '[job]')
    .description("show a run's or a job's work so far, a running agent's too")
    .option('--stat', 'only list the files, with their added and removed lines')
    .option('--landed', "leave out of a run's diff what has not landed")
    .action(async function () {
      const [run, job] = await runAndRest(this, undefined, runsToShow);
      await printDiff(terminal, run, job, this.opts());
    });

  runCommand(program, 'open', '[job]')
    .description("try what has landed, or a job's work so far, in a prepared worktree with its own ports")
    .option('--dev', "start the project's dev script there")
    .addOption(new Option('--shell', 'start your shell there').conflicts('dev'))
    .action(async function () {
      const [run, job] = await runAndRest(this, undefined, runsToShow);
      await open(terminal, run, job, this.opts());
    });
}

async function printDiff(
  terminal: Terminal,
  run: Run,
  job: string | undefined,
  { stat, landed }: DiffOptions,
) {
  const work = await workSoFar(run, job, { landed });
  const { from, to, unlanded, conflicting, away } = work;
  const files = await lineCounts(run.repo, from, to);
  const diff = stat ? null : await unifiedDiff(run.repo, from, to);
  if (terminal.json) {
    terminal.result({ run_id: run.id, job: job ?? null, ...work, files, diff }, []);
    return;
  }
  if (diff === null && files.length > 0) {
    const rows = files.map(({ path, added, removed }) =>
      added === null
        ? [unbroken(path), 'binary']
        : [unbroken(path), toned('green', `+${added}`), toned('red', `-${removed}`)],
    );
    terminal.say([...table(rows), describeLineCounts(files)]);
  } else if (diff && process.stdout.isTTY) terminal.say(diffLines(diff.trimEnd().split('\n')));
  // In a file or a pipe it is a patch, in which every space and line end counts.
  else if (diff) process.stdout.write(diff);
  const notes = [
    away.length > 0 && describeAway(work),
    files.length + away.length === 0 && `${job ?? `Run ${run.id}`} has no changes yet.`,
    unlanded.length > 0 && `Not landed, so it may still change: ${listSome(unlanded)}.`,
    ...conflicting.map((id) => `Left out, since it conflicts with the rest: shardyard diff ${run.id} ${id}`),
  ];
  terminal.say(
    notes.flatMap((it) => (it ? toned('yellow', it) : [])),
    process.stderr,
  );
}

async function open(terminal: Terminal, run: Run, job: string | undefined, { dev, shell }: OpenOptions) {
  if (process.stderr.isTTY) terminal.say([toned('dim', 'Preparing the worktree…')], process.stderr);
  const opened = await openWork(run, job);
  const { folder, port, warnings } = opened;
  const again = oneLine(`shardyard open ${run.id} ${job ?? ''}`);
  if (dev && !opened.dev)
    throw new SetupError(
      `The project has no dev, start or serve script. To start it yourself, in ${folder}: ${again} --shell`,
    );
  const ownShell = process.env.SHELL || process.env.ComSpec || 'sh';
  const command = dev ? opened.dev : shell ? [ownShell] : null;
  const offers = [
    ...(opened.dev ? [[`${again} --dev`, toned('dim', `# ${formatCommand(opened.dev)}`)]] : []),
    [`${again} --shell`, toned('dim', '# a shell there')],
  ];
  terminal.result({ run_id: run.id, job: job ?? null, ...opened }, [
    toned('bold', folder),
    `Its ports are ${port} to ${port + 9}, with PORT=${port}. What you edit there is not part of the run.`,
    ...warnings.map((it) => toned('yellow', it)),
    ...(command
      ? [`Starting ${formatCommand(command)}. ${dev ? 'Ctrl-C' : '"exit"'} ends it.`]
      : table(offers)),
  ]);
  if (command) process.exitCode = await runThere(terminal, opened, command);
}

/** The program gets this terminal, and so Ctrl-C too. */
async function runThere(terminal: Terminal, { folder, env }: Opened, [program = '', ...args]: string[]) {
  const settings = Object.entries<string | null>({ ...inheritedEnvironment(), PWD: folder, ...env });
  const child = crossSpawn(program, args, {
    cwd: folder,
    env: Object.fromEntries(settings.map(([name, value]) => [name, value ?? undefined])),
    stdio: ['inherit', terminal.json ? process.stderr : 'inherit', 'inherit'],
  });
  process.on('SIGINT', () => undefined).on('SIGTERM', () => child.kill());
  try {
    await once(child, 'exit');
  } catch (error) {
    terminal.say([toned('red', `Cannot start ${program}: ${messageOf(error)}`)], process.stderr);
    return EXIT.badInput;
  }
  if (child.exitCode === null || child.exitCode === EXIT.interrupted) return EXIT.interrupted;
  return child.exitCode === 0 ? EXIT.done : EXIT.failed;
}
