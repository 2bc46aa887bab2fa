import type { DelegatedTask, DelegationOffer } from '../base/delegation';
import { count, listSome } from '../base/text';
import { commonPath } from './overlap';
import { faultOfPath, patternsOf, plainlyApart, type Pattern } from './patterns';

/** A path that both patterns match and none of `except` does. */
function pathIn(a: Pattern, b: Pattern, except: Pattern[]): string | undefined {
  if (plainlyApart(a, b)) return undefined;
  const near = except.filter((it) => !plainlyApart(a, it) && !plainlyApart(b, it));
  return commonPath(
    a.tokens,
    b.tokens,
    near.map(({ tokens }) => tokens),
  );
}

/** As the end of a sentence about the glob. Throws a RangeError when it is too intricate to judge. */
function faultOfGlob(offer: DelegationOffer, earlier: readonly DelegatedTask[], glob: string) {
  const [allow, deny] = [offer.allow.flatMap(patternsOf), offer.deny.flatMap(patternsOf)];
  for (const pattern of patternsOf(glob)) {
    const unusable = faultOfPath(pattern.text);
    if (unusable) return unusable;
    if (pathIn(pattern, pattern, deny) === undefined) {
      return `names only files that this job is denied (${listSome(offer.deny)}). Remove it`;
    }
    const outside = pathIn(pattern, pattern, [...allow, ...deny]);
    if (outside !== undefined) {
      const what = pattern.literal ? 'is' : `also matches paths such as ${outside}, which is`;
      return `${what} outside this job's scope. Stay within: ${listSome(offer.allow, 30)}`;
    }
    for (const { title, write_allowed } of earlier) {
      for (const taken of write_allowed.flatMap(patternsOf)) {
        const shared = pathIn(pattern, taken, deny);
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
      return `In write_allowed, "${glob}" is too intricate to check. Write plain paths or folders.`;
    }
  }
  return undefined;
}
