import { tryLock } from '../../base/lock';
import type { Run } from './run';
import { JournalWriter } from './journal';
import { RecordKeeper } from './record';

/**
 * Runs `work` as the one writer of a run's journal and record.
 * Gives undefined, having done nothing, when another process is that writer.
 */
export async function asWriter<T>(
  run: Run,
  work: (journal: JournalWriter) => T | Promise<T>,
): Promise<{ value: T } | undefined> {
  const lock = tryLock(run.lock);
  if (!lock) return undefined;
  try {
    let warned = false;
    const record = new RecordKeeper(run, (message) => {
      if (warned) return;
      warned = true;
      try {
        journal.append({ type: 'notice', message });
      } catch {
        // This runs from a timer. A journal that cannot be written stops the run at its next event.
      }
    });
    const journal = new JournalWriter(run, record.notice);
    try {
      return { value: await work(journal) };
    } finally {
      record.flush();
      journal.close();
    }
  } finally {
    lock.release();
  }
}
