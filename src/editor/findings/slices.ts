import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;
let sliceEnd = 0;

/** Visits each item, and lets the extension host do its other work every few milliseconds. */
export async function eachInSlices<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  for (const item of items) {
    if (performance.now() > sliceEnd) {
      await setImmediate();
      sliceEnd = performance.now() + SLICE_MS;
    }
    const work = visit(item);
    if (work instanceof Promise) await work;
  }
}
