import type { Command } from 'commander';
import { headCommit } from '../git/repository';
import { applyRun } from '../run/apply';
import { statusReport } from '../run/report/status';
import { isUntested, UNTESTED } from '../run/report/verdict';
import { requireState } from '../run/requests';
import { runNamed } from './arguments';
import type { Terminal } from './terminal';

export function addApplyCommand(program: Command, terminal: Terminal): void {
  program
    .command('apply <run>')
    .description('merge the run branch into the current branch')
    .option(
      '--override <reason>',
      'apply although jobs, review or tests block; the reason goes on the record',
    )
    .action(async (name: string, { override }: { override?: string }) => {
      const run = await runNamed(name);
      const before = await headCommit(run.repo);
      const into = await applyRun(run, override);
      const moved = (await headCommit(run.repo)) !== before;
      const state = requireState(run);
      terminal.result(statusReport(run, state), [
        state.spec.change?.uncommitted
          ? 'The fixes are in your checkout, uncommitted.'
          : moved
            ? `Merged ${run.branch} into ${into}.`
            : `${run.branch} is already in ${into}.`,
        ...(isUntested(state) ? [UNTESTED] : []),
      ]);
    });
}
