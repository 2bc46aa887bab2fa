import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from './errors';
import { listFolder, unlessMissing } from './files';
import { processIdentity } from './process-tree';

/*
 * A lock across processes that is free the moment its holder dies. It is a folder of numbered tickets,
 * and the highest names the holder. Taking it means creating the next number, which only one process
 * can do; removing a stale file instead could remove a rival's fresh one.
 */
export interface Lock {
  /** The holder before this one died without releasing it. */
  abandoned: boolean;
  release(): void;
}

let ownTicket: string | undefined;

const ticketNumbers = (folder: string) =>
  listFolder(folder)
    .filter((name) => /^\d+$/.test(name))
    .map(Number);

function inspect(folder: string): { top: number; holder?: number; abandoned: boolean } {
  const top = Math.max(0, ...ticketNumbers(folder));
  if (top === 0) return { top, abandoned: false };
  const ticket = unlessMissing(() => readFileSync(path.join(folder, String(top)), 'utf8'));
  if (ticket === undefined) return inspect(folder);
  const [, pid, identity] = /^([1-9]\d*) (.+)$/.exec(ticket) ?? [];
  if (!pid) return { top, abandoned: false };
  const alive = ticket === ownTicket || processIdentity(Number(pid)) === identity;
  return alive ? { top, holder: Number(pid), abandoned: false } : { top, abandoned: true };
}

/** The pid of the live process that holds the lock. */
export const lockHolder = (folder: string): number | undefined => inspect(folder).holder;

export function tryLock(folder: string): Lock | undefined {
  const { top, holder, abandoned } = inspect(folder);
  if (holder !== undefined) return undefined;
  ownTicket ??= `${process.pid} ${processIdentity(process.pid) ?? ''}`;
  const ticket = path.join(folder, String(top + 1));
  const draft = path.join(folder, `draft-${process.pid}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(draft, ownTicket);
  try {
    // A link appears with its content, so no rival can see an empty ticket and take it for a released one.
    linkSync(draft, ticket);
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return tryLock(folder);
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  const numbers = ticketNumbers(folder);
  const newest = Math.max(...numbers);
  for (const old of numbers) if (old < newest) rmSync(path.join(folder, String(old)), { force: true });
  // A slow process can create a number that others have already passed and cleared away.
  if (newest !== top + 1) return tryLock(folder);
  return { abandoned, release: () => unlessMissing(() => writeFileSync(ticket, '')) };
}

export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  let lock;
  while (!(lock = tryLock(folder))) await sleep(5);
  try {
    return await work();
  } finally {
    lock.release();
  }
}
