import { clip, oneLine } from '../../base/text';
import { isDrop } from '../model/spec';
import { jobState, partitionStop, type DispatchedState } from '../model/state';
import { stalls } from '../schedule/scheduler';
import { applyBlockers } from './blockers';
import { inboxOf, jobsToDecide, type InboxItem } from './inbox';
import { situationOf, type Situation } from './next-actions';
import { describeRun } from './wording';

const MAX_TEXT = 1000;
const ENDS: Situation[] = ['ready', 'nothingToApply', 'notReady', 'failed', 'planRefused', 'cancelled'];

/** Something for the `notify` command to pass on. */
export interface Announcement {
  /** Stays the same for as long as it is the same news. */
  key: unknown[];
  event: 'needs_user' | 'ended';
  job: string | null;
  text: string;
  inbox: InboxItem[];
}

/** All that there is to tell of a run as it stands, whether it was told before or not. */
export function announcementsOf(state: DispatchedState, live: boolean): Announcement[] {
  const inbox = inboxOf(state);
  const decisions = (state.cancelled ? [] : jobsToDecide(state)).map(({ id }): Announcement => {
    const { attempts, blockedTree } = jobState(state, id);
    const own = inbox.filter((it) => it.job === id).slice(0, 1);
    const text = own[0]?.reason ?? `${id} waits for your decision`;
    return { key: [id, attempts.length, blockedTree], event: 'needs_user', job: id, text, inbox: own };
  });
  const stop = live ? undefined : stopOf(state, inbox);
  return [...decisions, ...(stop ? [stop] : [])].map((it) => ({
    ...it,
    text: clip(oneLine(`Run ${state.id}: ${it.text}`), MAX_TEXT),
  }));
}

/** Undefined when the user stopped it, or it only waits for decisions on jobs. */
function stopOf(state: DispatchedState, inbox: InboxItem[]): Announcement | undefined {
  const situation = situationOf(state, false);
  const attempts = [...state.jobs.values()].map((job) => job.attempts.length).filter(Boolean);
  // A removal can fail, and be given up, with no attempt and no new commit.
  const drops = state.manifest.jobs.filter(isDrop).map(({ id }) => jobState(state, id).status);
  const news = (event: Announcement['event'], text: string, ...cause: unknown[]) => ({
    key: [event, state.tip, attempts, ...drops, ...cause],
    event,
    job: null,
    text,
    inbox,
  });
  if (state.error !== undefined) return news('needs_user', `stopped. ${state.error}`, state.error);
  const unusable = !state.cancelled && stalls(state).find((wait) => wait.on === 'backend');
  if (unusable)
    return news('needs_user', `${unusable.backend} cannot be used. ${unusable.message}`, unusable.backend);
  const shortfall = !state.cancelled && inbox.find((it) => it.type === 'BUDGET_EXHAUSTED');
  if (shortfall) return news('needs_user', `paused for more budget. ${shortfall.reason}`, state.spec.budget);
  if (!ENDS.includes(situation)) return undefined;
  const reasons = state.cancelled ? [] : (partitionStop(state)?.reasons ?? applyBlockers(state));
  return news('ended', [`${describeRun(state, false)}.`, ...reasons].join(' '), situation);
}
