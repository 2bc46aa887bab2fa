import { listSome } from '../../base/text';
import type { RunState } from '../model/state';

export const describeLeftOut = (job: string, paths: readonly string[]): string =>
  `Job ${job} was told to create ${listSome(paths)}, and did not.`;

/** A sentence for each landed job, or for just one, whose files no other job has made since. */
export function leftOutNotes({ jobs }: RunState, only?: string): string[] {
  const isMade = (path: string) => [...jobs.values()].some(({ landed }) => landed?.files.includes(path));
  return [...jobs].flatMap(([id, { landed, leftOut }]) => {
    const paths = landed && (only ?? id) === id ? leftOut.filter((path) => !isMade(path)) : [];
    return paths.length > 0 ? describeLeftOut(id, paths) : [];
  });
}
