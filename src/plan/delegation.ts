import type { DelegatedTask, DelegationOffer } from '../base/delegation';
import { count, listSome } from '../base/text';
import { commonPath } from './overlap';
import { faultOfPath, patternsOfScope } from './patterns';

/** As the end of a sentence about the glob. Throws a RangeError when it is too complex to judge. */
function faultOfGlob(offer: DelegationOffer, earlier: readonly DelegatedTask[], glob: string) {
  const [allow, deny] = [patternsOfScope(offer.allow), patternsOfScope(offer.deny)];
  for (const pattern of patternsOfScope([glob])) {
    const unusable = faultOfPath(pattern.text);
    if (unusable) return unusable;
    if (commonPath(pattern, pattern, deny) === undefined) {
      return `names only files that this job is denied (${listSome(offer.deny)}). Remove it`;
    }
    const outside = commonPath(pattern, pattern, [...allow, ...deny]);
    if (outside !== undefined) {
      const what = pattern.literal ? 'is' : `also matches paths such as ${outside}, which is`;
      return `${what} outside this job's scope. Stay within: ${listSome(offer.allow, 30)}`;
    }
    for (const { title, write_allowed } of earlier) {
      for (const taken of patternsOfScope(write_allowed)) {
        const shared = commonPath(pattern, taken, deny);
        if (shared === undefined) continue;
        return `overlaps the task "${title}": both could write ${shared}. Give each file to one task only`;
      }
    }
  }
  return undefined;
}

/** Why a task cannot be taken after the `earlier` ones of the same attempt, in words for the agent. */
export function delegationFault(
  offer: DelegationOffer,
  earlier: readonly DelegatedTask[],
  task: DelegatedTask,
): string | undefined {
  if (earlier.length >= offer.children) {
    return `This job may delegate only ${count(offer.children, 'more task')}, and that many are taken. Do this one yourself.`;
  }
  if (task.write_allowed.length === 0)
    return 'write_allowed is empty. Name the files that the task may write.';
  for (const glob of task.write_allowed) {
    try {
      const fault = faultOfGlob(offer, earlier, glob);
      if (fault) return `In write_allowed, "${glob}" ${fault}.`;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return `In write_allowed, "${glob}" is too complex to check. Write plain paths or folders.`;
    }
  }
  return undefined;
}
