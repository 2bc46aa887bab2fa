import { posix } from 'node:path';
import type { ContractsConfig } from '../../base/config-sections/contracts';
import { isRegularFile } from '../../git/objects';
import type { Change, GateProblem, GateResult } from '../gate';
import { findOrigins, type Version } from '../history';
import { findBrokenImports, withoutUnknowable, type BrokenImport } from './broken-imports';
import { checkForbidden, checkTraces } from './house-rules';
import { checkProduces, checkSkeleton, type SkeletonNames } from './interfaces';
import { isSource } from './module';
import { exportsOf } from './registry';
import { filesHolding, Snapshot } from './snapshot';

/** What a change is held to. */
interface Terms {
  rules: ContractsConfig;
  produces?: readonly string[];
  skeleton?: SkeletonNames;
  /** Whether work outside this change will answer the import. */
  isPromised: (broken: BrokenImport) => boolean;
  /** Whether work outside this change may yet fix this caller of what the change removes. */
  mayBeFixed?: (caller: string) => boolean;
  /** The commit that the run started from. */
  start: string;
  /** Asked after `isPromised`, so that a job which lands meanwhile is seen by one or the other. */
  tip: () => string;
}

/** Such files import what is not there on purpose. */
const NOT_RUN = /(^|\/)(_*(fixtures?|templates?)_*|test[-_]?(data|fixtures))\/|\{\{/i;

export async function checkContracts(
  change: Change,
  terms: Terms,
  signal?: AbortSignal,
): Promise<GateResult> {
  const { rules, produces = [], skeleton } = terms;
  const present = change.files.filter((file) => file.after).map(({ path }) => path);
  const sources = change.files
    .filter(({ path, after }) => isSource(path) && isRegularFile(after) && !NOT_RUN.test(path))
    .map(({ path }) => path);
  const isBound = rules.interfaces && (produces.length > 0 || !!skeleton);
  const hasHouseRules = rules.forbidden.length > 0 || rules.traces !== false;
  const deletesSource = change.files.some(({ path, after }) => isSource(path) && !after);
  if (!isBound && ((sources.length === 0 && !deletesSource) || !(rules.imports || hasHouseRules)))
    return { problems: [], unchecked: present };

  const before = await Snapshot.at(change.place, terms.start, change.base, signal);
  const after = before.with(change.files);
  const modules = await after.modules(sources);
  const origins = await findOrigins(change);
  const problems: GateProblem[] = [];
  if (rules.imports)
    problems.push(...(await checkImports(change, terms, { before, after, sources, origins })));
  if (isBound && skeleton) problems.push(...(await checkSkeleton(after, skeleton)));
  if (isBound) problems.push(...(await checkProduces(after, change, produces)));
  if (hasHouseRules) {
    const old = await before.modules([...origins.values()].map(({ path }) => path));
    const oldOf = (path: string) => old.get(origins.get(path)?.path ?? '');
    const edits = [...modules].map(([path, now]) => ({ path, now, old: oldOf(path) }));
    problems.push(
      ...(await checkForbidden(after, edits, rules.forbidden)),
      ...checkTraces(edits, rules.traces),
    );
  }
  return { problems, unchecked: present.filter((path) => !modules.has(path)) };
}

const explainRemoval = ({ specifier, name, files }: BrokenImport) =>
  `This file still imports ${name && files.length > 0 ? `${name} from ` : ''}"${specifier}", which the change removes or renames. ` +
  'Keep it, or update this file too.';

interface Sides {
  before: Snapshot;
  after: Snapshot;
  sources: string[];
  origins: Map<string, Version>;
}

async function checkImports(change: Change, terms: Terms, sides: Sides): Promise<GateProblem[]> {
  const { before, after, sources, origins } = sides;
  const pathsOf = (some: BrokenImport[]) => some.map(({ path }) => path);
  const callers = (await possibleCallers(change, before, after)).filter(
    (path) => !NOT_RUN.test(path) && !terms.mayBeFixed?.(path),
  );
  let { broken } = await findBrokenImports(after, [...sources, ...callers]);
  broken = broken.filter((it) => !terms.isPromised(it));
  if (broken.length > 0) {
    // A fault is old by its spelling in the same file, or by its target in any file that the code may have come from.
    const keysOf = ({ specifier, name, files, wanted }: BrokenImport, path: string) => [
      JSON.stringify([path, specifier, name]),
      JSON.stringify([files[0] ?? wanted[0], name]),
    ];
    const touched = [...change.files.map(({ path }) => path), ...callers];
    const old = new Set(
      (await findBrokenImports(before, touched)).broken.flatMap((it) => keysOf(it, it.path)),
    );
    const formerPath = (path: string) => (callers.includes(path) ? path : (origins.get(path)?.path ?? ''));
    broken = broken.filter((it) => !keysOf(it, formerPath(it.path)).some((key) => old.has(key)));
  }
  if (broken.length > 0 && terms.tip() !== change.base) {
    // Another job may have kept its promise while this one ran.
    const merged = (await Snapshot.at(change.place, terms.start, terms.tip())).with(change.files);
    const keyOf = ({ path, line, name }: BrokenImport) => JSON.stringify([path, line, name]);
    const still = new Map(
      (await findBrokenImports(merged, pathsOf(broken))).broken.map((it) => [keyOf(it), it]),
    );
    broken = broken.flatMap((it) => still.get(keyOf(it)) ?? []);
  }
  const blamed = await withoutUnknowable(after, change.tree, broken);
  const explain = (it: BrokenImport) =>
    it.files.length + it.submodules.length === 0 && terms.isPromised({ ...it, name: undefined })
      ? `Another job writes "${it.specifier}", and does not promise ${it.name ?? ''}. Use only the names that it was given.`
      : it.message;
  const problems = blamed.map((it) => ({
    path: it.path,
    line: it.line,
    message: callers.includes(it.path) ? explainRemoval(it) : explain(it),
    rule: 'import',
  }));
  return [...new Map(problems.map((it) => [JSON.stringify(it), it])).values()];
}

/** The word by which other files import this one. */
const importedAs = (file: string) => posix.basename(file.replace(/(\/(index|__init__))?(\.d)?\.\w+$/, ''));

/** The unchanged files that may import what a change has removed. A change that removes no export searches nothing. */
async function possibleCallers(change: Change, before: Snapshot, after: Snapshot): Promise<string[]> {
  const edited = change.files.filter((it) => it.before && isSource(it.path)).map((it) => it.path);
  await Promise.all([before.modules(edited), after.modules(edited)]);
  const words = new Set<string>();
  for (const file of edited) {
    const [old, now] = [await exportsOf(before, [file]), await exportsOf(after, [file])];
    if (!after.has(file)) words.add(importedAs(file));
    else if (now.open) continue;
    // A name with no signature is one that the file only imported, such as `os`, and is found everywhere.
    for (const [name, signature] of old.names)
      if (!now.names.has(name)) words.add(name === 'default' || !signature ? importedAs(file) : name);
  }
  words.delete('');
  if (words.size === 0) return [];
  const changed = new Set(change.files.map((it) => it.path));
  return (await filesHolding(change.place, change.tree, [...words])).filter(
    (file) => isSource(file) && !changed.has(file) && !/(^|\/)node_modules\//.test(file),
  );
}
