import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend } from './backends';

const GAP_MS = 1000;

const vendors = new Map<string, { calls: number; nextStart: number }>();

/** Providers throttle agents that start together, so a call waits for a moment after another of its vendor. */
export async function staggered<T>(
  { kind, vendor }: Backend,
  signal: AbortSignal | undefined,
  call: () => Promise<T>,
): Promise<T> {
  if (kind === 'command') return call();
  const queue = vendors.get(vendor) ?? { calls: 0, nextStart: 0 };
  vendors.set(vendor, queue);
  const wait = queue.nextStart - performance.now();
  queue.nextStart = performance.now() + Math.max(0, wait) + GAP_MS;
  queue.calls++;
  try {
    // The call itself reports a cancel.
    if (wait > 0) await sleep(wait, undefined, { signal }).catch(() => undefined);
    return await call();
  } finally {
    if (--queue.calls === 0) vendors.delete(vendor);
  }
}
