import { leftOutOf } from '../../git/pool/lease';
import { changedFiles } from '../../git/objects';
import { resolveCommit } from '../../git/repository';
import { shelvedBeside } from '../../git/worktree/shelved';
import type { RunContext } from '../jobs/context';
import { nameShelvedWork } from '../attempt/shelved-work';

/** Closes the attempts that an earlier runner never saw end, keeping what their agents had written. */
export async function closeOpenAttempts(context: RunContext): Promise<void> {
  const { run, state, append, pool } = context;
  const open = [...state.jobs].flatMap(([job, { attempts }]) => {
    const attempt = attempts.at(-1);
    return attempt && !attempt.result ? [{ job, attempt }] : [];
  });
  await pool.rescue();
  for (const { job, attempt } of open) {
    const ref = run.attemptRef(job, attempt.number);
    const saved = await resolveCommit(run.repo, ref);
    const changed = saved !== undefined && (await changedFiles(run.repo, attempt.base, saved)).length > 0;
    const ignored = saved ? await leftOutOf(run.repo, saved) : undefined;
    nameShelvedWork(context, job, await shelvedBeside(run.repo, ref));
    append({
      type: 'attempt-finished',
      job,
      interrupted: true,
      commit: changed ? saved : undefined,
      ignored,
    });
  }
}
