import { messageOf } from '../../base/errors';
import { contractsOf } from '../journal/spec';
import type { RunContext } from './context';
import { traceRequirements } from './contracts';

/** Records which files of the result cover each requirement. */
export async function trace(context: RunContext): Promise<void> {
  const { state, append, signal } = context;
  const commit = state.tip;
  append({ type: 'tracing-started' });
  const outcome = await traceRequirements(context, contractsOf(state.spec)).catch((error: unknown) => {
    return { requirements: [], problems: [], error: messageOf(error) };
  });
  if (!signal.aborted) append({ type: 'tracing-finished', commit, ...outcome });
}
