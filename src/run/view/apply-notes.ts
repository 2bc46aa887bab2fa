import { isVerification } from '../model/spec';
import type { RunState } from '../model/state';
import { leftOutNotes } from './left-out';
import { caveatsOf } from './verdict';
import { clip, count, oneLine } from '../../base/text';
import { WEAKENED_CHECK } from '../../gates/content/hold';
import { runFindings } from '../model/findings';

/** What every front's Apply tells the user about the result, one sentence each. None of it blocks. */
export function applyNotes(state: RunState): string[] {
  return [
    ...caveatsOf(state),
    ...leftOutNotes(state),
    ...agentsWordNotes(state),
    ...weakenedCheckNotes(state),
  ];
}

const MAX_NAMED = 20;
const MAX_QUOTED = 300;

/** Names each verification job that passed on its agent's word alone. */
function agentsWordNotes({ manifest, jobs }: RunState): string[] {
  return manifest.jobs.flatMap((job) => {
    const progress = jobs.get(job.id);
    const said = progress?.status === 'done' ? progress.attempts.at(-1)?.result?.summary : undefined;
    if (said === undefined || !isVerification(job) || job.verify?.length) return [];
    return `No command checked job ${job.id}. Its agent said: ${clip(oneLine(said), MAX_QUOTED)}`;
  });
}

/** Names each check that the run has weakened, unless the user has dismissed that finding or had it fixed. */
function weakenedCheckNotes(state: RunState): string[] {
  const all = runFindings(state).filter((it) => it.type === WEAKENED_CHECK);
  const rest = all.length - MAX_NAMED;
  return [
    ...all.slice(0, MAX_NAMED).map((it) => `A check may be weaker: ${oneLine(it.description)}`),
    ...(rest > 0 ? [`"shardyard status ${state.id}" lists ${count(rest, 'more such finding')}.`] : []),
  ];
}
