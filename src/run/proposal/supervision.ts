import { sandboxProblem } from '../../agents/sandbox';
import type { ConfigFile } from '../../base/config';
import { SetupError } from '../../base/errors';
import type { Supervision } from '../model/spec';

/** Throws a SetupError when a sandbox is asked for and none can be had. */
export async function supervisionOf({ config, problemAt }: ConfigFile): Promise<Supervision> {
  const { timeouts, maxTurns, retryDelaySeconds, breaker, sandbox } = config;
  const problem = sandbox && (await sandboxProblem());
  if (problem) throw new SetupError([problemAt(['sandbox'], problem)]);
  return { timeouts, maxTurns, retryDelaySeconds, breaker, sandbox };
}
