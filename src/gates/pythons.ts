import { tmpdir } from 'node:os';
import * as z from 'zod';
import { SetupError } from '../base/errors';
import { tryJson } from '../base/json';
import { describeExit, runProcess } from '../base/process';
import { findProgram } from '../base/programs';
import { tail } from '../base/text';

const NAMES = ['python3', 'python', 'py'];
const TIMEOUT_MS = 120_000;
const ISOLATED = ['-I', '-S', '-W', 'ignore'];

// The script is the first line of the input, since Windows limits the length of a command line, and a version
// manager's .bat shim cuts an argument at a line break.
const BOOT = 'import json,sys;exec(json.loads(sys.stdin.readline()))';
const ANSWER_EACH = `
import binascii
answers = [answer(binascii.a2b_base64(line)) for line in sys.stdin]
print(json.dumps({"minor": sys.version_info[1], "answers": answers}))
`;

/**
 * What the script's function `answer` makes of each source's bytes, and which Python 3.`minor` ran it. Each Python on
 * PATH is tried in turn, since a name may be Python 2, or a shim with no interpreter behind it. One older than 3.`needed`
 * has the last word only if it has nothing to report, or there is no newer one. Throws a SetupError when none answers.
 */
export async function askPython(script: string, sources: Buffer[], signal?: AbortSignal, needed = 0) {
  const reply = z.object({
    minor: z.number(),
    answers: z.array(z.looseObject({}).nullable()).length(sources.length),
  });
  const input = [
    JSON.stringify(script + ANSWER_EACH),
    ...sources.map((it) => it.toString('base64')),
    '',
  ].join('\n');
  const options = { cwd: tmpdir(), input, signal, timeoutMs: TIMEOUT_MS };
  let best: z.infer<typeof reply> | undefined;
  let failure: string | undefined;
  for (const name of needed ? [...NAMES, `python3.${needed}`] : NAMES) {
    const program = findProgram(name, options.cwd);
    if (!program) continue;
    const result = await runProcess([program, ...ISOLATED, '-c', BOOT], options);
    signal?.throwIfAborted();
    const { data } = reply.safeParse(result.exitCode === 0 && tryJson(result.stdout));
    if (!data)
      failure ??= `${program} ${describeExit(result)} and gave no answer: ${tail(result.stderr, 500)}`;
    else if (!best || data.minor > best.minor) best = data;
    if (best && (best.minor >= needed || !best.answers.some(Boolean))) break;
  }
  if (best) return best;
  throw new SetupError(
    `Python files cannot be checked. Put a working python3 on PATH. ${failure ?? 'None was found.'}`,
  );
}
