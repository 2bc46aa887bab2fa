import { messageOf } from '../../base/errors';
import { formatCommand, type Command } from '../../base/process';
import { formatGateProblem, type GateProblem } from '../../gates/gate';
import { filesAtFault } from '../../gates/files-at-fault';
import type { Blame, RunEvent } from '../model/events';
import { isProjectFile } from '../model/own-scripts';
import type { landings } from '../model/state';
import type { RunContext } from '../jobs/context';
import { runTests, testsAddedAt } from './tests';
import { jobsOnBase } from '../jobs/sync/replay';

/** So many commits are tried one by one, before the steps start to double. */
const SINGLE_STEPS = 4;

type Landings = ReturnType<typeof landings>;

const printed = (problems: GateProblem[]) => problems.map(formatGateProblem).join('\n');
const isSame = (one: Command) => (other: Command) => formatCommand(one) === formatCommand(other);

/** Finds, for each command that failed on the result, the job since which it has failed. */
export async function bisect(context: RunContext): Promise<RunEvent> {
  const { state } = context;
  const { tip: commit, tests } = state;
  const landed = await jobsOnBase(context.run.repo, state);
  const blames: Blame[] = [];
  for (const [at, command] of (tests?.failed ?? []).entries()) {
    // Each command that failed gave one problem.
    const output = printed(tests?.problems.slice(at, at + 1) ?? []);
    const blame = await search(context, command, landed, output).catch((error: unknown) => ({
      error: messageOf(error),
    }));
    blames.push({ command, ...blame });
  }
  return { type: 'bisect-finished', commit, blames };
}

/** How many jobs had landed when the project got this command. None for one that it had at the start. */
async function landingsBefore(context: RunContext, command: Command, landed: Landings): Promise<number> {
  if (!context.state.tests?.added?.some(isSame(command))) return 0;
  for (const [at, { commit, files }] of landed.entries())
    if (files.some(isProjectFile) && (await testsAddedAt(context, commit)).some(isSame(command)))
      return at + 1;
  return landed.length;
}

/** The place among the landings, from 1, of the only job whose files the output faults. */
function namedJob(output: string, landed: Landings): number | undefined {
  const files = landed.flatMap((it) => it.files);
  const faulted = filesAtFault(output, files);
  const places = new Set(faulted.map((file) => landed.findLastIndex((it) => it.files.includes(file)) + 1));
  return places.size === 1 ? [...places][0] : undefined;
}

async function search(
  context: RunContext,
  command: Command,
  landed: Landings,
  output: string,
): Promise<Omit<Blame, 'command'>> {
  const first = await landingsBefore(context, command, landed);
  // A command that a job added can be tried only from that job on.
  const before = Math.max(0, first - 1);
  let [passing, failing] = [before, landed.length];
  const test = (count: number) => {
    const { job, commit = context.state.base } = landed[count - 1] ?? {};
    context.append({ type: 'bisect-step', after: job, suspects: failing - passing });
    return runTests(context, command, commit);
  };
  if (first === 0 && (await test(0)).length > 0) return {};

  const named = namedJob(output, landed);
  if (named && named >= first) {
    // A later job may have broken this one's test, and then its own commit passes.
    const own = named === landed.length ? output : printed(await test(named));
    if (namedJob(own, landed.slice(0, named)) === named)
      return { job: landed[named - 1]?.job, output: own, named: true };
    if (!own) passing = named;
  }

  // From the tip backwards, since an early job may rightly fail tests that a later one makes pass.
  for (let tried = 0; failing - passing > 1; tried++) {
    const half = Math.ceil((passing + failing) / 2);
    const next =
      passing > before ? half : Math.max(half, failing - 2 ** Math.max(0, tried - SINGLE_STEPS + 1));
    if ((await test(next)).length > 0) failing = next;
    else passing = next;
  }
  if (failing === first) return { neverPassed: true };
  // One flaky run would name an innocent job, so both ends are tried again.
  const problems = await test(failing);
  if (problems.length === 0 || (await test(passing)).length > 0) return { unsteady: true };
  return { job: landed[failing - 1]?.job, output: printed(problems) };
}
