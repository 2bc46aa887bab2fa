import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../base/errors';
import { readOwnJson, toJson, writeAtomically } from '../../base/files';
import type { WorkersConfig } from '../../base/config-sections/workers';
import type { Secret } from '../../gates/content/secrets';
import type { GateResult } from '../../gates/gate';
import { Exchange } from '../../git/exchange';
import { promptFileOf } from '../attempt/agent';
import { setupAt } from '../attempt/detect/added';
import type {
  AttemptOutcome,
  AttemptRequest,
  Channels,
  CheckRequest,
  Executor,
  SavedWork,
} from '../attempt/executor';
import type { Run } from '../store/run';
import { Delivery, type Ending, type Route } from './delivery';
import { connect } from './load-temporal';
import { pack, unpack } from './parcels';
import { checkReplySchema, parseFrom, requestRef, type Heartbeat, type Request } from './protocol';
import { failedOn, receive } from './receive';
import { Relay } from './relay';
import { Releases } from './releases';
import { enrolRemote } from './remote-refs';
import { requestToSend, treeToSend, withSupersededToSend } from './secrets';

/** In a row, for one job. Its own work may be what ends them. */
const MOST_LOSSES = 3;
const TOO_MANY_LOST = `${MOST_LOSSES} workers in a row were lost or stopped with this job. Look at their output, then dispatch again.`;
const TRANSFER_WAITS_MS = [500, 2000];
/** Between two attempts. Those that begin together share the machines, so that none is early, and then end together too. */
const SPACING_MS = 90;
/** Its job has begun, and so goes ahead of those that have not. */
const CHECK_RANK = 1;
const CLOSING_MS = 2000;

/** What the next runner needs in order to attach. */
interface SentFile {
  version: 1;
  request: AttemptRequest;
  transcriptStart: number;
  seat: string;
}

/** A workspace as a worker has it. Its name is new each time, so that a late release frees nothing else. */
interface Seat {
  name: string;
  worker?: string;
}

/** Has attempts, lint and jobs' commands done on Temporal workers. The tests of the whole result stay with `local`. */
export class RemoteExecutor implements Executor {
  private readonly closing = new AbortController();
  private leaving?: AbortSignal;
  private opened?: Route;
  private server?: Route['server'];
  private nextTurnToSend = Promise.resolve();
  /** By workspace. */
  private readonly seats = new Map<string, Seat>();
  /** By job. */
  private readonly losses = new Map<string, number>();
  private readonly releases = new Releases(() => this.route);
  private readonly underWay = new Set<Delivery>();

  constructor(
    private readonly run: Run,
    private readonly config: WorkersConfig,
    private readonly local: Executor,
    private readonly ownSecrets: () => Promise<Secret[]>,
  ) {}

  async execute(original: AttemptRequest, channels: Channels): Promise<AttemptOutcome | undefined> {
    const { progress, signal } = channels;
    const { sent, workspace, conversation } = original;
    const commit = sent?.commit ?? (await untilAborted(this.post(original), signal));
    if (commit === undefined) return undefined;
    const { request, transcriptStart, seat: name } = readOwnJson(this.sentFile(commit)) as SentFile;
    const { job } = request.call.options;
    const file = this.run.transcriptFile(job, request.call.name);
    const relay = new Relay(progress, { file, start: transcriptStart }, sent?.told, sent?.usage);
    const heard = (heartbeat?: Heartbeat) => {
      if (heartbeat) relay.heartbeat(heartbeat, delivery.worker);
      if (!relay.hasStarted) progress({ type: 'ready' });
    };
    const delivery = new Delivery(this.route, commit, name, { ...channels, heard });
    if (!sent) {
      progress({ type: 'sent', commit });
      // While the server is away, a message still takes the request back for nothing.
      progress({ type: 'ready' });
    }
    const { worker } = this.seatOf(workspace);
    // Until it is known to have ended, a release must not stop it.
    this.seats.delete(workspace);
    const ending = await this.following(delivery, () =>
      sent ? delivery.attach(sent.worker) : delivery.send(conversation?.worker ?? worker, request.rank),
    ).catch((error: unknown) => {
      if (!delivery.isOut) progress({ type: 'sent' });
      throw error;
    });
    this.reseat(workspace, { name, worker }, delivery, ending);
    if (ending.type === 'reply') await this.fetchReply(ending.commit, request);
    let outcome;
    try {
      outcome = await receive(this.run, request, ending, relay, {
        worker: delivery.worker,
        wasCancelled: signal.aborted,
      });
    } finally {
      relay.close('The worker did not report how the call ended.');
      if (!outcome) progress({ type: 'sent' });
    }
    const isLost = (ending.type === 'lost' || !!outcome?.lost) && !signal.aborted;
    const losses = isLost ? (this.losses.get(job) ?? 0) + 1 : 0;
    this.losses.set(job, losses % MOST_LOSSES);
    if (losses < MOST_LOSSES) return outcome;
    if (!outcome) throw new SetupError(TOO_MANY_LOST);
    return { ...outcome, lost: { reason: TOO_MANY_LOST, isFinal: true } };
  }

  sentRequest(commit: string): AttemptRequest {
    return (readOwnJson(this.sentFile(commit)) as SentFile).request;
  }

