import { once } from 'node:events';
import { hostname } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sandboxProblem } from '../../../agents/sandbox';
import { messageOf, SetupError } from '../../../base/errors';
import { tryLock, type Lock } from '../../../base/lock';
import { hideAlso } from '../../../base/secrets';
import { count } from '../../../base/text';
import { keepProcessesStanding } from '../../../git/standing-process';
import { connect, refusedBy, temporal, withSettings } from '../load-temporal';
import { ownQueue, presenceQueue } from '../protocol';
import { withoutSecrets } from '../secrets';
import { Activities } from './activities';
import { rescueAgents, workerFolder } from './folders';
import { Places } from './places';
import { loadSdk, type NativeConnection, type Sdk } from './sdk';
import { startWatchdog } from './watchdog';

const PROBE_MS = 2000;
/** Slots for what is sent to this worker by name, which takes a place by itself if it needs one. */
const PLENTY = { type: 'fixed-size', numSlots: 1000 };
const LEAVING_MS = 10 * 60_000;
const LAST_WORDS_MS = 5000;
/** With one of these, an agent could submit to the queue. */
const CREDENTIALS = /^TEMPORAL_(API_KEY|TLS_CLIENT_|GRPC_META_|CODEC_AUTH)/;

export interface WorkerOptions {
  temporal: string;
  queue: string;
  maxParallel: number;
  name?: string;
  sandbox?: boolean;
}

/** The same name after a restart, so that runners find the conversations and the work that it holds. */
function takeName(wanted: string | undefined): { name: string; lock: Lock } {
  const host =
    hostname()
      .replace(/^\W+|[^\w.-]/g, '')
      .slice(0, 90) || 'worker';
  for (let number = 1; ; number++) {
    const name = wanted ?? (number > 1 ? `${host}-${number}` : host);
    const lock = tryLock(path.join(workerFolder(name), 'lock'));
    if (lock) return { name, lock };
    if (wanted)
      throw new SetupError(
        `A worker named ${name} is running on this machine. Give this one another --name.`,
      );
  }
}

/** Throws a SetupError when the server turns this worker away. False if the signal comes first. */
async function awaitServer(
  address: string,
  log: (line: string) => void,
  signal: AbortSignal,
): Promise<boolean> {
  const server = connect(address);
  try {
    for (let tries = 0; !signal.aborted; tries++) {
      const trouble = await server.probe().then(() => undefined, temporal().troubleOf);
      if (!trouble) return true;
      if (!trouble.mayPass) throw refusedBy(address, trouble.reason);
      if (tries === 0) log(`Waiting for the Temporal server at ${address} (${trouble.reason}).`);
      await sleep(PROBE_MS, undefined, { signal }).catch(() => undefined);
    }
    return false;
  } finally {
    await server.close();
  }
}

async function openConnection(sdk: Sdk, address: string, log: (line: string) => void) {
  const { namespace, options } = withSettings(() => temporal().settingsFor(address));
  if (typeof options.apiKey === 'string') hideAlso([options.apiKey]);
  for (const name of Object.keys(process.env))
    if (CREDENTIALS.test(name)) Reflect.deleteProperty(process.env, name);
  sdk.Runtime.install({
    logger: new sdk.DefaultLogger('ERROR', ({ message }) => log(`Temporal: ${message}`)),
    shutdownSignals: [],
    // The core would report each retry of an outage, which `watchServer` reports once.
    telemetryOptions: { logging: { filter: 'off' } },
  });
  const connection = await sdk.NativeConnection.connect(options).catch((error: unknown) => {
    throw refusedBy(address, messageOf(error));
  });
  return { namespace, connection };
}

/** Heartbeats are never answered, so only this tells a worker that it is cut off. */
async function watchServer(
  connection: NativeConnection,
  activities: Activities,
  log: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  for (let [heardAt, wasUp] = [Date.now(), true]; ;) {
    const ask = () => connection.workflowService.getSystemInfo({});
    const isUp = await Promise.race([
      connection.withDeadline(Date.now() + PROBE_MS, ask).then(
        () => true,
        () => false,
      ),
      sleep(2 * PROBE_MS, false, { ref: false }),
    ]);
    if (signal.aborted) return;
    if (isUp) heardAt = Date.now();
    if (isUp !== wasUp) log(isUp ? 'The server answers again.' : 'The server does not answer.');
    wasUp = isUp;
    activities.stopUnwanted(heardAt);
    await sleep(PROBE_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** Serves a queue until `stop`. Its agents are then ended, and what they wrote goes back to their runners. */
export async function serve(options: WorkerOptions, log: (line: string) => void, stop: AbortSignal) {
  const { temporal: address, queue, maxParallel, sandbox = false } = options;
  const problem = sandbox && (await sandboxProblem('or leave --sandbox out'));
  if (problem) throw new SetupError(problem);
  const sdk = await loadSdk();
  const { name, lock } = takeName(options.name);
  keepProcessesStanding();
  await rescueAgents(name);
  // Loads the scanner now, so that the first jobs do not wait for it.
  await withoutSecrets(name);
  if (!(await awaitServer(address, log, stop))) return;
  const { namespace, connection } = await openConnection(sdk, address, log);
  const places = new Places(maxParallel);
  const activities = new Activities({ name, sandbox, places, log }, () => sdk.Context.current());
  const poller = (taskQueue: string, slots: object, polls: number) =>
    sdk.Worker.create({
      ...{ connection, namespace, taskQueue, identity: name, activities: activities.table },
      tuner: {
        activityTaskSlotSupplier: slots,
        workflowTaskSlotSupplier: PLENTY,
        localActivityTaskSlotSupplier: PLENTY,
        nexusTaskSlotSupplier: PLENTY,
      },
      maxConcurrentActivityTaskPolls: polls,
      maxHeartbeatThrottleInterval: 500,
      shutdownGraceTime: LEAVING_MS,
    });
  const pollers = await Promise.all([
    poller(queue, places.slotSupplier, Math.min(maxParallel, 4)),
    poller(ownQueue(queue, name), PLENTY, 2),
    poller(presenceQueue(queue), PLENTY, 1),
  ]);
  const watchdog = startWatchdog(name, log);
  const polling = pollers.map((it) => it.run());
  log(`Worker ${name} serves queue ${queue} at ${address}, with ${count(maxParallel, 'place')}.`);
  const ended = new AbortController();
  void watchServer(connection, activities, log, ended.signal);
  try {
    await Promise.race([...polling, stop.aborted || once(stop, 'abort')]);
  } catch (error) {
    throw refusedBy(address, messageOf(error));
  } finally {
    if (activities.isBusy) log('Stopping the agents, and sending back what they wrote.');
    for (const poller of pollers) if (poller.getState() === 'RUNNING') poller.shutdown();
    await activities.leave();
    ended.abort();
    // With no server, the results would never be taken. Runners then find them in the remote.
    await Promise.race([Promise.allSettled(polling), sleep(LAST_WORDS_MS)]);
    watchdog.kill();
    lock.release();
  }
}
