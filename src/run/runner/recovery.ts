import { changedFiles } from '../../git/objects';
import { resolveCommit } from '../../git/repository';
import type { RunContext } from './context';

/** Closes the attempts that an earlier runner never saw end, keeping what their agents had written. */
export async function closeOpenAttempts({ run, state, append, pool }: RunContext): Promise<void> {
  const open = [...state.jobs].flatMap(([job, { attempts }]) => {
    const attempt = attempts.at(-1);
    return attempt && !attempt.result ? [{ job, attempt }] : [];
  });
  await pool.rescue();
  for (const { job, attempt } of open) {
    const saved = await resolveCommit(run.repo, run.attemptRef(job, attempt.number));
    const changed = saved !== undefined && (await changedFiles(run.repo, attempt.base, saved)).length > 0;
    append({ type: 'attempt-finished', job, interrupted: true, commit: changed ? saved : undefined });
  }
}
