import { rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { readOwnJson, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import { changedMarks, takeFootprint, type Footprint } from '../../git/checkout/footprint';
import { setRef } from '../../git/refs';
import { commitUncommitted, type UncommittedWork } from '../../git/checkout/uncommitted';
import { notice, type RunContext } from '../jobs/context';

const ADVICE = 'If that was not you, it was an agent. Nothing was undone.';

/** What the checkout was like when a runner started. */
interface Start extends Footprint {
  kept?: UncommittedWork;
}

/**
 * Reports what changed outside the worktrees while a runner worked. It reverts nothing, since the user may be the
 * author. The footprint is kept in a file, so that the next runner reports for one that was killed.
 */
export async function reportSideEffects(context: RunContext, moment: 'start' | 'end'): Promise<void> {
  const { run, state } = context;
  const file = path.join(run.folder, 'footprint.json');
  try {
    const now = await takeFootprint(run.repo, state.spec.recordFolder);
    const before: Start = (readOwnJson(file) as Start | undefined) ?? now;
    const [files, git] = [changedMarks(before.files, now.files), changedMarks(before.git, now.git)];
    if (files.length > 0) {
      const wayBack = await nameKeptWork(context, before, files);
      notice(context, `During the run, your checkout changed: ${listSome(files, 20)}. ${ADVICE}${wayBack}`);
    }
    if (git.length > 0)
      notice(context, `During the run, git refs or settings changed: ${listSome(git, 20)}. ${ADVICE}`);
    if (moment === 'end') rmSync(file, { force: true });
    else writeAtomically(file, JSON.stringify({ version: 1, ...now, kept: await keepWork(context) }));
  } catch (error) {
    notice(context, `Your checkout could not be checked for changes that agents made: ${messageOf(error)}`);
  }
}

async function keepWork(context: RunContext): Promise<UncommittedWork | undefined> {
  const { run, state } = context;
  try {
    const work = await commitUncommitted(run.repo, state.spec.recordFolder);
    if (work) await setRef(run.repo, run.ref(`uncommitted/${work.id}`), work.commit);
    return work;
  } catch (error) {
    notice(context, `No copy of your uncommitted work could be kept: ${messageOf(error)}`);
    return undefined;
  }
}

/** The rest of the notice. A copy that may now be the only one gets a ref that `clean` never deletes. */
async function nameKeptWork({ run }: RunContext, { kept, files }: Start, changed: string[]): Promise<string> {
  if (!kept) return '';
  const isOnlyCopy = changed.some((file) => Object.hasOwn(files, file));
  const ref = isOnlyCopy ? `refs/shardyard-kept/${run.id}/${kept.id}` : run.ref(`uncommitted/${kept.id}`);
  await setRef(run.repo, ref, kept.commit);
  const exception = kept.leftOut.length > 0 ? `, apart from ${listSome(kept.leftOut)}` : '';
  return (
    ` Your uncommitted work from before is kept in ${ref}${exception}.` +
    ` To get a file back: git restore --source=${ref} -- FILE`
  );
}
