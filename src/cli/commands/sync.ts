import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { lockHolder } from '../../base/lock';
import { oneLine } from '../../base/text';
import { awaitsSync, requireState, type Run } from '../../run';
import { requestSync } from '../../run/engine';
import { runNamed } from '../arguments';
import { EXIT, exitCodeOf } from '../exit-codes';
import { printStatus } from '../output/status';
import { RunFollower } from '../running/run-follower';
import { untilInterrupted, type Terminal } from '../terminal';

const POLL_MS = 100;

export function addSyncCommand(program: Command, terminal: Terminal): void {
  program
    .command('sync [run]')
    .description("bring your branch's new commits into a run; a conflict becomes a job")
    .option('--from <branch>', 'take them from this branch, which the run is for from then on')
    .action(async (name: string | undefined, { from }: { from?: string }) => {
      const run = await runNamed(name);
      process.exitCode = await sync(terminal, run, from);
      await printStatus(terminal, run);
    });
}

/** Stays until the run has ended, or only for the merge if another process is running it. Gives the exit code. */
export async function sync(terminal: Terminal, run: Run, from?: string): Promise<number> {
  const { goesOn, news } = await requestSync(run, from);
  terminal.say([oneLine(news)]);
  const isLive = () => lockHolder(run.lock) !== undefined;
  const code = await untilInterrupted(async (stop) => {
    while (goesOn && isLive() && awaitsSync(requireState(run)) && !stop.aborted) await sleep(POLL_MS);
    const follows = goesOn && !isLive() && !stop.aborted;
    if (follows) await new RunFollower(terminal, run, stop).follow();
    if (stop.aborted) return EXIT.interrupted;
    return follows ? exitCodeOf(requireState(run)) : EXIT.done;
  });
  terminal.say(['']);
  return code;
}
