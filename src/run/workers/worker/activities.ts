import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '@temporalio/activity';
import type { Backend } from '../../../agents/backends';
import { messageOf } from '../../../base/errors';
import { remoteUrl } from '../../../base/config-sections/workers';
import { PROBE_REF, RELEASE, ticketSchema, type Answer } from '../protocol';
import { withoutSecrets } from '../secrets';
import { Mirror } from './mirrors';
import { ownBackend } from './own-programs';
import { Task, type Site } from './task';

const TICK_MS = 1000;
/** With nothing new to say. A cancel comes only in answer to a heartbeat. */
const IDLE_HEARTBEAT_MS = 2000;
/** In heartbeat timeouts. By then a runner that can reach the server has given the job to another worker. */
const UNWANTED_FOR = 3;
/** A runner that missed the end of a task may still rejoin it. Later, it finds the reply in the remote. */
const KEPT_MS = 5 * 60_000;
const LAST_LOOK_MS = 10_000;

interface Checkup {
  release: string;
  remote: string;
  backends: Backend[];
}

const otherRelease = (release: unknown) =>
  release === RELEASE
    ? undefined
    : `It runs Shardyard ${RELEASE}, and the runner has ${String(release)}. Install the same version on both.`;

/** What a worker does for runners. */
export class Activities {
  private readonly tasks = new Map<string, Task>();
  private readonly running = new Set<Task>();
  private readonly mirrors = new Map<string, Promise<Mirror>>();
  private readonly closing = new AbortController();
  private isLeaving = false;

  constructor(
    private readonly site: Site,
    private readonly context: () => Context,
  ) {}

  get isBusy(): boolean {
    return this.running.size > 0;
  }

  /** By the names that runners start them with. */
  readonly table = {
    work: (input: { release?: unknown }) => this.work(input),
    release: (input: { folder: string; workspaces: string[] }) =>
      this.release(input.folder, input.workspaces),
    checkup: (input: Checkup) => this.checkup(input),
  };

  /** Stops each agent that no runner has been able to hear from for long, since nobody counts what it spends. */
  stopUnwanted(serverHeardAt: number): void {
    for (const task of this.running) {
      const silence = Date.now() - Math.max(task.startedAt, Math.min(task.wantedAt, serverHeardAt));
      if (silence > UNWANTED_FOR * task.ticket.heartbeatSeconds * 1000) task.giveUp();
    }
  }

  /** Stops all agents, and ends when their work is sent. */
  async leave(): Promise<void> {
    this.isLeaving = true;
    for (const task of this.running) task.stop();
    await Promise.all([...this.running].map((task) => task.done));
    const looks = [...this.mirrors.values()].map(async (it) => (await it).leave());
    await Promise.race([Promise.allSettled(looks), sleep(LAST_LOOK_MS, undefined, { ref: false })]);
    this.closing.abort();
  }

  private async work(input: { release?: unknown }): Promise<Answer> {
    const message = otherRelease(input.release);
    if (message) return { type: 'error', message };
    const ticket = ticketSchema.parse(input);
    // What comes from the shared queue may have waited there since before its runner was killed.
    if (ticket.purpose !== 'first') this.site.places.heardFrom(ticket.folder);
    const known = this.tasks.get(ticket.commit);
    if (!known && this.isLeaving) return { type: ticket.purpose === 'rejoin' ? 'unknown' : 'declined' };
    const task = known ?? this.begin(new Task(ticket, this.site, this.mirror(ticket.remote, ticket.commit)));
    if (ticket.purpose === 'stop') task.stop();
    const report = () => this.reportOn(task);
    return ticket.purpose === 'first' ? this.site.places.inSlot(ticket.workspace, report) : report();
  }

  private async reportOn(task: Task): Promise<Answer> {
    const context = this.context();
    const idleMs = Math.min(IDLE_HEARTBEAT_MS, (task.ticket.heartbeatSeconds * 1000) / 8);
    for (let last = { at: 0, text: '' }; ;) {
      const wakes = context.cancellationDetails ? undefined : context.cancellationSignal;
      const tick = sleep(TICK_MS, undefined, { signal: wakes }).catch(() => undefined);
      const answer = await Promise.race([task.done, tick]);
      if (answer) return answer;
      const { cancellationDetails: cancellation } = context;
      if (cancellation?.cancelRequested) task.stop();
      // The server has given up on this activity, or forgotten it. The task goes on, for a runner to rejoin.
      else if (cancellation) return context.cancelled;
      task.wantedAt = Date.now();
      const heartbeat = await task.heartbeat();
      const text = JSON.stringify(heartbeat);
      if (text !== last.text || Date.now() - last.at > idleMs - TICK_MS / 2) {
        context.heartbeat(heartbeat);
        last = { at: Date.now(), text };
      }
    }
  }

  private begin(task: Task): Task {
    const { commit } = task.ticket;
    this.tasks.set(commit, task);
    this.running.add(task);
    void task.done.then(({ type }) => {
      this.running.delete(task);
      // After an error, a runner that rejoins gets what the pool has saved.
      if (type === 'reply') setTimeout(() => this.tasks.delete(commit), KEPT_MS).unref();
      else this.tasks.delete(commit);
    });
    return task;
  }

  private mirror(remote: string, commit = ''): Promise<Mirror> {
    const format = commit.length === 64 ? 'sha256' : 'sha1';
    const key = `${format} ${remote}`;
    const mirror = this.mirrors.get(key) ?? Mirror.open(this.site.name, remote, format, this.closing.signal);
    this.mirrors.set(key, mirror);
    mirror.catch(() => this.mirrors.delete(key));
    return mirror;
  }

  /** A task that is still in the workspace was given up for lost. */
  private release(folder: string, workspaces: string[]): void {
    for (const task of this.running) if (workspaces.includes(task.ticket.workspace)) task.stop();
    this.site.places.heardFrom(folder);
    for (const workspace of workspaces) this.site.places.release(workspace);
  }

  private async checkup({ release, remote, backends }: Checkup) {
    const checks = [
      async () => (await this.mirror(remoteUrl.parse(remote))).exchange.requireAccess(PROBE_REF),
      ...backends.map((backend) => () => ownBackend(backend)),
    ];
    const faults = await Promise.all(
      checks.map((check) =>
        Promise.resolve()
          .then<unknown>(check)
          .then(() => [], messageOf),
      ),
    );
    return withoutSecrets({
      places: this.site.places.count,
      problems: [otherRelease(release) ?? faults.flat()].flat(),
    });
  }
}
