import type { RunState } from '../model/state';
import { leftOutNotes } from './left-out';
import { caveatsOf } from './verdict';
import { count, oneLine } from '../../base/text';
import { WEAKENED_CHECK } from '../../gates/content/hold';
import { runFindings } from '../model/findings';

/** What every front's Apply tells the user about the result, one sentence each. None of it blocks. */
export function applyNotes(state: RunState): string[] {
  return [...caveatsOf(state), ...leftOutNotes(state), ...weakenedCheckNotes(state)];
}

const MAX_NAMED = 20;

/** Names each check that the run has weakened, unless the user has dismissed that finding or had it fixed. */
function weakenedCheckNotes(state: RunState): string[] {
  const all = runFindings(state).filter((it) => it.type === WEAKENED_CHECK);
  const rest = all.length - MAX_NAMED;
  return [
    ...all.slice(0, MAX_NAMED).map((it) => `A check may be weaker: ${oneLine(it.description)}`),
    ...(rest > 0 ? [`"shardyard status ${state.id}" lists ${count(rest, 'more such finding')}.`] : []),
  ];
}
