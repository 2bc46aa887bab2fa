import { tmpdir } from 'node:os';
import { tryJson } from '../base/json';
import { describeExit, runProcess } from '../base/process';
import { findProgram } from '../base/programs';
import { tail } from '../base/text';

const NAMES = ['python3', 'python', 'py'];
const TIMEOUT_MS = 120_000;
const ISOLATED = ['-I', '-S', '-W', 'ignore'];

/**
 * Runs one line of code in each Python on PATH in turn, since a name may be Python 2, or a shim with no interpreter
 * behind it. Gives the JSON that each printed, and what to say if that is no answer. `more` are tried last.
 */
export async function* askPythons(code: string, input: string, signal?: AbortSignal, more: string[] = []) {
  const cwd = tmpdir();
  for (const name of [...NAMES, ...more]) {
    const program = findProgram(name, cwd);
    if (!program) continue;
    const result = await runProcess([program, ...ISOLATED, '-c', code], {
      cwd,
      input,
      signal,
      timeoutMs: TIMEOUT_MS,
    });
    signal?.throwIfAborted();
    yield {
      json: result.exitCode === 0 ? tryJson(result.stdout) : undefined,
      complaint: `${program} ${describeExit(result)} and gave no answer: ${tail(result.stderr, 500)}`,
    };
  }
}
