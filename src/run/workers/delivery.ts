import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../base/errors';
import { clip, shellLine } from '../../base/text';
import { plainName, type WorkersConfig } from '../../base/config-sections/workers';
import type { Exchange } from '../../git/exchange';
import type { Channels } from '../attempt/executor';
import { refusedBy, temporal } from './load-temporal';
import {
  answerSchema,
  heartbeatSchema,
  ownQueue,
  presenceQueue,
  RELEASE,
  replyRef,
  type Answer,
  type Heartbeat,
  type Ticket,
} from './protocol';
import type { Fate, Sight, TemporalServer } from './temporal';

const RETRY_MS = 1000;
/** A shorter wait is not worth a word. */
const QUIET_MS = 3000;
const NO_SERVER = 'waiting for the Temporal server at';
const POLLERS_MS = 5000;
/** A worker limits its agents and commands itself. */
const ACTIVITY_LIMIT_MS = 24 * 3_600_000;

/** A runner's way to the workers. */
export interface Route {
  config: WorkersConfig;
  server: TemporalServer;
  exchange: Exchange;
  /** The run's folder of refs in the remote. */
  folder: string;
  /** Aborted when the runner is to end. */
  leaving?: AbortSignal;
}

/** `withdrawn` is before an agent was called. */
export type Ending = Extract<Answer, { type: 'reply' | 'error' }> | { type: 'lost' | 'withdrawn' };

export const workerCommand = ({ temporal: address, queue }: WorkersConfig): string =>
  shellLine(['shardyard', 'worker', '--temporal', address, '--queue', queue]);

/** Takes one pushed request to a worker, and follows it until it ends. It throws when it cannot tell how it ended. */
export class Delivery {
  /** The one that has it. */
  worker?: string;
  /** The last to give it back. It may still keep a place for the job. */
  declinedBy?: string;
  /** False for as long as no worker can have it. */
  isOut = false;
  private waiting?: string;
  private shown = '';
  private rank?: number;
  private readonly ticket: Omit<Ticket, 'purpose'>;

  constructor(
    private readonly route: Route,
    private readonly commit: string,
    workspace: string,
    /** `heard` is also called, every few seconds, while there is no heartbeat. */
    private readonly channels: Channels & { heard?: (heartbeat?: Heartbeat) => void },
  ) {
    const { remote, heartbeatSeconds } = route.config;
    this.ticket = { remote, folder: route.folder, commit, workspace, heartbeatSeconds };
  }

  async send(preferred?: string, rank?: number): Promise<Ending> {
    this.rank = rank;
    const isPreferred = preferred !== undefined && !this.channels.signal.aborted;
    return this.seeThrough(isPreferred ? await this.offer('preferred', preferred) : 'unclaimed');
  }

  /** Follows what an earlier runner sent. */
  async attach(worker: string | undefined): Promise<Ending> {
    this.worker = worker;
    this.isOut = true;
    return this.seeThrough(await this.follow(true));
  }

  private async seeThrough(first: Fate): Promise<Ending> {
    const { signal } = this.channels;
    for (let fate = first; ;) {
      const answer = typeof fate === 'object' ? answerIn(fate) : undefined;
      if (answer?.type === 'reply' || answer?.type === 'error') return this.ended(answer);
      if (answer?.type === 'declined') {
        [this.declinedBy, this.worker] = [this.worker, undefined];
        this.show(undefined);
      }
      // Temporal may have given up on a worker, or forgotten one, that has finished all the same.
      const reply = (this.worker !== undefined || fate === 'gone') && (await this.findReply());
      if (reply) return this.ended({ type: 'reply', commit: reply, worker: this.worker ?? 'unknown' });
      if (this.worker === undefined) {
        if (signal.aborted) return this.ended({ type: 'withdrawn' });
        fate = await this.offer('first');
      } else if (fate === 'gone' || fate === 'cancelled') {
        // The server may have been down, and not the worker.
        this.show('it does not answer');
        fate = await this.offer(signal.aborted ? 'stop' : 'rejoin', this.worker);
      } else return this.ended({ type: 'lost' });
    }
  }

  private ended(ending: Ending): Ending {
    if (ending.type === 'reply') this.worker ??= ending.worker;
    this.show(undefined);
    return ending;
  }

  private async findReply(): Promise<string | undefined> {
    return (await this.route.exchange.list(replyRef(this.ticket, '')))[0]?.commit;
  }

