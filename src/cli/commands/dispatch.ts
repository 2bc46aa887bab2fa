import type { Command } from 'commander';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import type { Repository } from '../../git/repository';
import { findRun, onlyOpenRun } from '../../run';
import {
  propose,
  proposeContinuation,
  type DispatchRequest,
  type FollowUp,
  type PlanName,
} from '../../run/engine';
import { amount, here, positive, wholeNumber } from '../arguments';
import { printCatalog } from '../output/catalog';
import { dispatch } from '../running/carry-out';
import { offerToConvert } from './drafting';
import { planNamed, withChosenPart, withSwarmOptions, type SwarmOptions } from './plans';
import type { Terminal } from '../terminal';

type Options = DispatchRequest &
  SwarmOptions & {
    new?: boolean;
    yes?: boolean;
    dryRun?: boolean;
    continue?: string | true;
    task?: string;
    scope?: string[];
    ci?: boolean;
    findings?: boolean;
  };

export function addDispatchCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command('dispatch [plan|run]')
    .description('run a plan or manifest, or resume a run; with no argument or option, list them')
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--dry-run', 'show the jobs, calls, cost and time; call no agent and write nothing')
    .option('--single-agent', 'give all the tasks to one agent, as one job')
    .option('--new', 'start a new run even if this file has an open one')
    .option('--only <job...>', 'run only these jobs, and those they need')
    .option('--backend <name>', 'use this agent for every job')
    .option('--max-parallel <n>', 'run at most this many jobs at a time', positive)
    .option('--unattended', 'keep going, and ask about out-of-scope changes at the end')
    .option('--no-unattended', 'undo an earlier --unattended')
    .option(
      '--budget <amount>',
      'the most that the run may spend, such as 5 (dollars) or "2m tokens"',
      amount,
    )
    .option('--job-budget <amount>', 'the most that each job or review may spend', amount)
    .optionsGroup('Check the result:')
    .option('--review', 'undo an earlier --no-review, and review what has landed')
    .option('--no-review', 'skip the review')
    .option('--tests', 'undo an earlier --no-tests')
    .option('--no-tests', 'run no tests on the result')
    .option(
      '--fix-rounds <n>',
      'fix confirmed findings and failing tests without asking, up to n times',
      wholeNumber,
    )
    .optionsGroup('Add work to a run:')
    .option('--continue [run]', "add the plan's jobs to this run, or those of --task, --ci or --findings")
    .option('--task <sentence>', 'with --continue: add one job that does this')
    .option('--scope <glob...>', "with --task: the files it may write; by default, those of the run's jobs")
    .option('--ci', 'with --continue: add one job that fixes the failing CI checks')
    .option('--findings', 'with --continue: add jobs that fix the confirmed findings');
  withSwarmOptions(command).action(async (given: string | undefined, options: Options) => {
    const name = planNamed(await withChosenPart(terminal, given), options);
    const more = followUpOf(name, options);
    if (more && options.singleAgent) throw new SetupError('--single-agent cannot go with --continue.');
    // Every word after --only is taken for a job, the plan's name too.
    if (name === undefined && !more && options.only)
      throw new SetupError('Name the plan or run first: shardyard dispatch PLAN --only JOB…');
    const repo = await here();
    const request = { ...options, only: options.only?.flatMap((ids) => ids.split(',')), fresh: options.new };
    if (more) {
      const proposal = await proposeContinuation(repo, more.run, more.followUp, request);
      process.exitCode = await dispatch(terminal, proposal, request);
    } else {
      const wanted =
        name ?? (Object.keys(options).length > 0 ? findRun(repo).id : await offerOpenRun(terminal, repo));
      if (wanted === undefined) return;
      const proposal = await propose(repo, process.cwd(), wanted, request).catch(async (error: unknown) => {
        // With --yes, a plan that nobody has seen would run.
        if (typeof wanted !== 'string' || options.yes || options.dryRun) throw error;
        const plan = await offerToConvert(terminal, repo, error, { file: wanted, backend: options.backend });
        return plan === undefined ? undefined : propose(repo, process.cwd(), plan, request);
      });
      if (!proposal) return;
      const { run, state } = proposal.target;
      if (state && (typeof wanted !== 'string' || !run.branch.toLowerCase().includes(wanted.toLowerCase())))
        terminal.say([`This plan already has run ${run.id}. For a second run, add --new.`]);
      process.exitCode = await dispatch(terminal, proposal, request);
    }
  });
}

/** A bare `dispatch` lists plans and runs, so it spends nothing unless the user agrees. */
async function offerOpenRun(terminal: Terminal, repo: Repository): Promise<string | undefined> {
  await printCatalog(terminal, repo);
  const run = terminal.interactive && !terminal.json && onlyOpenRun(repo);
  return run && (await terminal.agrees(`Resume ${run.id}?`)) ? run.id : undefined;
}

function followUpOf(name: PlanName | undefined, { continue: run, task, scope, ci, findings }: Options) {
  if (scope && task === undefined) throw new SetupError('--scope goes with --continue RUN --task SENTENCE.');
  const given = [task !== undefined && { task, scope }, ci && 'ci', findings && 'findings'].filter(
    Boolean,
  ) as FollowUp[];
  if (run === undefined) {
    if (given.length > 0) throw new SetupError('--task, --ci and --findings go with --continue RUN.');
    return undefined;
  }
  if (typeof name === 'string') given.push({ plan: path.resolve(name) });
  const [followUp] = given;
  if (!followUp || given.length > 1 || typeof name === 'object')
    throw new SetupError(
      'With --continue RUN, give one of these: a plan, --task SENTENCE, --ci or --findings.',
    );
  return { run: run === true ? undefined : run, followUp };
}
