import { Command } from 'commander';
import { description, version } from '../../../package.json';
import { cleanedRun, findRun, onlyOpenRun, runsMatching, runsToShow } from '../../run';
import { summaryOf } from '../../run/engine';
import { addApplyCommand } from './apply';
import { here, runAndRest, runCommand, runNamed } from '../arguments';
import { printCatalog, printCleaned } from '../output/catalog';
import { addCleanCommand } from './clean';
import { addConsensusCommand } from './consensus';
import { addControlCommands, addDecisionCommands, addFindingCommands } from './decisions';
import { addDispatchCommand } from './dispatch';
import { addDraftCommand } from './drafting';
import { printJobLog, printRunLog } from '../output/logs';
import { addLookingCommands } from './looking';
import { addMcpCommand } from './mcp';
import { addPlanCommands } from './plans';
import { addPrCommand } from './pr';
import { addReviewCommand } from './review';
import { runDetached } from '../running/run-follower';
import { addSetupCommands } from './setup';
import { addTellCommand } from './tell';
import { addWorkerCommand } from './worker';
import { printStatus } from '../output/status';
import type { Terminal } from '../terminal';
import { addSyncCommand } from './sync';

/** The sections of `--help`, in the order of a user's work. */
const GROUPS = {
  'Get ready': [addSetupCommands, addDraftCommand, addPlanCommands],
  'Run a plan': [addDispatchCommand, addStatusCommands, addLookingCommands],
  'Decide about a job that stopped': [addDecisionCommands],
  'Step in': [addTellCommand, addControlCommands],
  Review: [addReviewCommand, addFindingCommands, addConsensusCommand],
  Finish: [addSyncCommand, addApplyCommand, addPrCommand, addCleanCommand],
  Other: [addMcpCommand, addWorkerCommand],
};

export const RUN_HELP =
  'Name a run by its id, its branch, or any part of its id that no other run has.\n' +
  'When only one run is open you can leave it out, except for dispatch, review and clean.';

export function defineCommands(terminal: Terminal): Command {
  const program = new Command('shardyard').description(description).version(version).exitOverride();
  program
    .option('--json', 'print one JSON object on stdout, and all else on stderr')
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/\[options] ?/, '')}`,
    })
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText('after', `\n${RUN_HELP}`);
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const add of adders) add(program, terminal);
  }
  program.helpCommand('help [command]', "show a command's options");
  program
    .command('runner <run>', { hidden: true })
    .action(async (name: string) => runDetached(await runNamed(name)));
  return program;
}

function addStatusCommands(program: Command, terminal: Terminal): void {
  program
    .command('status [run]')
    .description("show a run's jobs, findings and what to do next; with no run, also list plans and runs")
    .option('--summary', "print the text of the run's pull request, as Markdown")
    .action(async (name: string | undefined, { summary }: { summary?: boolean }) => {
      const repo = await here();
      const cleaned = name !== undefined && cleanedRun(repo, name);
      if (summary) {
        const run = findRun(repo, name, runsToShow);
        const { page, ...text } = await summaryOf(run);
        terminal.result({ run_id: run.id, ...text }, [page]);
      } else if (cleaned && runsMatching(repo, name).length === 0) printCleaned(terminal, cleaned);
      else if (name === undefined) await printCatalog(terminal, repo, onlyOpenRun(repo));
      else await printStatus(terminal, findRun(repo, name));
    });

  runCommand(program, 'logs', '[job]')
    .description("show what happened in a run, or a job's transcripts and gate results")
    .action(async function () {
      const [run, job] = await runAndRest(this, undefined, runsToShow);
      if (job === undefined) printRunLog(terminal, run);
      else printJobLog(terminal, run, job);
    });
}
