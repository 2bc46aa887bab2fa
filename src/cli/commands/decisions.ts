import type { Command } from 'commander';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { CHOICES } from '../../gates/gate';
import {
  findingsNamed,
  nameOf,
  requireJob,
  requireState,
  reworksFor,
  submit,
  type Choice,
  type Rework,
  type Run,
  type RunState,
} from '../../run';
import { cancelRun, handBack, submitAndStop, takeOver } from '../../run/engine';
import { runAndJob, runAndRest, runCommand } from '../arguments';
import { printStatus } from '../output/status';
import { toned, type Terminal } from '../terminal';
import { addUndoCommand, commentsFrom, isPlace, rework, YES } from './rework';

const DECISIONS = {
  approve: "keep a job's out-of-scope or flagged changes: all, or these paths",
  drop: "undo a job's out-of-scope or flagged changes: all, or these paths",
  retry: 'send a stopped job back to its agent, or redo a landed one with a note',
  reject: "fail a blocked job, or take a landed one's work out; undo takes that back",
  skip: 'go on without a job, and let the jobs that need it start',
};

const AFTER_LANDING: Partial<Record<Choice, Rework['choice']>> = { retry: 'redo', reject: 'remove' };

/** A path is taken as `status` prints it, or else from the current folder. */
function flaggedPaths(run: Run, violations: { path: string }[] | undefined, given: string[]): string[] {
  const flagged = violations?.map((it) => it.path);
  return given.map((it) => (flagged?.includes(it) ? it : nameOf(run.repo, path.resolve(it))));
}

export function addDecisionCommands(program: Command, terminal: Terminal): void {
  for (const choice of CHOICES) {
    const takesPaths = choice === 'approve' || choice === 'drop';
    const command = runCommand(program, choice, takesPaths ? '<job> [path...]' : '<job>')
      .description(DECISIONS[choice])
      .allowExcessArguments();
    if (choice === 'retry') command.option('--note <text>', 'tell the agent what to do differently');
    if (AFTER_LANDING[choice]) command.option(...YES);
    if (choice === 'approve')
      command.option('--unattended', 'and run to the end, as with dispatch --unattended');
    command.action(async () => {
      const [run, job, ...given] = await runAndJob(command);
      const progress = requireState(run).jobs.get(job);
      const paths = flaggedPaths(run, progress?.violations, given);
      const { yes, ...options } = command.opts<{ yes?: boolean; note?: string }>();
      const later = (progress?.landed ?? progress?.status === 'done') && AFTER_LANDING[choice];
      if (later && paths.length > 0)
        throw new SetupError(`"${choice}" is for the whole job, and takes no paths.`);
      if (later) return rework(terminal, run, { ...options, choice: later, job }, yes);
      const state = await submitAndStop(run, { ...options, choice, job, paths });
      if (reworksFor(state, requireJob(state, job)).includes('undo'))
        terminal.say([
          `The work of ${job} is left out. To take that back: shardyard undo ${run.id} ${job}`,
          '',
        ]);
      await printStatus(terminal, run);
    });
  }
  addUndoCommand(program, terminal);
}

function hasFinding(state: RunState, id: string): boolean {
  try {
    return findingsNamed(state, [id]).length > 0;
  } catch {
    return false;
  }
}

export function addFindingCommands(program: Command, terminal: Terminal): void {
  runCommand(program, 'fix', '[finding|file:line...]')
    .description(
      'add jobs that fix these findings or lines, or else the failing tests and all confirmed findings',
    )
    .option(
      '--note <text>',
      'more instructions, or your comment on the lines: one for all, or one for each',
      (note, notes?: string[]) => [...(notes ?? []), note],
    )
    .action(async function () {
      const [run, ...words] = await runAndRest(this, {
        knows: (state, word) => isPlace(word) || hasFinding(state, word),
      });
      const { note: notes = [] } = this.opts<{ note?: string[] }>();
      const [places, findings] = [words.filter(isPlace), words.filter((it) => !isPlace(it))];
      const comments = places.length > 0 ? await commentsFrom(run, places, notes) : undefined;
      const note = comments || notes.length === 0 ? undefined : notes.join('\n\n');
      await submit(run, { choice: 'fix', findings, comments, note });
      await printStatus(terminal, run);
    });

  runCommand(program, 'dismiss', '<finding...>')
    .description('close findings that need no fix')
    .requiredOption('--reason <text>', "why they need none; required, and kept in the run's record")
    .action(async function () {
      const [run, ...findings] = await runAndRest(this, { knows: hasFinding });
      if (findings.length === 0)
        throw new SetupError(`Name the findings to dismiss. "shardyard status ${run.id}" shows their ids.`);
      await submit(run, { ...this.opts<{ reason: string }>(), choice: 'dismiss', findings });
      await printStatus(terminal, run);
    });
}

export function addControlCommands(program: Command, terminal: Terminal): void {
  for (const [name, choice, description] of [
    ['pause', 'pause', "start no more jobs, or stop one job's agent and keep its work"],
    ['resume', 'unpause', 'end a pause; if nothing is running, follow it with dispatch'],
  ] as const) {
    runCommand(program, name, '[job]')
      .description(description)
      .action(async function () {
        const [run, job] = await runAndRest(this);
        await submitAndStop(run, { choice, job });
        await printStatus(terminal, run);
      });
  }

  runCommand(program, 'cancel', '[job]')
    .description("stop the run's agents, or one job's, and keep their work; dispatch resumes it")
    .action(async function () {
      const [run, job] = await runAndRest(this);
      if (job !== undefined) await submitAndStop(run, { choice: 'cancel', job });
      else if (!(await cancelRun(run))) terminal.say(['The run has already ended.', '']);
      await printStatus(terminal, run);
    });

  runCommand(program, 'take-over', '<job>')
    .description('do a job yourself, in a worktree with its work so far')
    .action(async function () {
      const [run, job] = await runAndJob(this);
      const { folder, warning } = await takeOver(run, job);
      if (warning) terminal.say([toned('yellow', warning)]);
      await printStatus(terminal, run, { folder });
    });

  runCommand(program, 'hand-back', '<job>')
    .description('check and land your work on a job that you took over')
    .action(async function () {
      const [run, job] = await runAndJob(this);
      await handBack(run, job);
      await printStatus(terminal, run);
    });
}
