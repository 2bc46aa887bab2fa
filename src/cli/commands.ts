import { Command } from 'commander';
import path from 'node:path';
import { description, version } from '../../package.json';
import { SetupError } from '../base/errors';
import { CHOICES, loadState, nameOf, requireState, submit, type Choice, type Run } from '../run';
import { writeStarterConfig } from '../run/engine';
import { addApplyCommand } from './apply';
import { here, runNamed } from './arguments';
import { printCatalog } from './catalog';
import { check } from './check';
import { cleanUp, type CleanOptions } from './clean';
import { addConsensusCommand } from './consensus';
import { addControlCommands } from './controls';
import { addDispatchCommand } from './dispatch-command';
import { doctor } from './doctor';
import { printJobLog, printRunLog } from './logs';
import { materializePlan, type MaterializeOptions } from './materialize';
import { addMcpCommand } from './mcp';
import { planNamed, withSwarmOptions, type SwarmOptions } from './plan-options';
import { addPrCommand } from './pr';
import { addReviewCommand } from './review';
import { runDetached } from './runner';
import { printStatus } from './status';
import type { Terminal } from './terminal';

const DECISIONS: Record<Choice, string> = {
  approve: "let a blocked job's stray changes land; all of them unless paths are given",
  drop: "undo a blocked job's stray changes; all of them unless paths are given",
  retry: 'send a blocked, failed or cancelled job back to its agent',
  reject: 'fail a blocked job; its work stays in a ref',
  skip: 'go on without a job, and release the jobs that wait for it',
};

/** A path is taken as `status` prints it, or else from the current folder. */
function strayPaths(run: Run, job: string, given: string[]): string[] {
  const strays = requireState(run).jobs.get(job)?.violations ?? [];
  return given.map((it) =>
    strays.some((stray) => stray.path === it) ? it : nameOf(run.repo, path.resolve(it)),
  );
}

export function defineCommands(terminal: Terminal): Command {
  const program = new Command('shardyard').description(description).version(version).exitOverride();
  program.option('--json', 'print one JSON object on stdout').configureHelp({ showGlobalOptions: true });

  program
    .command('check <file>')
    .description('read a plan or manifest and check it; writes nothing')
    .action(async (file: string) => {
      process.exitCode = await check(terminal, file);
    });

  withSwarmOptions(program.command('materialize [plan]'))
    .description("write the run's manifest.yaml and state.json without running it")
    .option('--refine', 'have a read-only agent propose missing scopes and dependencies')
    .option('--backend <name>', 'with --refine: the agent to ask')
    .option('-y, --yes', 'with --refine: take the proposal without asking')
    .action(async (name: string | undefined, options: MaterializeOptions & SwarmOptions) => {
      const plan = planNamed(name, options);
      if (plan === undefined) throw new SetupError('Name a plan: shardyard materialize PLAN');
      await materializePlan(terminal, await here(), plan, options);
    });

  addDispatchCommand(program, terminal);

  program
    .command('status [run]')
    .description("show a run's jobs and findings; with no argument, list plans and runs")
    .action(async (name: string | undefined) => {
      const run = name === undefined ? undefined : await runNamed(name);
      if (run) printStatus(terminal, run, loadState(run));
      else printCatalog(terminal, await here());
    });

  for (const choice of CHOICES) {
    const command = program.command(`${choice} <run> <job> [path...]`).description(DECISIONS[choice]);
    if (choice === 'retry') command.option('--note <text>', 'tell the agent what to do differently');
    command.action(async (name: string, job: string, paths: string[], { note }: { note?: string }) => {
      const run = await runNamed(name);
      printStatus(
        terminal,
        run,
        await submit(run, { choice, job, paths: strayPaths(run, job, paths), note }),
      );
    });
  }

  addReviewCommand(program, terminal);
  addConsensusCommand(program, terminal);

  program
    .command('fix <run> [finding...]')
    .description('add jobs that fix these findings, or else the failing tests and all confirmed findings')
    .option('--note <text>', 'tell the agents more')
    .action(async (name: string, findings: string[], { note }: { note?: string }) => {
      const run = await runNamed(name);
      printStatus(terminal, run, await submit(run, { choice: 'fix', findings, note }));
    });

  program
    .command('dismiss <run> <finding...>')
    .description('close findings that need no fix')
    .requiredOption('--reason <text>', "why; it goes on the run's record")
    .action(async (name: string, findings: string[], { reason }: { reason: string }) => {
      const run = await runNamed(name);
      printStatus(terminal, run, await submit(run, { choice: 'dismiss', findings, reason }));
    });

  addApplyCommand(program, terminal);
  addPrCommand(program, terminal);
  addControlCommands(program, terminal);
  addMcpCommand(program);

  program
    .command('logs <run> [job]')
    .description("show what happened in a run, or a job's transcripts and gate results")
    .action(async (name: string, job: string | undefined) => {
      const run = await runNamed(name);
      if (job === undefined) printRunLog(terminal, run);
      else printJobLog(terminal, run, job);
    });

  program
    .command('clean [run]')
    .description('remove idle worktrees, and applied runs or the one named; previews unless confirmed')
    .option('-y, --yes', 'remove without asking')
    .option('--force', "also remove the named run's work that is nowhere else")
    .action(async (name: string | undefined, options: CleanOptions) =>
      cleanUp(terminal, await here(), name, options),
    );

  program
    .command('doctor')
    .description('show which agents and linters were found, where, and what is wrong')
    .action(async () => {
      process.exitCode = await doctor(terminal, await here());
    });

  program
    .command('init')
    .description('write a commented .shardyard.yaml for this repository')
    .action(async () => {
      const file = await writeStarterConfig(await here());
      terminal.result({ file }, [`Wrote ${file}.`]);
    });

  program
    .command('runner <run>', { hidden: true })
    .action(async (name: string) => runDetached(await runNamed(name)));
  return program;
}