  async check(
    request: CheckRequest,
    signal: AbortSignal,
    progress?: Channels['progress'],
  ): Promise<GateResult> {
    const { check, workspace } = request;
    if (check.kind === 'tests') return this.local.check(request, signal);
    // With no linter, that gate only finds out whether set-up still works.
    const isIdle = check.kind === 'lint' && check.linters.length === 0;
    if (isIdle && (await setupAt(this.run.repo, request, request.tree)).length === 0)
      return { problems: [], unchecked: check.files.flatMap((it) => (it.after ? it.path : [])) };
    const channels = { signal, progress: progress ?? (() => undefined) };
    for (let losses = 1; ; losses++) {
      const commit = await untilAborted(this.post(request), signal);
      if (commit === undefined) throw signal.reason;
      const seat = this.seatOf(workspace);
      const delivery = new Delivery(this.route, commit, seat.name, channels);
      const ending = await this.following(delivery, () => delivery.send(seat.worker, CHECK_RANK));
      const { worker } = delivery;
      this.reseat(workspace, seat, delivery, ending);
      signal.throwIfAborted();
      if (ending.type === 'error') throw failedOn(worker, ending.message);
      if (ending.type === 'reply') {
        await this.fetchReply(ending.commit, request);
        return parseFrom(worker, checkReplySchema, await unpack(this.run.repo, ending.commit));
      }
      this.release(workspace);
      if (losses === MOST_LOSSES) throw new SetupError(TOO_MANY_LOST);
    }
  }

  recover(attempts: { ref: string; base: string }[]): Promise<(SavedWork | undefined)[]> {
    return this.local.recover(attempts);
  }

  release(workspace: string): void {
    this.local.release(workspace);
    const { name, worker } = this.seatOf(workspace);
    this.seats.delete(workspace);
    if (!worker) return;
    this.releases.add(worker, name);
    if ([...this.underWay].some((it) => it.worker === undefined)) void this.releases.sendNow();
  }

  waitUntil(leaving: AbortSignal): void {
    this.leaving = leaving;
  }

  async close(): Promise<void> {
    await Promise.race([this.releases.sendNow(), sleep(CLOSING_MS, undefined, { ref: false })]);
    this.closing.abort();
    await this.server?.close();
  }

  private get route(): Route {
    const { run, config } = this;
    const server = () => (this.server ??= connect(config.temporal));
    return (this.opened ??= {
      config,
      get server() {
        return server();
      },
      exchange: new Exchange(run.repo, config.remote, this.closing.signal),
      folder: enrolRemote(run, config.remote),
      leaving: this.leaving,
    });
  }

  private following(delivery: Delivery, follow: () => Promise<Ending>): Promise<Ending> {
    // It may need one of those places.
    void this.releases.sendNow();
    this.underWay.add(delivery);
    return follow().finally(() => this.underWay.delete(delivery));
  }

  private seatOf(workspace: string): Seat {
    const seat = this.seats.get(workspace) ?? { name: randomUUID() };
    this.seats.set(workspace, seat);
    return seat;
  }

  private reseat(workspace: string, { name, worker }: Seat, delivery: Delivery, ending: Ending): void {
    if (ending.type === 'reply' && ending.hasLeft) this.seats.delete(workspace);
    else this.seats.set(workspace, { name, worker: delivery.worker ?? delivery.declinedBy ?? worker });
  }

  private sentFile(commit: string): string {
    return path.join(this.run.folder, 'sent', `${commit}.json`);
  }

  /** Pushes a request, without secrets, and gives its parcel. */
  private async post(original: Request): Promise<string> {
    const { run, route } = this;
    const own = await this.ownSecrets();
    const whole = 'call' in original ? await withSupersededToSend(run.repo, original, own) : original;
    const request = await requestToSend(run.repo, whole, own);
    const { base, detectsSince = base } = request;
    // The tree of a check has passed the content gate, and must be checked as it is.
    const isGated = 'check' in request || request.tree === base;
    const tree = isGated ? request.tree : await treeToSend(run.repo, base, request.tree, own);
    const named = 'call' in request ? [request.call.rulesFrom, request.superseded ?? base] : [];
    const parents = [base, detectsSince, ...named];
    const commit = await pack(run.repo, tree, parents, { ...request, nonce: randomUUID() });
    const pushed = this.transfer(() => route.exchange.push(commit, requestRef({ ...route, commit })));
    // Temporal's client loads and connects while git, which starts in the next turn, pushes. The delivery meets any failure again.
    nextTurn()
      .then(() => nextTurn())
      .then(() => route.server.probe())
      .catch(() => undefined);
    await pushed;
    if ('call' in request) {
      const turn = this.nextTurnToSend;
      this.nextTurnToSend = turn.then(() => sleep(SPACING_MS, undefined, { ref: false }));
      await turn;
      const transcript = run.transcriptFile(request.call.options.job, request.call.name);
      const transcriptStart = statSync(transcript, { throwIfNoEntry: false })?.size ?? 0;
      const file: SentFile = {
        version: 1,
        request,
        transcriptStart,
        seat: this.seatOf(request.workspace).name,
      };
      writeAtomically(this.sentFile(commit), toJson(file), { fsync: true });
      writeAtomically(promptFileOf(run, request.call), request.call.question.prompt);
    }
    return commit;
  }

  private fetchReply(commit: string, { base }: Request): Promise<void> {
    return this.transfer(() => this.route.exchange.fetchCommit({ commit, base }));
  }

  private async transfer(move: () => Promise<void>, waits = TRANSFER_WAITS_MS): Promise<void> {
    await move().catch(async (error: unknown) => {
      if (waits.length === 0) throw error;
      await sleep(waits[0], undefined, { signal: this.closing.signal });
      await this.transfer(move, waits.slice(1));
    });
  }
}

/** Undefined if the signal comes first. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}
