import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentReport } from '../../../base/agent-call';
import { messageOf } from '../../../base/errors';
import { scopeMatcher } from '../../../base/glob';
import { memo } from '../../../base/memo';
import { clip, oneLine } from '../../../base/text';
import type { AttemptRequest, CheckRequest, Progress, SavedWork } from '../../attempt/executor';
import { pack, unpack } from '../parcels';
import {
  requestRef,
  type Answer,
  type AttemptReply,
  type Heartbeat,
  type History,
  type Request,
  type Ticket,
} from '../protocol';
import { treeToSend, withoutSecrets } from '../secrets';
import type { Mirror, Workspace } from './mirrors';
import { OutgoingTranscript } from './outgoing-transcript';
import { ownBackend, ownTool } from './own-programs';
import type { Places } from './places';

const PUSH_RETRY_MS = 3000;
const TRIES = 3;
/** For work that nobody waits for. The outage that hid the runner may hide the remote too. */
const UNHURRIED_TRIES = 100;
const MAX_TEXT = 4000;
const MAX_REFUSALS = 20;
const DECLINED: Answer = { type: 'declined' };

/** What all of a worker's tasks share. */
export interface Site {
  name: string;
  sandbox: boolean;
  places: Places;
  log: (line: string) => void;
}

interface Work {
  parcel: string;
  /** Until the gates at home have spoken. */
  needsPlace: boolean;
}

/** Small enough for a heartbeat. */
const brief = ({ error, failure, usage, refused }: AgentReport): AgentReport => ({
  answer: '',
  ...{ failure, usage, error: error && clip(error, MAX_TEXT) },
  refused: refused?.slice(0, MAX_REFUSALS).map((it) => clip(it, 200)),
});

/** The work on one request. It outlives the activity that began it, so that a later one can rejoin it. */
export class Task {
  readonly done: Promise<Answer>;
  readonly startedAt = Date.now();
  /** When an activity last reported on it. */
  wantedAt = Date.now();
  private readonly stopping = new AbortController();
  private readonly history: History = { calls: [] };
  private readonly masked = memo<Omit<Heartbeat, 'transcript'>>(1);
  private activity: Heartbeat['activity'];
  private waiting?: string;
  private transcript?: OutgoingTranscript;
  private title: string;
  private mostTries = Infinity;

  constructor(
    readonly ticket: Ticket,
    private readonly site: Site,
    mirror: Promise<Mirror>,
  ) {
    this.title = ticket.folder;
    this.done = mirror
      .then((it) => this.work(it))
      .catch((error: unknown): Promise<Answer> | Answer => {
        if (this.stopping.signal.aborted && this.history.calls.length === 0) return DECLINED;
        site.log(`${this.title}: ${messageOf(error)}`);
        const message = clip(messageOf(error), MAX_TEXT);
        return withoutSecrets<Answer>({ type: 'error', message, history: this.history });
      });
  }

  /** Ends the agent. What it wrote is still sent. */
  stop(mostTries = TRIES): void {
    this.mostTries = Math.min(this.mostTries, mostTries);
    this.stopping.abort();
  }

  /** As `stop`, when no runner can be heard. */
  giveUp(): void {
    this.stop(UNHURRIED_TRIES);
  }

  async heartbeat(): Promise<Heartbeat> {
    const { history, activity, waiting } = this;
    const transcript = (await this.transcript?.window()) ?? { from: 0, text: '' };
    // A copy, since the history may grow between the search for secrets and their masking.
    const news = structuredClone({ ...history, activity, waiting });
    return { ...(await this.masked(JSON.stringify(news), () => withoutSecrets(news))), transcript };
  }

  private async work(mirror: Mirror): Promise<Answer> {
    const { ticket, site } = this;
    const { workspace, purpose, heartbeatSeconds } = ticket;
    if (purpose === 'rejoin' || purpose === 'stop') return this.salvage(mirror);
    const patience = purpose === 'preferred' ? [AbortSignal.timeout(heartbeatSeconds * 1000)] : [];
    const signal = AbortSignal.any([this.stopping.signal, ...patience]);
    this.waiting = 'waiting for a free place';
    const hasPlace = await site.places.take(workspace, signal, () => mirror.release(workspace));
    this.waiting = undefined;
    if (!hasPlace) return DECLINED;
    try {
      const request = await this.fetchRequest(mirror);
      site.log(`${this.title}: started`);
      const own = mirror.workspace(workspace);
      const work = await ('call' in request ? this.attempt(own, request) : this.check(own, request));
      if (!work) return DECLINED;
      const hasLeft = request.isLast && !work.needsPlace && !this.stopping.signal.aborted;
      if (hasLeft) site.places.leave(workspace);
      return await this.reply(mirror, work.parcel, hasLeft);
    } finally {
      site.places.keep(workspace, ticket.folder, heartbeatSeconds * 1000);
    }
  }

