import { listSome } from '../../base/text';
import type { RunState } from '../model/state';

export const describeLeftOut = (job: string, paths: readonly string[]): string =>
  `Job ${job} was told to create ${listSome(paths)}, and did not.`;

/** The files that a landed job left out, and that no other job has made since. */
export function stillLeftOut({ jobs }: RunState, id: string): string[] {
  const isMade = (path: string) => [...jobs.values()].some(({ landed }) => landed?.files.includes(path));
  const job = jobs.get(id);
  return job?.landed ? job.leftOut.filter((path) => !isMade(path)) : [];
}

/** A sentence for each job that left files out, or for just one. */
export function leftOutNotes(state: RunState, only?: string): string[] {
  return (only === undefined ? [...state.jobs.keys()] : [only]).flatMap((id) => {
    const paths = stillLeftOut(state, id);
    return paths.length > 0 ? describeLeftOut(id, paths) : [];
  });
}
