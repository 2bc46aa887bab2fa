import { count, listSome } from '../../base/text';
import type { Job } from '../../plan/manifest';
import { builtOn, dependentsOf, isRemoved, lineageOf, skippedJobs } from '../model/rework/lineage';
import type { Rework } from '../model/rework/requests';
import { jobState, type RunState } from '../model/state';

/* The words for redoing and removing landed work, and for a result that lacks some. */

const MAX_NAMED = 30;

const named = (jobs: Job[]) =>
  listSome(
    jobs.map(({ id, title }) => `${id} (${title})`),
    MAX_NAMED,
  );

/** What the request would do to other jobs, which the user hears first. Empty when it concerns no other. */
export function consequencesOf(state: RunState, { choice, job: id }: Rework): string[] {
  const { landed, removal } = jobState(state, id);
  if (choice === 'undo' && !landed) {
    const ahead = dependentsOf(state, id).filter((it) =>
      ['done', 'running'].includes(jobState(state, it.id).status),
    );
    return ahead.length > 0
      ? [`These went ahead without ${id}, and will be checked again with it: ${named(ahead)}.`]
      : [];
  }
  if (choice === 'undo' && removal && !isRemoved(jobState(state, id))) return [];
  const { done, open } = builtOn(state, id);
  const fixes = choice === 'remove' ? lineageOf(state, id).slice(1) : [];
  const how = { redo: 'with the new work', remove: 'without it', undo: 'with it' }[choice];
  return [
    done.length > 0 && `These built on ${id}, and will be checked again ${how}: ${named(done)}.`,
    open.length > 0 && `These need ${id} and are not done yet. They will go on ${how}: ${named(open)}.`,
    fixes.length > 0 && `These changed the work of ${id}, and go with it: ${named(fixes)}.`,
  ].filter((line) => line !== false);
}

/** Such as ", with b skipped and 4 jobs removed", to follow "ready". Empty when the result has every job's work. */
export function skippedClause(state: RunState): string {
  const all = skippedJobs(state).map(({ id }) => id);
  const wasLanded = (id: string) => isRemoved(jobState(state, id));
  const groups = { skipped: all.filter((id) => !wasLanded(id)), removed: all.filter(wasLanded) };
  const parts = Object.entries(groups)
    .filter(([, ids]) => ids.length > 0)
    .map(([how, ids]) => `${ids.length > 1 ? count(ids.length, 'job') : ids.join()} ${how}`);
  return parts.length > 0 ? `, with ${parts.join(' and ')}` : '';
}
