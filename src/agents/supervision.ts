import path from 'node:path';
import type { Failure, Usage } from '../base/agent-call';
import { MAX_TIMER_MS } from '../base/process';
import { redactWith } from '../base/secrets';
import { clip, count, oneLine } from '../base/text';
import type { Listener, PreparedCall, Supervisor } from './adapter';
import { classifyFailure } from './failures';
import { DelegationExit } from './delegation/delegation-exit';

const DEFAULT_EXIT_GRACE_MS = 10_000;
/** A model may need a minute to write its next task, while the tool has already taken the one before. */
const EXIT_GRACES_FOR_A_MODEL = 12;
const ACTIVITY_CHARS = 120;

/** Why an agent was ended, in words that follow the backend's name. One that only lingered has no reason. */
export interface Stop {
  reason?: string;
  failure?: Failure;
}

const after = (ms: number | undefined, act: () => void) =>
  ms === undefined ? undefined : setTimeout(act, Math.min(ms, MAX_TIMER_MS));

/** Holds one call to its limits. The first reason to stop is the one that counts. */
export class Supervision implements Omit<Supervisor, 'record' | 'session'> {
  stop?: Stop;
  used?: Usage;
  readonly refusals = new Set<string>();
  private readonly commands = new Set<string>();
  private turns = 0;
  private closed = false;
  private lastActivity?: string;
  private readonly total?: NodeJS.Timeout;
  private readonly idle?: NodeJS.Timeout;
  private grace?: NodeJS.Timeout;
  private leaving?: DelegationExit;
  private readonly redact: (text: string) => string;

  constructor(
    private readonly call: PreparedCall,
    private readonly endAgent: () => void,
  ) {
    const { timeoutMs, idleMs, signal, environment } = call;
    this.redact = redactWith(environment);
    const timeOut = (reason: string) => this.end({ reason, failure: { class: 'timeout' } });
    this.total = after(timeoutMs, () => (this.grace ? this.end({}) : timeOut('ran out of time')));
    this.idle = after(idleMs, () => {
      if (this.commands.size > 0) this.heard();
      else if (!this.grace) timeOut(`printed nothing for ${count((idleMs ?? 0) / 1000, 'second')}`);
    });
    signal?.addEventListener('abort', this.cancel);
  }

  /** From here on, an agent that has delegated is ended unless it soon ends by itself. That is no failure. */
  watchDelegation({ onLine, windDown }: Listener): void {
    const { tasks, exitGraceMs = DEFAULT_EXIT_GRACE_MS } = this.call;
    const graceMs = Math.min(exitGraceMs * (onLine ? EXIT_GRACES_FOR_A_MODEL : 1), MAX_TIMER_MS);
    const end = () => this.end({});
    this.leaving = tasks && new DelegationExit(tasks, graceMs, { end, windDown: windDown ?? end });
  }

  poll(): void {
    if (!this.closed) this.leaving?.poll();
  }

  readonly heard = () => {
    if (!this.closed) this.idle?.refresh();
  };

  readonly activity = (text: string) => {
    this.unfinish();
    const line = this.shortLine(text);
    if (line && line !== this.lastActivity) this.call.onActivity?.(line);
    this.lastActivity = line;
  };

  readonly running = (id: string, isRunning: boolean) => {
    if (isRunning) this.commands.add(id);
    else this.commands.delete(id);
  };

  readonly refused = (tool: string) => {
    this.refusals.add(this.shortLine(tool.replaceAll(this.call.cwd + path.sep, '')));
  };

  readonly usage = (usage: Usage) => {
    if (JSON.stringify(usage) === JSON.stringify(this.used)) return;
    this.used = usage;
    this.call.onUsage?.(usage);
    // Usage often comes with the final event, and stopping then would only throw paid work away.
    queueMicrotask(() => this.grace ?? this.checkBudget(usage));
  };

  readonly unlimitedTurn = () => {
    if (!this.closed) this.leaving?.turn();
  };

  readonly turn = () => {
    this.unlimitedTurn();
    this.unfinish();
    const { maxTurns = Infinity } = this.call;
    if (++this.turns > maxTurns) this.giveUp(`used up its ${count(maxTurns, 'turn')}`, { class: 'turns' });
  };

  readonly finished = () => {
    if (!this.closed)
      this.grace ??= after(this.call.exitGraceMs ?? DEFAULT_EXIT_GRACE_MS, () => this.end({}));
  };

  readonly giveUp = (reason: string, failure = classifyFailure(reason)) => this.end({ reason, failure });

  /** The program has exited, so no timer applies any more. */
  close(): void {
    this.closed = true;
    for (const timer of [this.total, this.idle, this.grace]) clearTimeout(timer);
    this.leaving?.close();
    this.call.signal?.removeEventListener('abort', this.cancel);
  }

  private readonly cancel = () => this.end({ reason: 'was cancelled' });

  private shortLine(text: string): string {
    return clip(oneLine(this.redact(text.slice(0, 20_000))), ACTIVITY_CHARS);
  }

  private unfinish(): void {
    clearTimeout(this.grace);
    this.grace = undefined;
    this.heard();
  }

  private checkBudget({ inputTokens = 0, outputTokens = 0, costUsd }: Usage): void {
    const { tokens = Infinity, costUsd: dollars = Infinity } = this.call.limit ?? {};
    const reached = (budget: string) => this.giveUp(`reached its budget of ${budget}`, { class: 'budget' });
    if (this.closed) return;
    if (inputTokens + outputTokens >= tokens) reached(count(tokens, 'token'));
    else if (costUsd !== undefined && costUsd >= dollars) reached(`$${Number(dollars.toFixed(4))}`);
  }

  private end(stop: Stop): void {
    if (this.stop) return;
    this.stop = stop;
    if (!this.closed) this.endAgent();
  }
}
