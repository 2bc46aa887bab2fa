import { messageOf } from '../../base/errors';
import { contractsOf } from '../model/spec';
import type { RunContext } from '../jobs/context';
import { checkResultImports } from '../jobs/gates/contracts';
import { traceRequirements } from '../jobs/gates/requirements';
import type { RunEvent } from '../model/events';

/** Holds the whole result to its contracts: its imports, and which of its files cover each requirement. */
export async function checkContracts(context: RunContext): Promise<RunEvent> {
  const commit = context.state.tip;
  const outcome = await checkResult(context).catch((error: unknown) => ({
    requirements: [],
    problems: [],
    error: messageOf(error),
  }));
  return { type: 'tracing-finished', commit, ...outcome };
}

export async function checkResult(context: RunContext) {
  const { spec } = context.state;
  const rules = contractsOf(spec);
  const { requirements, problems } = spec.traced
    ? await traceRequirements(context, rules)
    : { requirements: [], problems: [] };
  return { requirements, problems: [...(await checkResultImports(context, rules)), ...problems] };
}
