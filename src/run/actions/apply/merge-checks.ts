import { messageOf } from '../../../base/errors';
import { formatCommand } from '../../../base/process';
import { formatGateProblem } from '../../../gates/gate';
import { commitTree } from '../../../git/objects';
import { treeOf } from '../../../git/trees';
import type { JournalWriter } from '../../store/journal';
import { resultTests } from '../../model/own-scripts';
import type { DispatchedState } from '../../model/state';
import { localContext, type RunContext } from '../../jobs/context';
import { runTests } from '../../stages/tests';
import { checkResult } from '../../stages/contracts';

export interface MergeOptions {
  signal?: AbortSignal;
  progress?: (news: string) => void;
}

export interface MergeFault {
  blocker: string;
  /** What the tests printed. */
  output?: string;
  /** The checks could not run. */
  unchecked?: true;
}

/** Runs the contracts and the tests on `tree`, which the user's branch at `head` is about to get, unless they ran on it. */
export async function checkMerge(
  journal: JournalWriter,
  state: DispatchedState,
  { head, into, tree }: { head: string; into: string; tree: string },
  { signal = new AbortController().signal, progress }: MergeOptions,
): Promise<MergeFault[]> {
  const { run } = journal;
  if (tree === (await treeOf(run.repo, state.tip))) return [];
  const commit = await commitTree(run.repo, tree, [head], `${run.branch} with ${into}`);
  return faultsIn(
    localContext(journal, state, signal),
    { base: head, commit },
    `the merge with ${into}`,
    (command) => progress?.(`${into} has moved, so ${command} runs on the merge first.`),
  );
}

/** Runs the contracts and the tests on `commit`, which the faults call `subject`. */
export async function faultsIn(
  context: RunContext,
  { base, commit }: { base: string; commit: string },
  subject: string,
  onTest: (command: string) => void,
): Promise<MergeFault[]> {
  const { state, signal } = context;
  const faults: MergeFault[] = [];
  try {
    const { problems } = await checkResult({ ...context, state: { ...state, base, tip: commit } });
    faults.push(...problems.map((it) => ({ blocker: `In ${subject}: ${formatGateProblem(it)}` })));
    for (const command of resultTests(state)) {
      onTest(formatCommand(command));
      const output = (await runTests(context, command, commit)).map(formatGateProblem).join('\n');
      if (output)
        faults.push({ blocker: `The tests (${formatCommand(command)}) fail on ${subject}.`, output });
    }
  } catch (error) {
    faults.push({
      blocker: `The tests and contracts could not run on ${subject}.`,
      output: messageOf(error),
      unchecked: true,
    });
  }
  signal.throwIfAborted();
  return faults;
}
