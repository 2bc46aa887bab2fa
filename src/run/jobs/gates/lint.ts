import { SetupError } from '../../../base/errors';
import { scopeMatcher } from '../../../base/glob';
import { oneLine } from '../../../base/text';
import type { Change, GateResult } from '../../../gates/gate';
import type { Linter } from '../../../gates/linters';
import type { Job } from '../../../plan/manifest';
import { addedTools } from '../added-tools';
import { notice, type RunContext } from '../context';
import { runCheck } from './run-check';

/** Runs the confirmed linters, then each that an earlier job has added. */
export async function checkJobLint(
  context: RunContext,
  job: Job,
  change: Change,
  workspace: string,
): Promise<GateResult> {
  const { state } = context;
  const { base, files } = change;
  const lint = (linters: Linter[]) =>
    runCheck(context, job, { ...change, workspace }, { kind: 'lint', linters, files });
  let result = await lint(state.spec.linters);
  for (const linter of (await addedTools(context, base)).linters) {
    const covers = scopeMatcher({ allow: linter.files, deny: linter.except ?? [] });
    if (result.problems.length > 0 || !files.some((it) => covers(it.path))) continue;
    try {
      const { problems, unchecked } = await lint([linter]);
      result = { problems, unchecked: result.unchecked.filter((it) => unchecked.includes(it)) };
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      // A later task may be the one to install it, and the user cannot repair it on the run branch.
      const [cause = ''] = error.message.split(/\n|(?<=\.) (?=[A-Z])/);
      notice(
        context,
        `A job added ${linter.name}, but files are unchecked while it cannot run. ${oneLine(cause)}`,
      );
    }
  }
  return result;
}
