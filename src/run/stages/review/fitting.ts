import type { Backend } from '../../../agents/backends';
import { promptLimitOf } from '../../../agents/editor-models/reviewers';
import type { Failure } from '../../../base/agent-call';
import { buildPackets, type BuiltPackets, type ReviewSubject } from '../../../review/packets/packets';

/** In characters. Below it, little but the instructions would fit. */
const LEAST_BUDGET = 12_000;
const SHRINK = 0.6;

/**
 * Has `read` review the whole change in packets that this reviewer can take. Only a window can count a model's tokens,
 * so text that is denser than code shows itself by not fitting, and the change is then packed smaller.
 */
export async function inFittingPackets<T extends { failure?: Failure }>(
  reviewer: Backend,
  subject: ReviewSubject,
  usual: BuiltPackets,
  read: (built: BuiltPackets) => Promise<T>,
): Promise<T> {
  if (!reviewer.editorModel) return read(usual);
  for (let budget = Math.min(usual.budget, promptLimitOf(reviewer)); ;) {
    const built = budget === usual.budget ? usual : await buildPackets(subject, budget);
    const outcome = await read(built);
    budget = Math.floor(SHRINK * Math.min(budget, Math.max(...built.packets.map((it) => it.prompt.length))));
    if (outcome.failure?.class !== 'context_length' || budget < LEAST_BUDGET) return outcome;
  }
}
