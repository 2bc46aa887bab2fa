import type { RunState } from '../model/state';
import { assumptionNotes } from './remarks';
import { caveatsOf } from './verdict';
import { count, listSome, oneLine } from '../../base/text';
import { WEAKENED_CHECK } from '../../gates/content/hold';
import { runFindings } from '../model/findings';

/** What every front's Apply tells the user about the result, one sentence each. None of it blocks. */
export function applyNotes(state: RunState): string[] {
  return [
    ...caveatsOf(state),
    ...assumptionNotes(state),
    ...leftOutNotes(state),
    ...weakenedCheckNotes(state),
  ];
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

/** The files that a landed job left out, and that no other job has made since. */
export function stillLeftOut({ jobs }: RunState, id: string): string[] {
  const isMade = (path: string) => [...jobs.values()].some(({ landed }) => landed?.files.includes(path));
  const job = jobs.get(id);
  return job?.landed && !job.removal ? job.leftOut.filter((path) => !isMade(path)) : [];
}

/** A sentence for each job that left files out, or for just one. */
export function leftOutNotes(state: RunState, only?: string): string[] {
  return (only === undefined ? [...state.jobs.keys()] : [only]).flatMap((id) => {
    const paths = stillLeftOut(state, id);
    return paths.length > 0 ? `Job ${id} was told to create ${listSome(paths)}, and did not.` : [];
  });
}
