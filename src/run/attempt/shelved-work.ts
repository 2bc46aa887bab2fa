import { listSome } from '../../base/text';
import { notice, type RunContext } from '../jobs/context';

export function nameShelvedWork(context: RunContext, job: string, refs: string[]): void {
  if (refs.length === 0) return;
  notice(
    context,
    `Job ${job} left work in a stash or on another branch, which does not land. It is saved at ${listSome(refs)}.`,
  );
}
