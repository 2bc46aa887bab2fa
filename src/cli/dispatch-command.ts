import type { Command } from 'commander';
import path from 'node:path';
import { SetupError } from '../base/errors';
import {
  propose,
  proposeContinuation,
  type DispatchRequest,
  type FollowUp,
  type PlanName,
} from '../run/engine';
import { amount, here, positive, wholeNumber } from './arguments';
import { printCatalog } from './catalog';
import { dispatch } from './dispatch';
import { planNamed, withSwarmOptions, type SwarmOptions } from './plan-options';
import type { Terminal } from './terminal';

type Options = DispatchRequest &
  SwarmOptions & {
    new?: boolean;
    yes?: boolean;
    continue?: string;
    task?: string;
    scope?: string[];
    ci?: boolean;
    findings?: boolean;
  };

export function addDispatchCommand(program: Command, terminal: Terminal): void {
  withSwarmOptions(program.command('dispatch [plan|manifest|run]'))
    .description('run or resume; with no argument, list plans and runs')
    .option('--backend <name>', 'use this backend for every job')
    .option('--max-parallel <n>', 'run at most this many jobs at a time', positive)
    .option('--only <job...>', 'run these jobs, and those they need')
    .option('--review', 'have the reviewers read the result, after an earlier --no-review')
    .option('--no-review', 'do not call the reviewers')
    .option(
      '--fix-rounds <n>',
      'send confirmed findings and broken tests to fix jobs unasked, this often',
      wholeNumber,
    )
    .option('--tests', 'run the tests on the result, after an earlier --no-tests')
    .option('--no-tests', 'run no tests on the result')
    .option('--unattended', 'an agent gets one try to undo its strays, and then only its dependents wait')
    .option('--no-unattended', 'halt at a stray again, after an earlier --unattended')
    .option('--budget <amount>', 'the most that the run may spend: dollars, or such as "2m tokens"', amount)
    .option('--job-budget <amount>', 'the most that each job or review may spend', amount)
    .option('--continue <run>', 'add jobs to that run: those of the plan, or one of the next three')
    .option('--task <sentence>', 'with --continue: one job that does this')
    .option('--ci', 'with --continue: one job that mends the failing CI checks')
    .option('--findings', 'with --continue: jobs that fix the confirmed findings')
    .option('--scope <glob...>', "with --task: what it may write, in place of all that the run's jobs may")
    .option('--new', 'start a new run even if this file has an open one')
    .option('-y, --yes', 'do not ask for confirmation')
    .action(async (given: string | undefined, options: Options) => {
      const name = planNamed(given, options);
      const more = followUpOf(name, options);
      // Every word after --only is taken for a job, the plan's name too.
      if (name === undefined && !more && options.only)
        throw new SetupError('Name the plan or run first: shardyard dispatch PLAN --only JOB…');
      const repo = await here();
      const request = {
        ...options,
        only: options.only?.flatMap((ids) => ids.split(',')),
        fresh: options.new,
      };
      if (more) {
        process.exitCode = await dispatch(
          terminal,
          await proposeContinuation(repo, more.run, more.followUp, request),
          request,
        );
      } else if (name === undefined) printCatalog(terminal, repo);
      else {
        const proposal = await propose(repo, process.cwd(), name, request);
        const { run, state } = proposal.target;
        if (state && name !== run.id)
          terminal.say([`This plan already has run ${run.id}. For a second run, add --new.`]);
        process.exitCode = await dispatch(terminal, proposal, request);
      }
    });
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
  return { run, followUp };
}