  private async offer(purpose: Ticket['purpose'], worker?: string): Promise<Fate> {
    const { server, config } = this.route;
    const heartbeatMs = config.heartbeatSeconds * 1000;
    const start = {
      id: this.commit,
      queue: worker === undefined ? config.queue : ownQueue(config.queue, worker),
      input: { ...this.ticket, purpose, release: RELEASE },
      waitMs: worker === undefined ? undefined : heartbeatMs,
      heartbeatMs,
      limitMs: ACTIVITY_LIMIT_MS,
      rank: this.rank,
    };
    let isRetry = false;
    const isStarted = await this.patiently(async () => {
      if (this.channels.signal.aborted && !this.isOut) return false;
      // A start whose answer was lost may have run by now, and must not run again.
      if (isRetry && worker === undefined && (await server.look(this.commit)).worker) return true;
      if (!this.isOut) await server.probe();
      isRetry = this.isOut = true;
      await server.start('work', start);
      return true;
    });
    return isStarted ? this.follow(purpose !== 'stop') : 'cancelled';
  }

  private async follow(mayCancel: boolean): Promise<Fate> {
    const over = new AbortController();
    const asides = [this.explainWait(over.signal), ...(mayCancel ? [this.passOnCancel(over.signal)] : [])];
    const watching = this.watch(over.signal);
    try {
      return await Promise.race([watching, Promise.all(asides).then(() => watching)]);
    } finally {
      over.abort();
    }
  }

  /** Passes on who has the request, and what their heartbeats say. */
  private async watch(over: AbortSignal): Promise<Fate> {
    for (let last: Sight = {}; ;) {
      // A server that has been away may not know the last sight.
      const look = (failures: number) => this.route.server.look(this.commit, failures > 0 ? {} : last, over);
      last = await this.patiently(look, over);
      over.throwIfAborted();
      const { data: worker } = plainName.safeParse(last.worker);
      const { data: heartbeat } = heartbeatSchema.safeParse(last.heartbeat);
      this.worker = worker ?? this.worker;
      if (worker) this.show(heartbeat?.waiting);
      this.channels.heard?.(heartbeat);
      if (last.fate) return last.fate;
    }
  }

  private async passOnCancel(over: AbortSignal): Promise<void> {
    const { signal } = this.channels;
    if (!signal.aborted) await once(signal, 'abort', { signal: over });
    await this.patiently(() => this.route.server.cancel(this.commit), over);
  }

  private async explainWait(over: AbortSignal): Promise<void> {
    const isQueued = () => this.worker === undefined;
    for (let pause = QUIET_MS; isQueued(); pause = POLLERS_MS) {
      await sleep(pause, undefined, { signal: over });
      const reason = isQueued() && (await this.patiently(() => this.whyQueued(), over));
      over.throwIfAborted();
      if (!reason || !isQueued()) return;
      this.show(reason);
      this.channels.heard?.();
    }
  }

  private async whyQueued(): Promise<string> {
    const { server, config } = this.route;
    return (await server.pollersOf(presenceQueue(config.queue))).length > 0
      ? `waiting for a free worker on queue ${config.queue}`
      : `waiting for a worker: none serves queue ${config.queue}. Start one with: ${workerCommand(config)}`;
  }

  /** Waits for a server that cannot be reached, unless the runner is to end. */
  private async patiently<T>(call: (failures: number) => Promise<T>, over?: AbortSignal): Promise<T> {
    const { temporal: address } = this.route.config;
    const since = Date.now();
    for (let failures = 0; ; failures++) {
      try {
        const answer = await call(failures);
        if (this.waiting?.startsWith(NO_SERVER) && failures > 0) this.show(undefined);
        return answer;
      } catch (error) {
        over?.throwIfAborted();
        const { reason, mayPass } = temporal().troubleOf(error);
        if (!mayPass) throw refusedBy(address, reason);
        const isLasting = failures > 0 && Date.now() - since >= QUIET_MS;
        if (isLasting && this.route.leaving?.aborted && this.isOut)
          throw new SetupError(`The Temporal server at ${address} cannot be reached.`);
        if (isLasting && !this.waiting?.startsWith(NO_SERVER))
          this.show(`${NO_SERVER} ${address} (${clip(reason, 200)}). "shardyard doctor" says more`);
        await sleep(RETRY_MS, undefined, { signal: over });
      }
    }
  }

  private show(waiting: string | undefined): void {
    this.waiting = waiting;
    const status = { worker: this.worker, waiting };
    const text = (this.worker ?? waiting ?? this.shown) && JSON.stringify(status);
    if (text !== this.shown) this.channels.progress({ type: 'worker', ...status });
    this.shown = text;
  }
}

function answerIn(fate: Extract<Fate, object>): Answer {
  if ('failure' in fate) return { type: 'error', message: clip(fate.failure, 2000) };
  return answerSchema.safeParse(fate.result).data ?? { type: 'error', message: 'Its answer cannot be read.' };
}