  private async fetchRequest(mirror: Mirror): Promise<Request> {
    const { ticket } = this;
    if (!(await this.persistently(() => mirror.fetchRequest(ticket), TRIES)))
      throw new Error(`The job is not started: its run's refs have been removed from ${ticket.remote}.`);
    const sent = (await unpack(mirror.repo, ticket.commit)) as Request | undefined;
    if (!sent) throw new Error(`${requestRef(ticket)} holds no request.`);
    const what = 'call' in sent ? `attempt ${sent.call.options.attempt}` : sent.check.kind;
    this.title = `${ticket.folder}, ${sent.workspace.replace(/@.*/, '')}, ${what}`;
    return {
      ...sent,
      workspace: ticket.workspace,
      tree: sent.tree === sent.base ? sent.base : ticket.commit,
    };
  }

  /** Two runs on one remote may give their attempts the same ref. */
  private get snapshotRef(): string {
    return `refs/shardyard/${this.ticket.folder}/${this.ticket.commit}`;
  }

  private async attempt({ run, executor }: Workspace, sent: AttemptRequest): Promise<Work | undefined> {
    const { call, conversation, formatters, base } = sent;
    const { signal } = this.stopping;
    const sandbox = this.site.sandbox || call.options.sandbox;
    const request: AttemptRequest = {
      ...sent,
      ref: this.snapshotRef,
      call: { ...call, backend: ownBackend(call.backend), options: { ...call.options, sandbox } },
      formatters: formatters?.map(ownTool),
      conversation: conversation?.worker === this.site.name ? conversation : undefined,
    };
    const file = run.transcriptFile(call.options.job, call.name);
    rmSync(file, { force: true });
    this.transcript = new OutgoingTranscript(file);
    const outcome = await executor.execute(request, { signal, progress: (update) => this.note(update) });
    if (!outcome) return undefined;
    const { report, resumed, ignored, shelved } = outcome;
    const stopped = signal.aborted && report.error !== undefined;
    const said = await withoutSecrets({ history: this.history, report, resumed, stopped, ignored, shelved });
    const parcel = await this.packWork(run, base, outcome, {
      ...said,
      transcript: await this.transcript.whole(),
    });
    // The gates at home may yet send the work back.
    const hasConversation = !!(this.history.conversation ?? request.conversation);
    // They may also block the job, and then no other may start.
    const mayWrite = scopeMatcher(call.options.scope ?? { allow: [], deny: [] });
    const hasStrayed = outcome.files.some(({ path }) => !mayWrite(path));
    return { parcel, needsPlace: hasConversation || hasStrayed };
  }

  private async check({ run, executor }: Workspace, { check, ...sent }: CheckRequest): Promise<Work> {
    const own = check.kind === 'lint' ? { ...check, linters: check.linters.map(ownTool) } : check;
    const result = await executor.check({ ...sent, check: own }, this.stopping.signal);
    const parcel = await pack(run.repo, sent.base, [sent.base], await withoutSecrets(result));
    return { parcel, needsPlace: result.problems.length > 0 };
  }

  /** This worker was started again since it took the request. Its pool has saved what the agent had written. */
  private async salvage(mirror: Mirror): Promise<Answer> {
    const { base } = await this.fetchRequest(mirror);
    const { run, executor } = mirror.workspace(this.ticket.workspace);
    const [work] = await executor.recover([{ ref: this.snapshotRef, base }]);
    if (!work) return { type: 'unknown' };
    const { ignored, shelved } = work;
    const reply = { resumed: false, stopped: true, ignored, shelved };
    return this.reply(mirror, await this.packWork(run, base, work, reply));
  }

  private async packWork({ repo }: Workspace['run'], base: string, work: SavedWork, reply: AttemptReply) {
    return pack(repo, await treeToSend(repo, base, work.commit), [base], reply);
  }

  /** The work is paid for, so the push is tried for as long as a runner waits for it. */
  private async reply(mirror: Mirror, commit: string, hasLeft?: boolean): Promise<Answer> {
    await this.persistently(() => mirror.pushReply(this.ticket, commit), Infinity);
    this.site.log(`${this.title}: ${this.describeEnd()}`);
    return { type: 'reply', commit, worker: this.site.name, hasLeft };
  }

  private describeEnd(): string {
    if (this.stopping.signal.aborted) return 'stopped';
    const { error, failure } = this.history.calls.at(-1)?.report ?? {};
    if (failure?.class === 'budget') return 'stopped at its budget';
    return error === undefined ? 'done' : 'the agent failed';
  }

  private async persistently<T>(transfer: () => Promise<T>, most: number): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        const result = await transfer();
        this.waiting = undefined;
        return result;
      } catch (error) {
        if (tries >= Math.min(most, this.mostTries)) throw error;
        this.waiting ??= clip(`trying again: ${oneLine(messageOf(error))}`, 500);
        await sleep(Math.min(tries * 1000, PUSH_RETRY_MS));
      }
    }
  }

  private note(update: Progress): void {
    const { history } = this;
    if (update.type === 'started') history.calls.push({});
    if (update.type === 'conversation') history.conversation = { id: update.id, folder: update.folder };
    if (update.type === 'activity') this.activity = { text: update.text, usage: update.usage };
    if (update.type !== 'finished') return;
    history.calls.splice(-1, 1, { ms: update.ms, report: update.report && brief(update.report) });
    this.activity = undefined;
  }
}
