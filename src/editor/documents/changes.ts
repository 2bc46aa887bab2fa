import { Refusal } from '../../base/errors';
import { requireState, type JobState } from '../../run';
import { showDiff } from './revisions';
import { withoutDate } from '../workspace/workspace';
import type { RunSubject } from '../commands/subjects';

/** The two commits between which a job's work lies, if it has any. */
export function changeOf({ landed, work }: JobState): [string, string] | undefined {
  return landed ? [landed.parent, landed.commit] : work && [work.base, work.commit];
}

export async function showChanges({ followed: { run }, job }: RunSubject): Promise<void> {
  const state = requireState(run);
  const progress = job === undefined ? undefined : state.jobs.get(job);
  const change = progress ? changeOf(progress) : [state.spec.change?.parent ?? state.base, state.tip];
  const [from, to] = change ?? [];
  if (!from || !to || from === to) throw new Refusal(`${job ?? run.id} has no changes yet.`);
  await showDiff(run.repo, `Changes of ${job ?? withoutDate(run.id)}`, from, to);
}
