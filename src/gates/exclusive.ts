import { createHash } from 'node:crypto';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from '../base/lock';
import type { Repository } from '../git/repository';

const POLL_MS = 20;

/** Runs `work` while no other job or process of this repository runs any under the same key. */
export async function oneAtATime<T>(
  repo: Repository,
  key: string,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const name = createHash('sha256').update(key).digest('hex').slice(0, 16);
  const folder = path.join(repo.commonDir, 'shardyard-turns', name);
  signal?.throwIfAborted();
  let lock;
  while (!(lock = tryLock(folder))) await sleep(POLL_MS, undefined, { signal });
  try {
    return await work();
  } finally {
    lock.release();
  }
}
