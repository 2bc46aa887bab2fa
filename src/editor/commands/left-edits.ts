import { jobState, requireState } from '../../run';
import { editedWork } from '../../run/engine';
import { inform } from '../messages';
import type { RunSubject } from './subjects';

/** After a decision that does not restart the job, says where the user's edits are and how to bring them in. */
export async function mentionLeftEdits({ followed: { run }, job }: RunSubject): Promise<void> {
  if (job === undefined) return;
  const progress = jobState(requireState(run), job);
  const { status, halt, worktree } = progress;
  if (!worktree || (!halt && ['pending', 'running'].includes(status))) return;
  if (!(await editedWork(run, job, progress))?.paths.length) return;
  const advice =
    status === 'skipped' || status === 'done'
      ? 'They are not part of the run.'
      : 'Click "Hand back" to send them through the gates. If its agent goes on, it starts from them.';
  void inform(`Job ${job} is ${status}, and your edits are still in ${worktree.folder}. ${advice}`);
}
