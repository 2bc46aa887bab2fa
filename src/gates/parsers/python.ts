import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { readBlobs } from '../../git/objects';
import type { Change } from '../gate';
import { askPythons } from '../pythons';
import type { Parser, Source } from './parser';

// `compile` rejects a stray `return` or `break`, which `ast.parse` lets through. Given bytes, it honours a coding line.
const SCRIPT = `
import binascii, json, sys

def fault(source):
    try:
        compile(source, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return {"message": error.msg, "line": error.lineno or 0, "column": error.offset or 0}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"message": str(error) or "too deeply nested", "line": 0, "column": 0}

faults = [fault(binascii.a2b_base64(line)) for line in sys.stdin]
print(json.dumps({"minor": sys.version_info[1], "faults": faults}))
`;

// One line, because a version manager's .bat shim on Windows cuts an argument at a line break.
const CODE = `exec(${JSON.stringify(SCRIPT)})`;

const position = z.number().transform((value) => (value > 0 ? value : undefined));
const answerSchema = z.object({
  minor: z.number(),
  faults: z.array(z.object({ message: z.string(), line: position, column: position }).nullable()),
});

export const python: Parser = {
  covers: ({ path }) => /\.py[iw]?$/i.test(path),
  async parse(sources, change, signal) {
    const needed = await oldestSupportedMinor(change);
    const { minor, faults } = await compileAll(sources, needed, signal);
    const rejected = sources.find((_source, n) => faults[n]);
    if (rejected && needed !== undefined && minor < needed) {
      throw new SetupError(
        `Python 3.${minor} cannot read ${rejected.path}, but this project is written for Python 3.${needed}. ` +
          `Put python3.${needed}, or a newer python3, on PATH.`,
      );
    }
    return faults.map((fault) =>
      fault ? { ...fault, message: `${fault.message} (Python 3.${minor})` } : undefined,
    );
  },
};

/** Throws a SetupError when no Python answers. */
export async function requirePython(signal: AbortSignal): Promise<void> {
  await compileAll([], undefined, signal);
}

/** Read from the base, so that a job cannot choose its own judge. */
async function oldestSupportedMinor({ place, base }: Change): Promise<number | undefined> {
  const [project, pinned] = await readBlobs(place, [`${base}:pyproject.toml`, `${base}:.python-version`]);
  const minor =
    /^\s*(?:requires-)?python\s*=\s*["'][>=~^ ]*3\.(\d+)/m.exec(String(project))?.[1] ??
    /^\s*3\.(\d+)/.exec(String(pinned))?.[1];
  return minor === undefined ? undefined : Number(minor);
}

async function compileAll(sources: Source[], needed: number | undefined, signal?: AbortSignal) {
  const exact = needed === undefined ? [] : [`python3.${needed}`];
  const input = sources.map(({ bytes }) => `${bytes.toString('base64')}\n`).join('');
  let answer: z.infer<typeof answerSchema> | undefined;
  let failure: string | undefined;
  for await (const { json, complaint } of askPythons(CODE, input, signal, exact)) {
    const parsed = answerSchema.safeParse(json).data;
    if (parsed?.faults.length !== sources.length) {
      failure ??= complaint;
      continue;
    }
    if (!answer || parsed.minor > answer.minor) answer = parsed;
    if (answer.minor >= (needed ?? 0) || !answer.faults.some(Boolean)) break;
  }
  if (answer) return answer;
  throw new SetupError(
    `Python files cannot be checked. Put a working python3 on PATH. ${failure ?? 'None was found.'}`,
  );
}
