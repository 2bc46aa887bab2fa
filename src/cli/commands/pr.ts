import type { Command } from 'commander';
import { count } from '../../base/text';
import { createPullRequest, type PullRequestResult } from '../../run/engine';
import { runNamed } from '../arguments';
import { EXIT } from '../exit-codes';
import { toned, type Line, type Terminal } from '../terminal';

type Options = Partial<{ base: string; draft: boolean; yes: boolean }>;

export function addPrCommand(program: Command, terminal: Terminal): void {
  program
    .command('pr [run]')
    .description("push a run's branch, and open or update its pull request on GitHub")
    .option('--base <branch>', 'the branch to merge into; by default, the one that the run began on')
    .option('--draft', 'open it as a draft')
    .option('-y, --yes', 'do not ask before pushing commits that the run did not make')
    .action(async (name: string | undefined, { yes, ...options }: Options) => {
      const run = await runNamed(name);
      const accepts = (warning: string) => {
        terminal.say([toned('yellow', warning)]);
        return !!yes || !terminal.interactive || terminal.agrees('Push them too?');
      };
      const result = await createPullRequest(run, { ...options, accepts });
      terminal.result({ run_id: run.id, branch: run.branch, ...result }, linesOf(result, run.branch));
      if (result.outcome === 'declined') process.exitCode = EXIT.failed;
    });
}

function linesOf(result: PullRequestResult, branch: string): Line[] {
  switch (result.outcome) {
    case 'declined':
      return ['Nothing was pushed.'];
    case 'local':
      return [
        toned('bold', result.title),
        '',
        result.body,
        '',
        toned('yellow', `${result.reason} Nothing was pushed.`),
        `Description: ${result.description_file}`,
        `Diff: ${result.diff_file}`,
      ];
    default: {
      const verb = result.outcome === 'opened' ? 'Opened' : 'Updated';
      const comments = result.comments > 0 ? `, with ${count(result.comments, 'new line comment')}` : '';
      return [
        `Pushed ${branch} to ${result.remote}.`,
        `${verb} ${result.url} against ${result.base}${comments}.`,
      ];
    }
  }
}
