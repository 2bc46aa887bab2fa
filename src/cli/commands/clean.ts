import type { Command } from 'commander';
import { SetupError } from '../../base/errors';
import { count, listSome, oneLine } from '../../base/text';
import { findRun } from '../../run';
import { clean, planCleaning, RUNNING, type Cleaning } from '../../run/engine';
import { here } from '../arguments';
import { toned, type Line, type Terminal } from '../terminal';

export function addCleanCommand(program: Command, terminal: Terminal): void {
  program
    .command('clean [run]')
    .description('remove idle worktrees, old drafts, and the applied runs or the one named; asks first')
    .option('-y, --yes', 'remove without asking')
    .option('--force', 'remove the named run even if its work is nowhere else')
    .action((name: string | undefined, options: object) => cleanUp(terminal, name, options));
}

function describe({ runs, kept, worktrees, drafts }: Cleaning, verb: 'Would remove' | 'Removed'): Line[] {
  const lines = [
    ...runs.map(
      ({ run, refs, remotes, record }) =>
        `${verb} run ${run.id}: its ${record ? 'record, ' : ''}journal, transcripts and ${count(refs.length, 'ref')}` +
        remotes.map((it) => `, and its refs in ${it}`).join(''),
    ),
    ...runs
      .filter(({ away }) => away.length > 0)
      .map(({ away }) =>
        verb === 'Removed'
          ? toned(
              'yellow',
              `Workers could not be told to stop ${listSome(away)}. Restart any that still work on that.`,
            )
          : `Would first stop ${listSome(away)} on workers`,
      ),
    ...runs.flatMap(({ run, left }) =>
      left
        ? [
            toned(
              'yellow',
              oneLine(
                `The code, prompts and transcripts of run ${run.id} are still in its remote. ${left.reason}`,
              ),
            ),
            ...left.commands.map((it) => `To remove them once it is back: ${it}`),
          ]
        : [],
    ),
    ...worktrees.map((slot) => oneLine(`${verb} the worktree in ${slot}`)),
    ...drafts.map((file) =>
      oneLine(
        `${verb} ${file.endsWith('.md') ? 'a plan as it was before a revision' : 'what planning left'}: ${file}`,
      ),
    ),
  ];
  const guarded = kept.filter(({ reason }) => reason.includes('only at')).map(({ run }) => run.id);
  return [
    ...(lines.length + kept.length > 0 ? lines : ['There is nothing to remove.']),
    ...kept.map(({ run, reason }) => toned('yellow', oneLine(`Keeping run ${run.id}: ${reason}.`))),
    ...kept.flatMap(({ run, reason }) =>
      reason === RUNNING ? `To stop it first: shardyard cancel ${run.id}` : [],
    ),
    ...(guarded.length > 0
      ? [
          `To remove a run together with such work: shardyard clean ${guarded.length === 1 ? guarded.join() : 'RUN'} --force`,
        ]
      : []),
  ];
}

async function cleanUp(terminal: Terminal, name: string | undefined, { yes = false, force = false }) {
  const repo = await here();
  if (force && name === undefined)
    throw new SetupError('--force discards work, so name the run: shardyard clean RUN --force');
  const plan = await planCleaning(repo, name === undefined ? undefined : findRun(repo, name), force);
  const hasWork = plan.runs.length + plan.worktrees.length + plan.drafts.length > 0;
  if (!yes) terminal.say(describe(plan, 'Would remove'));
  const removed = hasWork && (yes || (terminal.interactive && (await terminal.agrees('Remove these?'))));
  const outcome = removed ? await clean(repo, plan) : plan;
  const report = {
    removed,
    runs: outcome.runs.map(({ run, refs, remotes, left, record = null }) => ({
      run_id: run.id,
      refs,
      remotes,
      to_remove_later: left?.commands ?? [],
      record,
    })),
    kept: outcome.kept.map(({ run, reason }) => ({ run_id: run.id, reason })),
    worktrees: outcome.worktrees,
    drafts: outcome.drafts,
  };
  const hint = hasWork ? ['Nothing was removed. To remove these, add --yes.'] : [];
  terminal.result(report, removed || yes ? describe(outcome, 'Removed') : hint);
}
