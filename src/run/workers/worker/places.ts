import { EventEmitter, once } from 'node:events';

interface Holder {
  /** Set between two requests. */
  expiry?: NodeJS.Timeout;
  isReleased?: boolean;
  onFree: () => void;
}

/**
 * A worker's places. As on the runner's machine, a job keeps its place from its attempt through its checks and fix
 * rounds. Otherwise a queued job would take it, and the fix round would have to leave its conversation. A job that
 * has no more use for it leaves at once, while its reply is still on the way.
 */
export class Places {
  /** By workspace. */
  private readonly holders = new Map<string, Holder>();
  private readonly waiting = new Set<string>();
  /** The workspaces whose request came from the shared queue, and so has one of `slots`. */
  private readonly inSlots = new Map<string, { hasLeft: boolean }>();
  /** The runs, by folder, that have let a kept place lapse, and have not been heard from since. */
  private readonly silent = new Set<string>();
  private slots = 0;
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(readonly count: number) {}

  /** For Temporal, which polls the shared queue only with a slot, and so only while a place is free. */
  readonly slotSupplier = {
    type: 'custom',
    reserveSlot: async (_context: unknown, signal: AbortSignal) => {
      while (this.taken() >= this.count)
        await once(this.changes, 'change', { signal }).catch(() => signal.throwIfAborted());
      this.slots++;
      return {};
    },
    tryReserveSlot: () => null,
    markSlotUsed: () => undefined,
    releaseSlot: () => {
      this.slots--;
      this.changes.emit('change');
    },
  };

  async inSlot<T>(workspace: string, activity: () => Promise<T>): Promise<T> {
    this.inSlots.set(workspace, { hasLeft: false });
    return activity().finally(() => this.inSlots.delete(workspace));
  }

  /** False if the signal comes first. */
  async take(workspace: string, signal: AbortSignal, onFree: () => void): Promise<boolean> {
    this.waiting.add(workspace);
    while (!signal.aborted && !this.holders.has(workspace) && this.holders.size >= this.count)
      await once(this.changes, 'change', { signal }).catch(() => undefined);
    this.waiting.delete(workspace);
    if (signal.aborted) {
      this.changes.emit('change');
      return false;
    }
    clearTimeout(this.holders.get(workspace)?.expiry);
    this.holders.set(workspace, { onFree });
    return true;
  }

  /**
   * The request is done. The place waits this long for the job's next, since its runner may have been killed. If it
   * was, the run's other jobs would each hold up the queue as long, so theirs do not wait.
   */
  keep(workspace: string, run: string, ms: number): void {
    const holder = this.holders.get(workspace);
    if (!holder) return;
    holder.expiry = setTimeout(() => {
      this.silent.add(run);
      this.release(workspace);
    }, ms).unref();
    if (holder.isReleased || this.silent.has(run)) this.release(workspace);
  }

  heardFrom(run: string): void {
    this.silent.delete(run);
  }

  /** A place that is in use is freed when its request is done. */
  release(workspace: string): void {
    const holder = this.holders.get(workspace);
    if (!holder) return;
    holder.isReleased = true;
    if (holder.expiry) this.leave(workspace);
  }

  leave(workspace: string): void {
    const [holder, slot] = [this.holders.get(workspace), this.inSlots.get(workspace)];
    if (slot) slot.hasLeft = true;
    clearTimeout(holder?.expiry);
    this.holders.delete(workspace);
    holder?.onFree();
    this.changes.emit('change');
  }

  /** A poll counts too, since it may bring a job at any moment. */
  private taken(): number {
    const users = new Set([...this.holders.keys(), ...this.waiting]);
    const beside = [...users].filter((it) => !this.inSlots.has(it));
    const left = [...this.inSlots.values()].filter((it) => it.hasLeft);
    // A worker that cannot push its replies must not work through the whole queue.
    return this.slots - Math.min(left.length, this.count) + beside.length;
  }
}
