import { messageOf } from '../../base/errors';
import type { Command } from '../../base/process';
import { formatGateProblem } from '../../gates/gate';
import type { Blame } from '../journal/events';
import { landings } from '../journal/state';
import type { RunContext } from './context';
import { runTests } from './testing';

/** Finds, for each command that failed on the result, the job with which it began to. */
export async function bisect(context: RunContext): Promise<void> {
  const { state, append, signal } = context;
  const { tip: commit, tests } = state;
  const landed = landings(state);
  append({ type: 'bisect-started' });
  const blames: Blame[] = [];
  for (const command of tests?.failed ?? []) {
    const blame = await search(context, command, landed).catch((error: unknown) => ({
      error: messageOf(error),
    }));
    blames.push({ command, ...blame });
  }
  if (!signal.aborted) append({ type: 'bisect-finished', commit, blames });
}

async function search(
  context: RunContext,
  command: Command,
  landed: ReturnType<typeof landings>,
): Promise<Omit<Blame, 'command'>> {
  const test = (count: number) => runTests(context, command, landed[count - 1]?.commit ?? context.state.base);
  if ((await test(0)).length > 0) return {};
  let [passing, failing] = [0, landed.length];
  while (failing - passing > 1) {
    const middle = Math.ceil((passing + failing) / 2);
    if ((await test(middle)).length > 0) failing = middle;
    else passing = middle;
  }
  // One flaky run would name an innocent job, so both ends are tried again.
  const problems = await test(failing);
  if (problems.length === 0 || (await test(passing)).length > 0) return { unsteady: true };
  return { job: landed[failing - 1]?.job, output: problems.map(formatGateProblem).join('\n') };
}
