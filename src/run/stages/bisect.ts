import { messageOf } from '../../base/errors';
import type { Command } from '../../base/process';
import { formatGateProblem } from '../../gates/gate';
import type { Blame, RunEvent } from '../model/events';
import { landings } from '../model/state';
import type { RunContext } from '../jobs/context';
import { runTests } from './tests';

/** So many commits are tried one by one, before the steps start to double. */
const SINGLE_STEPS = 4;

/** Finds, for each command that failed on the result, the job since which it has failed. */
export async function bisect(context: RunContext): Promise<RunEvent> {
  const { state } = context;
  const { tip: commit, tests } = state;
  const landed = landings(state);
  const blames: Blame[] = [];
  for (const command of tests?.failed ?? []) {
    const blame = await search(context, command, landed).catch((error: unknown) => ({
      error: messageOf(error),
    }));
    blames.push({ command, ...blame });
  }
  return { type: 'bisect-finished', commit, blames };
}

async function search(
  context: RunContext,
  command: Command,
  landed: ReturnType<typeof landings>,
): Promise<Omit<Blame, 'command'>> {
  const test = (count: number) => runTests(context, command, landed[count - 1]?.commit ?? context.state.base);
  if ((await test(0)).length > 0) return {};
  let [passing, failing] = [0, landed.length];
  // From the tip backwards, since an early job may rightly fail tests that a later one makes pass.
  for (let tried = 0; failing - passing > 1; tried++) {
    const half = Math.ceil((passing + failing) / 2);
    const next = passing > 0 ? half : Math.max(half, failing - 2 ** Math.max(0, tried - SINGLE_STEPS + 1));
    if ((await test(next)).length > 0) failing = next;
    else passing = next;
  }
  // One flaky run would name an innocent job, so both ends are tried again.
  const problems = await test(failing);
  if (problems.length === 0 || (await test(passing)).length > 0) return { unsteady: true };
  return { job: landed[failing - 1]?.job, output: problems.map(formatGateProblem).join('\n') };
}
