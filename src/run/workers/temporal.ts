// Built as dist/temporal.js, so that only a run with workers loads Temporal's client. See load-temporal.ts.
import {
  Client,
  Connection,
  defaultPayloadConverter,
  isGrpcServiceError,
  type ConnectionOptions,
} from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';

const CALL_DEADLINE_MS = 10_000;
const SHARED_MS = 1000;
const ACTIVITY_QUEUE = 2;
const SCHEDULE_TO_START = 2;
const NOT_FOUND = 5;
/** gRPC's DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, ABORTED, INTERNAL and UNAVAILABLE, with CANCELLED and UNKNOWN. */
const PASSING = [4, 8, 10, 13, 14, 1, 2];

/** The namespace, TLS and API key come from Temporal's own variables and configuration file. */
export function settingsFor(address: string) {
  // Its own type for the options is in the worker's package, which is not installed here.
  const found: { namespace?: string; connectionOptions: ConnectionOptions } = loadClientConnectConfig();
  return { namespace: found.namespace ?? 'default', options: { ...found.connectionOptions, address } };
}

/** How an activity ended. `unclaimed` is before any worker took it, and `gone` is with no word from the worker. */
export type Fate = 'unclaimed' | 'gone' | 'cancelled' | { result: unknown } | { failure: string };

/** What the server knows of an activity. */
export interface Sight {
  worker?: string;
  heartbeat?: unknown;
  /** Once it has ended. */
  fate?: Fate;
  /** For asking what has changed since. */
  mark?: { runId: string; longPollToken: Uint8Array };
}

type Description = Awaited<ReturnType<Client['workflowService']['describeActivityExecution']>>;
type Outcome = NonNullable<Description['outcome']>;

export interface Start {
  id: string;
  queue: string;
  input: object;
  /** How long it may wait for a worker. By default, for ever. */
  waitMs?: number;
  heartbeatMs?: number;
  limitMs: number;
  /** From 1, which mostly leaves the queue first, to 5. By default, 3. */
  rank?: number;
}

const valueIn = (list: Outcome['result']): unknown =>
  list?.payloads?.[0] && defaultPayloadConverter.fromPayload(list.payloads[0]);

function fateOf({ result, failure }: Outcome): Fate {
  if (!failure) return { result: valueIn(result) };
  if (failure.canceledFailureInfo) return 'cancelled';
  // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-comparison -- the client does not export the enum
  if (failure.timeoutFailureInfo?.timeoutType === SCHEDULE_TO_START) return 'unclaimed';
  return (failure.timeoutFailureInfo ?? failure.terminatedFailureInfo)
    ? 'gone'
    : { failure: failure.message ?? '' };
}

function grpcCause(error: unknown): (Error & { code: number; details: string }) | undefined {
  if (isGrpcServiceError(error)) return error;
  return error instanceof Error ? grpcCause(error.cause) : undefined;
}

/** What went wrong with a call, and whether waiting may help. */
export function troubleOf(error: unknown): { reason: string; mayPass: boolean } {
  const cause = grpcCause(error);
  if (!cause) return { reason: error instanceof Error ? error.message : String(error), mayPass: false };
  const reason = cause.details.replace(
    /^No connection established\. Last error: (Error: )?|\.? Resolution note:.*/g,
    '',
  );
  return { reason, mayPass: PASSING.includes(cause.code) };
}

/** Standalone activities on one server. No call is retried here. */
export class TemporalServer {
  private readonly connection: Connection;
  private readonly client: Client;
  private readonly recent = new Map<string, Promise<unknown>>();

  constructor(address: string) {
    const { namespace, options } = settingsFor(address);
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2000 };
    this.connection = Connection.lazy({ ...options, channelArgs, interceptors: [] });
    this.client = new Client({ connection: this.connection, namespace });
  }

  /** Throws unless the server answers, and has standalone activities. */
  async probe(): Promise<void> {
    await this.shared('probe', () => this.look('probe'));
  }

  /** Does nothing if an activity with this id is under way. */
  async start(name: string, { id, queue, input, waitMs, heartbeatMs, limitMs, rank }: Start): Promise<void> {
    await this.promptly(() =>
      this.client.activity.start(name, {
        id,
        taskQueue: queue,
        args: [input],
        scheduleToStartTimeout: waitMs,
        heartbeatTimeout: heartbeatMs,
        startToCloseTimeout: limitMs,
        priority: { priorityKey: rank },
        // Another try costs money, so it needs the budget's consent and a line in the journal.
        retry: { maximumAttempts: 1 },
        idConflictPolicy: 'USE_EXISTING',
        idReusePolicy: 'ALLOW_DUPLICATE',
      }),
    );
  }

  /** The latest activity with this id. Given the `last` sight of it, the server waits some seconds for a change. */
  async look(activityId: string, last: Sight = {}, signal?: AbortSignal): Promise<Sight> {
    const { namespace } = this.client.options;
    const wanted = { namespace, activityId, includeHeartbeatDetails: true, includeOutcome: true };
    // The client's own `describe` cannot wait.
    const ask = () => this.client.workflowService.describeActivityExecution({ ...wanted, ...last.mark });
    try {
      // The client leaves a listener on the signal of each call.
      const found = await this.connection.withAbortSignal(AbortSignal.any(signal ? [signal] : []), () =>
        this.promptly(ask),
      );
      const { info, outcome, runId, longPollToken } = found;
      if (!info) return last;
      return {
        worker: info.lastWorkerIdentity || undefined,
        heartbeat: valueIn(info.heartbeatDetails),
        fate: outcome ? fateOf(outcome) : undefined,
        mark: { runId, longPollToken },
      };
    } catch (error) {
      if (grpcCause(error)?.code === NOT_FOUND) return { fate: 'gone' };
      throw error;
    }
  }

  async cancel(id: string): Promise<void> {
    await this.promptly(() => this.client.activity.getHandle(id).cancel('The job was stopped.')).catch(
      (error: unknown) => {
        // Otherwise it has just ended.
        if (troubleOf(error).mayPass) throw error;
      },
    );
  }

  /** The names of the workers that have polled a queue in the last few minutes. */
  async pollersOf(queue: string): Promise<string[]> {
    const { namespace } = this.client.options;
    const ask = () =>
      this.client.workflowService.describeTaskQueue({
        namespace,
        taskQueue: { name: queue },
        // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- the client does not export the enum
        taskQueueType: ACTIVITY_QUEUE,
      });
    const { pollers } = await this.shared(`pollers of ${queue}`, () => this.promptly(ask));
    return [...new Set(pollers.flatMap((it) => it.identity ?? []))].sort();
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** Jobs that ask at about the same time get one answer, or one failure. */
  private shared<T>(question: string, ask: () => Promise<T>): Promise<T> {
    if (!this.recent.has(question)) {
      this.recent.set(question, ask());
      setTimeout(() => this.recent.delete(question), SHARED_MS).unref();
    }
    return this.recent.get(question) as Promise<T>;
  }

  private promptly<T>(call: () => Promise<T>): Promise<T> {
    return this.connection.withDeadline(Date.now() + CALL_DEADLINE_MS, call);
  }
}
