import { count, oneLine } from '../../base/text';
import { WEAKENED_CHECK } from '../../gates/content/hold';
import type { RunState } from '../model/state';
import { runFindings } from '../model/findings';

const MAX_NAMED = 20;

/** Names each check that the run has weakened, unless the user has dismissed that finding or had it fixed. */
export function weakenedCheckNotes(state: RunState): string[] {
  const all = runFindings(state).filter((it) => it.type === WEAKENED_CHECK);
  const rest = all.length - MAX_NAMED;
  return [
    ...all.slice(0, MAX_NAMED).map((it) => `A check may be weaker: ${oneLine(it.description)}`),
    ...(rest > 0 ? [`"shardyard status ${state.id}" lists ${count(rest, 'more such finding')}.`] : []),
  ];
}
