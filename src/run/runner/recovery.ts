import type { RunContext } from '../jobs/context';
import { shelvedNotice } from '../jobs/settle';

/** Closes the attempts that an earlier runner never saw end, keeping what their agents had written. */
export async function closeOpenAttempts({ run, state, append, executor }: RunContext): Promise<void> {
  const open = [...state.jobs].flatMap(([job, { attempts }]) => {
    const last = attempts.at(-1);
    return last && !last.result ? [{ job, ref: run.attemptRef(job, last.number), base: last.base }] : [];
  });
  const saved = await executor.recover(open);
  for (const [at, { job }] of open.entries()) {
    const work = saved[at];
    shelvedNotice(job, work?.shelved ?? []).forEach(append);
    const commit = work?.files.length ? work.commit : undefined;
    append({ type: 'attempt-finished', job, interrupted: true, commit, ignored: work?.ignored });
  }
}
