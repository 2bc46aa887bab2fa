import { setImmediate } from 'node:timers/promises';

/** All extensions share one thread. Our long tasks, taken together, hold it for this long at a time. */
export const SLICE_MS = 5;

let sliceEnd = 0;
let next: Promise<void> | undefined;

async function startSlice(): Promise<void> {
  // After a read or a message, the first of these comes before any timer has had its turn.
  await setImmediate();
  await setImmediate();
  next = undefined;
  sliceEnd = performance.now() + SLICE_MS;
}

/** Settles once the extension host has had a turn at its other work. */
export const nextSlice = (): Promise<void> => (next ??= startSlice());

/** Visits each item, and waits for the next slice whenever one is over. */
export async function eachInSlices<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  for (const item of items) {
    if (performance.now() > sliceEnd) await nextSlice();
    const work = visit(item);
    if (work instanceof Promise) await work;
  }
}
