import { randomUUID } from 'node:crypto';
import type { Route } from './delivery';
import { ownQueue } from './protocol';

const GATHERING_MS = 1000;
const WAIT_MS = 60_000;

/**
 * Tells workers which of their places are free again. One that does not hear of it frees them by itself, later.
 * Telling costs the server as much as an attempt does, so a worker's are gathered for a moment.
 */
export class Releases {
  /** Workspaces, by worker. */
  private readonly untold = new Map<string, string[]>();
  private timer?: NodeJS.Timeout;
  private told: Promise<unknown> = Promise.resolve();

  constructor(private readonly route: () => Route) {}

  add(worker: string, workspace: string): void {
    this.untold.set(worker, [...(this.untold.get(worker) ?? []), workspace]);
    this.timer ??= setTimeout(() => void this.sendNow(), GATHERING_MS);
  }

  /** Ends once the server has answered for all so far. It never fails. */
  sendNow(): Promise<unknown> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const starts = Array.from(this.untold, ([worker, workspaces]) => {
      const { server, config, folder } = this.route();
      const queue = ownQueue(config.queue, worker);
      const limits = { waitMs: WAIT_MS, limitMs: WAIT_MS };
      return server.start('release', { id: randomUUID(), queue, input: { folder, workspaces }, ...limits });
    });
    this.untold.clear();
    return (this.told = Promise.allSettled([this.told, ...starts]).then(() => undefined));
  }
}
