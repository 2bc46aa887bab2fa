import type { Command } from 'commander';
import { lockHolder } from '../../base/lock';
import { describeDelivery, submit } from '../../run';
import { runAndJob, runCommand } from '../arguments';
import { printStatus } from '../output/status';
import type { Terminal } from '../terminal';

export function addTellCommand(program: Command, terminal: Terminal): void {
  runCommand(program, 'tell', '<job> <text...>')
    .description("send a message to a job's agent, or answer its question; a number picks that option")
    .action(async function () {
      const [run, job, ...words] = await runAndJob(this);
      const state = await submit(run, { choice: 'tell', job, text: words.join(' ') });
      const when = describeDelivery(state, job, lockHolder(run.lock) !== undefined);
      terminal.say([`The agent of ${job} gets your message ${when}.`, '']);
      await printStatus(terminal, run);
    });
}
