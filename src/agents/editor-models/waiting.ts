import { setTimeout as sleep } from 'node:timers/promises';
import type { Usage } from '../../base/agent-call';
import { addUsage } from '../../base/amounts';
import { Exchange, type ModelReply, type ModelRequest } from './exchange';

const POLL_MS = 100;
/** An open window takes a request well within this. */
const NOTICE_AFTER_MS = 2000;
const CHARS_A_TOKEN = 3;

export interface Waiting {
  signal: AbortSignal;
  /** How long windows may work on it. The wait for a window has no limit. */
  timeoutMs?: number;
  /** Asked once no window has taken the request for a while. A reply ends the wait. */
  giveUp(): ModelReply | undefined;
  /** Told when no window has taken it for a while, and when one has. */
  onWindow(isThere: boolean): void;
}

/** Waits for a window to answer. There is no reply after an abort. `lost` estimates the tries that brought none. */
export async function askWindow(
  runFolder: string,
  request: ModelRequest,
  waiting: Waiting,
): Promise<{ reply?: ModelReply; lost?: Usage }> {
  const exchange = Exchange.post(runFolder, request);
  const oneTry = { inputTokens: Math.ceil(JSON.stringify(request).length / CHARS_A_TOKEN) };
  let lost: Usage | undefined;
  let holder: number | undefined;
  let told: boolean | undefined;
  // Counted in polls, so that a computer's sleep is no timeout.
  let [heldMs, untakenMs] = [0, 0];
  try {
    for (;;) {
      await sleep(POLL_MS);
      // The lock comes first: a window seen to have let go has then written its reply, or never will.
      const { window } = exchange;
      const reply = exchange.readReply();
      if (reply) return { reply, lost };
      if (holder && holder !== window) lost = addUsage(lost, oneTry);
      holder = window;
      const spent = window ? addUsage(lost, oneTry) : lost;
      if (waiting.signal.aborted) return { lost: spent };
      heldMs += window ? POLL_MS : 0;
      untakenMs = window ? 0 : untakenMs + POLL_MS;
      if (heldMs > (waiting.timeoutMs ?? Infinity))
        return { reply: { error: 'ran out of time', failure: { class: 'timeout' } }, lost: spent };
      const isUntaken = untakenMs >= NOTICE_AFTER_MS;
      const instead = isUntaken ? waiting.giveUp() : undefined;
      if (instead) return { reply: instead, lost };
      if (told !== !!window && (window ?? isUntaken)) waiting.onWindow((told = !!window));
    }
  } finally {
    exchange.withdraw();
  }
}
