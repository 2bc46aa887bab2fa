import { posix } from 'node:path';
import type { ContractsConfig } from '../../base/config-sections/contracts';
import { globMatcher } from '../../base/glob';
import { oneLine } from '../../base/text';
import type { GateProblem } from '../gate';
import { isPython, type Import, type Module } from './module';
import { resolveImport } from './registry';
import type { Snapshot } from './snapshot';

/** A changed file, with what it was before if it is not new. */
interface Edit {
  path: string;
  now: Module;
  old?: Module;
}

const TEST_FILE = /(^|\/)(tests?|__tests__|e2e)\/|[._-](test|spec)\.\w+$|(^|\/)(test_[^/]*|conftest\.py)$/;

/** Each way to name what is imported: the module, the packages above it, and the project's files. */
async function spellingsOf(snapshot: Snapshot, path: string, it: Import): Promise<string[]> {
  const mark = isPython(path) ? '.' : '/';
  const written = isPython(path) ? it.names.map((name) => `${it.specifier}.${name}`) : [];
  const packages = [it.specifier, it.specifier.replace(/^node:/, ''), ...written].flatMap((name) =>
    name.split(mark).map((_, n, parts) => parts.slice(0, n + 1).join(mark)),
  );
  const { files = [], folders = [], wanted = [] } = (await resolveImport(snapshot, path, it)) ?? {};
  const submodules = folders
    .flatMap((folder) => it.names.map((name) => posix.join(folder, name)))
    .flatMap((place) => [`${place}.py`, `${place}/__init__.py`].filter((file) => snapshot.has(file)));
  return [...packages, ...(files.length > 0 ? files : wanted.slice(0, 1)), ...submodules];
}

export async function checkForbidden(
  snapshot: Snapshot,
  edits: readonly Edit[],
  forbidden: ContractsConfig['forbidden'],
): Promise<GateProblem[]> {
  const problems: GateProblem[] = [];
  for (const rule of forbidden) {
    const applies = globMatcher(rule.files);
    const isBanned = globMatcher(rule.import.map((it) => it.replace(/^node:/, '')));
    const banned = async (path: string, imports: Import[] = []) => {
      const spellings = await Promise.all(imports.map((it) => spellingsOf(snapshot, path, it)));
      return imports.filter((_, n) => spellings[n]?.some(isBanned));
    };
    for (const { path, now, old } of edits.filter((it) => applies(it.path))) {
      const had = new Set((await banned(path, old?.imports)).map((it) => it.specifier));
      for (const { specifier, line } of await banned(path, now.imports)) {
        const message = `This file may not import "${specifier}". ${oneLine(rule.reason ?? '')}`.trim();
        if (!had.has(specifier)) problems.push({ path, line, rule: 'forbidden-import', message });
      }
    }
  }
  return problems;
}

export function checkTraces(edits: readonly Edit[], traces: ContractsConfig['traces']): GateProblem[] {
  if (traces === false) return [];
  const applies = traces === true ? (path: string) => !TEST_FILE.test(path) : globMatcher(traces);
  const untraced = (module?: Module) => {
    const traced = new Set(module?.definitions.filter((it) => it.traced).map((it) => it.name));
    const lacking = module?.definitions.filter((it) => it.isPublic && !traced.has(it.name)) ?? [];
    return new Map(lacking.toReversed().map((it) => [it.name, it.line]));
  };
  return edits
    .filter(({ path }) => applies(path))
    .flatMap(({ path, now, old }) => {
      const before = untraced(old);
      const place = isPython(path) ? 'its docstring' : 'the comment above it';
      return [...untraced(now)]
        .reverse()
        .filter(([name]) => !before.has(name))
        .map(([name, line]) => ({
          path,
          line,
          rule: 'traces',
          message: `${name} has no marker. Write "@traces" and the ids of its requirements in ${place}.`,
        }));
    });
}
