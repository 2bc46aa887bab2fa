import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { unlessMissing, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import { changedMarks, takeFootprint, type Footprint } from '../../git/footprint';
import type { RunContext } from './context';

const ADVICE = 'If that was not you, it was an agent. Nothing was undone.';

/**
 * Reports what changed outside the worktrees while a runner worked. It reverts nothing, since the user may be the
 * author. The footprint is kept in a file, so that the next runner reports for one that was killed.
 */
export async function reportSideEffects(
  { run, state, append }: RunContext,
  moment: 'start' | 'end',
): Promise<void> {
  const file = path.join(run.folder, 'footprint.json');
  const notice = (message: string) => state.notices.includes(message) || append({ type: 'notice', message });
  try {
    const now = await takeFootprint(run.repo, state.spec.recordFolder);
    const text = unlessMissing(() => readFileSync(file, 'utf8'));
    const before = text ? (JSON.parse(text) as Footprint) : now;
    const [files, git] = [changedMarks(before.files, now.files), changedMarks(before.git, now.git)];
    if (files.length > 0) notice(`During the run, your checkout changed: ${listSome(files, 20)}. ${ADVICE}`);
    if (git.length > 0) notice(`During the run, git's shared state changed: ${listSome(git, 20)}. ${ADVICE}`);
    if (moment === 'start') writeAtomically(file, JSON.stringify({ version: 1, ...now }));
    else rmSync(file, { force: true });
  } catch (error) {
    notice(`Your checkout could not be checked for changes that agents made: ${messageOf(error)}`);
  }
}
