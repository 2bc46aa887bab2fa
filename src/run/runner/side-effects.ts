import { rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { readOwnJson, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import { changedMarks, takeFootprint, type Footprint } from '../../git/footprint';
import { notice, type RunContext } from './context';

const ADVICE = 'If that was not you, it was an agent. Nothing was undone.';

/**
 * Reports what changed outside the worktrees while a runner worked. It reverts nothing, since the user may be the
 * author. The footprint is kept in a file, so that the next runner reports for one that was killed.
 */
export async function reportSideEffects(context: RunContext, moment: 'start' | 'end'): Promise<void> {
  const { run, state } = context;
  const file = path.join(run.folder, 'footprint.json');
  try {
    const now = await takeFootprint(run.repo, state.spec.recordFolder);
    const before = (readOwnJson(file) as Footprint | undefined) ?? now;
    const [files, git] = [changedMarks(before.files, now.files), changedMarks(before.git, now.git)];
    if (files.length > 0)
      notice(context, `During the run, your checkout changed: ${listSome(files, 20)}. ${ADVICE}`);
    if (git.length > 0)
      notice(context, `During the run, git's shared state changed: ${listSome(git, 20)}. ${ADVICE}`);
    if (moment === 'start') writeAtomically(file, JSON.stringify({ version: 1, ...now }));
    else rmSync(file, { force: true });
  } catch (error) {
    notice(context, `Your checkout could not be checked for changes that agents made: ${messageOf(error)}`);
  }
}
