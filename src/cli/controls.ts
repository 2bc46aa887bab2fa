import type { Command } from 'commander';
import { cancelRun, handBack, takeOver } from '../run/engine';
import { requireState, submit } from '../run';
import { runNamed } from './arguments';
import { printStatus } from './status';
import { toned, type Terminal } from './terminal';

export function addControlCommands(program: Command, terminal: Terminal): void {
  program
    .command('cancel <run> [job]')
    .description("end the run's agents, or one job's, and keep their work; dispatch resumes it")
    .action(async (name: string, job: string | undefined) => {
      const run = await runNamed(name);
      if (job !== undefined) await submit(run, { choice: 'cancel', job });
      else if (!(await cancelRun(run))) terminal.say(['The run has already ended.', '']);
      printStatus(terminal, run, requireState(run));
    });

  for (const [command, choice, description] of [
    ['pause', 'pause', "start nothing new in the run, or stop one job's agent and keep its work"],
    ['resume', 'unpause', 'end a pause; the live runner or the next dispatch goes on'],
  ] as const) {
    program
      .command(`${command} <run> [job]`)
      .description(description)
      .action(async (name: string, job: string | undefined) => {
        const run = await runNamed(name);
        printStatus(terminal, run, await submit(run, { choice, job }));
      });
  }

  program
    .command('take-over <run> <job>')
    .description("stop a job's agent, and get a worktree with its work so far")
    .action(async (name: string, job: string) => {
      const run = await runNamed(name);
      const { folder, warning } = await takeOver(run, job);
      if (warning) terminal.say([toned('yellow', warning)]);
      printStatus(terminal, run, requireState(run), { folder });
    });

  program
    .command('hand-back <run> <job>')
    .description('send your work on a job that you took over through its gates')
    .action(async (name: string, job: string) => {
      const run = await runNamed(name);
      await handBack(run, job);
      printStatus(terminal, run, requireState(run));
    });
}
