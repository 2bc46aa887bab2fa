import { SetupError } from '../../base/errors';
import { readBlobs } from '../../git/objects';
import type { Change } from '../gate';
import { askPython } from '../pythons';
import type { Fault, Parser } from './parser';

// `compile` rejects a stray `return` or `break`, which `ast.parse` lets through. Given bytes, it honours a coding line.
const SCRIPT = `
def answer(source):
    try:
        compile(source, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        place = {"line": error.lineno or 0, "column": error.offset or 0}
        return {"message": error.msg, **{key: at for key, at in place.items() if at > 0}}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"message": str(error) or "too deeply nested"}
`;

export const python: Parser = {
  covers: ({ path }) => /\.py[iw]?$/i.test(path),
  async parse(sources, change, signal) {
    const needed = await oldestSupportedMinor(change);
    const bytes = sources.map((it) => it.bytes);
    const { minor, answers } = await askPython(SCRIPT, bytes, signal, needed);
    const faults = answers as (Fault | null)[];
    const rejected = sources.find((_source, n) => faults[n]);
    if (rejected && minor < needed) {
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
  await askPython(SCRIPT, [], signal);
}

/** 0 when the project does not say. Read from the base, so that a job cannot choose its own judge. */
async function oldestSupportedMinor({ place, base }: Change): Promise<number> {
  const [project, pinned] = await readBlobs(place, [`${base}:pyproject.toml`, `${base}:.python-version`]);
  const minor =
    /^\s*(?:requires-)?python\s*=\s*["'][>=~^ ]*3\.(\d+)/m.exec(String(project))?.[1] ??
    /^\s*3\.(\d+)/.exec(String(pinned))?.[1];
  return Number(minor ?? 0);
}
