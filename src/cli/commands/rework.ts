import type { Command } from 'commander';
import path from 'node:path';
import { SetupError } from '../../base/errors';
import { count, oneLine } from '../../base/text';
import { consequencesOf, nameOf, requireFit, submit, type Rework, type Run } from '../../run';
import { placeComments } from '../../run/engine';
import { runAndJob, runCommand } from '../arguments';
import { EXIT } from '../exit-codes';
import { printStatus } from '../output/status';
import { toned, type Terminal } from '../terminal';

export const YES = ['-y, --yes', 'do not ask first when other jobs built on this one'] as const;

/** Names the other jobs that the request concerns, and on a terminal asks before it is made. */
export async function rework(terminal: Terminal, run: Run, wish: Rework, yes = false): Promise<void> {
  const consequences = consequencesOf(requireFit(run, wish), wish);
  terminal.say(consequences.map((it) => toned('yellow', oneLine(it))));
  if (consequences.length > 0 && terminal.interactive && !yes && !(await terminal.agrees('Go ahead?'))) {
    terminal.result({ run_id: run.id }, ['Nothing was changed.']);
    process.exitCode = EXIT.failed;
    return;
  }
  await submit(run, wish);
  if (wish.choice === 'undo') terminal.say([`Took back your decision on ${wish.job}.`, '']);
  else if (consequences.length > 0) terminal.say(['']);
  await printStatus(terminal, run);
}

export function addUndoCommand(program: Command, terminal: Terminal): void {
  runCommand(program, 'undo', '<job>')
    .description('take back a reject or a skip')
    .option(...YES)
    .action(async function () {
      const [run, job] = await runAndJob(this);
      await rework(terminal, run, { choice: 'undo', job }, this.opts<{ yes?: boolean }>().yes);
    });
}

/** `FILE:LINE` or `FILE:FIRST-LAST`. A column, as compilers and editors add it, is passed over. */
const PLACE = /^(.+?):(\d+)(?:-(\d+)|:\d+)?:?$/;

export const isPlace = (word: string): boolean => PLACE.test(word);

/** One note is for all the places. Several go with them in order. */
export async function commentsFrom(run: Run, places: string[], notes: string[]) {
  if (notes.length === 0) throw new SetupError(`Say what should change at ${places[0] ?? ''} with --note.`);
  if (notes.length > 1 && notes.length !== places.length)
    throw new SetupError(
      `You gave ${count(notes.length, 'note')} for ${count(places.length, 'place')}. Give one --note for each, or one for all.`,
    );
  const comments = [];
  for (const [at, word] of places.entries()) {
    const [, file = '', first, last = first] = PLACE.exec(word) ?? [];
    const comment = { start: Number(first), end: Number(last), text: notes[at] ?? notes.join() };
    const inRun = (name: string) => placeComments(run, [{ ...comment, path: name }]);
    // A path is taken from the current folder, or else as a diff prints it.
    const [near, fromRoot] = [process.cwd(), run.repo.workTree].map((folder) =>
      nameOf(run.repo, path.resolve(folder, file)),
    );
    comments.push(...(await inRun(near ?? file).catch(() => inRun(fromRoot ?? file))));
  }
  return comments;
}
