import {
  closeSync,
  fstatSync,
  ftruncateSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from './errors';
import { cannotWrite, listFolder, unlessMissing } from './files';
import { processIdentity } from './process-tree';

/*
 * A lock across processes that is free the moment its holder dies. It is a folder of numbered tickets,
 * and the highest names the holder. Taking it means creating the next number, which only one process
 * can do; removing a stale file instead could remove another process's fresh one.
 */
export interface Lock {
  /** The holder before this one died without releasing it. */
  abandoned: boolean;
  /** False once it is released, or someone has deleted its folder. */
  isHeld(): boolean;
  release(): void;
}

const POLL_MS = 10;

let ownTicket: string | undefined;

const ticketNumbers = (folder: string) =>
  listFolder(folder)
    .filter((name) => /^[1-9]\d{0,14}$/.test(name))
    .map(Number);

function inspect(folder: string): { top: number; holder?: number; abandoned: boolean } {
  const top = Math.max(0, ...ticketNumbers(folder));
  if (top === 0) return { top, abandoned: false };
  const ticket = unlessMissing(() => readFileSync(path.join(folder, String(top)), 'utf8'));
  if (ticket === undefined) return inspect(folder);
  const [, pid, identity] = /^([1-9]\d{0,8}) (.+)$/.exec(ticket) ?? [];
  if (!pid) return { top, abandoned: ticket !== '' };
  const alive = ticket === ownTicket || processIdentity(Number(pid)) === identity;
  return alive ? { top, holder: Number(pid), abandoned: false } : { top, abandoned: true };
}

/** The pid of the live process that holds the lock. */
export const lockHolder = (folder: string): number | undefined => inspect(folder).holder;

export function tryLock(folder: string): Lock | undefined {
  const { top, holder, abandoned } = inspect(folder);
  if (holder !== undefined) return undefined;
  const ticket = createTicket(folder, top + 1);
  if (ticket === undefined) return tryLock(folder);
  const numbers = ticketNumbers(folder);
  const newest = Math.max(...numbers);
  for (const old of numbers) if (old < newest) rmSync(path.join(folder, String(old)), { force: true });
  let open = true;
  // Through the descriptor: if the folder was deleted, a ticket of the same name may be another's by now.
  const release = () => {
    if (!open) return;
    open = false;
    ftruncateSync(ticket);
    closeSync(ticket);
  };
  if (newest === top + 1) return { abandoned, isHeld: () => open && fstatSync(ticket).nlink > 0, release };
  // A slow process can create a number that others have already passed and cleared away.
  release();
  return tryLock(folder);
}

/** Gives the open ticket, or undefined when another process was first. */
function createTicket(folder: string, number: number): number | undefined {
  ownTicket ??= `${process.pid} ${processIdentity(process.pid) ?? ''}`;
  const draft = path.join(folder, `draft-${process.pid}`);
  let ticket: number | undefined;
  try {
    if (statSync(folder, { throwIfNoEntry: false })?.isFile()) rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
    ticket = openSync(draft, 'w');
    writeFileSync(ticket, ownTicket);
    // A link appears with its content, so no other process can see an empty ticket and take it for a released one.
    linkSync(draft, path.join(folder, String(number)));
    return ticket;
  } catch (error) {
    if (ticket !== undefined) closeSync(ticket);
    if (ticket !== undefined && hasCode(error, 'EEXIST')) return undefined;
    throw cannotWrite(folder, error);
  } finally {
    unlessMissing(() => rmSync(draft, { force: true }));
  }
}

export async function withLock<T>(folder: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  signal?.throwIfAborted();
  let lock;
  while (!(lock = tryLock(folder))) await sleep(POLL_MS, undefined, { signal });
  try {
    return await work();
  } finally {
    lock.release();
  }
}
