import { rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { readOwnJson, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import { changedMarks, takeFootprint, type Footprint } from '../../git/checkout/footprint';
import { changedFiles } from '../../git/objects';
import { setRef } from '../../git/refs';
import { isAncestor } from '../../git/repository';
import { commitUncommitted, type UncommittedWork } from '../../git/checkout/uncommitted';
import { notice, type RunContext } from '../jobs/context';
import { whyNoSync } from '../model/syncs';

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
    const own = await ownCommits(context, before, now);
    const files = changedMarks(before.files, now.files).filter(
      (it) => Object.hasOwn(now.files, it) || !own.files.has(it),
    );
    const git = changedMarks(before.git, now.git).filter((it) => !own.refs.has(it));
    if (files.length > 0) {
      const wayBack = await nameKeptWork(context, before, files);
      notice(context, `During the run, your checkout changed: ${listSome(files, 20)}. ${ADVICE}${wayBack}`);
    }
    if (git.length > 0)
      notice(context, `During the run, git refs or settings changed: ${listSome(git, 20)}. ${ADVICE}`);
    if (moment === 'end') rmSync(file, { force: true });
    else {
      const kept = Object.keys(now.files).length > 0 ? await keepWork(context) : undefined;
      writeAtomically(file, JSON.stringify({ version: 1, ...now, kept }));
    }
  } catch (error) {
    notice(context, `Your checkout could not be checked for changes that agents made: ${messageOf(error)}`);
  }
}

/** Users go on committing to their branch, and a run says when it has moved. Gives those refs, and the files committed. */
async function ownCommits({ run, state }: RunContext, before: Footprint, now: Footprint) {
  const own = { refs: new Set<string>(), files: new Set<string>() };
  for (const branch of new Set([state.branch, before.git.HEAD])) {
    const ref = `refs/heads/${branch ?? ''}`;
    const [from, to] = [before.git[ref], now.git[ref]];
    if (!from || !to || from === to) continue;
    // Only a run that can be synced says that its branch has lost commits.
    if ((branch !== state.branch || whyNoSync(state)) && !(await isAncestor(run.repo, from, to))) continue;
    own.refs.add(ref);
    // A reset also leaves files clean, but by throwing their edits away.
    if (await isAncestor(run.repo, to, from)) continue;
    for (const { path: file } of await changedFiles(run.repo, from, to)) own.files.add(file);
  }
  return own;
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
