import type { Change, GateProblem } from '../gate';
import { isProse, isSource, type Definition, type Module } from './module';
import { nearNames } from './near-names';
import { exportsOf } from './registry';
import { filesHolding, type Snapshot } from './snapshot';

/** What a skeleton fixed, as `Job.skeleton` has it. */
export interface SkeletonNames {
  file: string;
  names: string[];
  stubs: string[];
}

const STUB_ADVICE = 'Implement it. If it is meant to do nothing, say why in a comment in its body.';

/** The names that the skeletons promise, and which of them are still to be written. */
export function skeletonNames(modules: Map<string, Module>): SkeletonNames[] {
  const all = [...modules.values()].flatMap((module) => module.definitions);
  const defined = new Set(all.map(({ name }) => name));
  const heirs = all.filter(({ bases }) => bases.length > 0);
  // A method that subclasses replace is abstract in all but name.
  const isOverridden = ({ name }: Definition) => {
    const [owner = '', member] = name.split('.');
    return !!member && heirs.some((it) => it.bases.includes(owner) && defined.has(`${it.name}.${member}`));
  };
  return Array.from(modules, ([file, { exports, definitions, stars, open }]) => {
    const exported = [...exports].flatMap(([name, signature]) => (signature ? name : []));
    const members = definitions
      .map(({ name }) => name)
      .filter((name) => name.includes('.') && exports.has(name.replace(/\..*/, '')));
    const stubs = definitions.filter((it) => it.placeholder && !isOverridden(it)).map(({ name }) => name);
    const more = open || stars.length > 0 ? ['*'] : [];
    return { file, names: [...new Set([...exported, ...members, ...more])], stubs: [...new Set(stubs)] };
  });
}

export async function checkSkeleton(
  snapshot: Snapshot,
  { file: path, names, stubs }: SkeletonNames,
): Promise<GateProblem[]> {
  const rule = 'skeleton';
  if (!snapshot.has(path)) return [{ path, rule, message: 'The skeleton has this file, and it is missing.' }];
  const module = (await snapshot.modules([path])).get(path);
  if (!module) return [];
  const exported = await exportsOf(snapshot, [path]);
  const isKept = (name: string) => {
    const [owner = '', member] = name.split('.');
    if (!member) return name === '*' || exported.open || exported.names.has(name);
    // A member may be inherited or assigned, and a class that is gone is reported itself.
    const holder = module.definitions.find((it) => it.name === owner);
    return !holder || holder.bases.length > 0 || module.declared.has(member);
  };
  return [
    ...names
      .filter((name) => !isKept(name))
      .map((name) => ({ path, rule, message: `The skeleton promises ${name}, which is gone. Put it back.` })),
    ...module.definitions
      .filter(({ name, placeholder }) => placeholder && stubs.includes(name))
      .map(({ name, line }) => ({
        path,
        line,
        rule,
        message: `${name} is still a placeholder. ${STUB_ADVICE}`,
      })),
  ];
}

const lastPart = (name: string) => name.replace(/.*\./, '');

/** A file that imports the name, trusting the promise, does not keep it. */
const offers = ({ exports, imports, definitions }: Module, name: string) =>
  definitions.some((it) => lastPart(it.name) === name) ||
  (!!exports.get(name) && !imports.some((it) => it.names.includes(name)));

/** A plan does not say where a name must be, or that it is exported, so a definition anywhere will do. */
export async function checkProduces(
  snapshot: Snapshot,
  { place, tree, files }: Change,
  produces: readonly string[],
): Promise<GateProblem[]> {
  const changed = files.map(({ path }) => path);
  const own = [...(await snapshot.modules(changed)).values()];
  const problems: GateProblem[] = [];
  for (const promised of produces) {
    const name = lastPart(promised);
    if (own.some(({ declared }) => declared.has(name))) continue;
    const holders = (await filesHolding(place, tree, [name])).filter((it) => !isProse(it));
    const modules = await snapshot.modules(holders);
    const defines = (path: string) => {
      const module = modules.get(path);
      // What another language's file does with the name cannot be told.
      return module ? offers(module, name) : isSource(path) || changed.includes(path);
    };
    const isFileName = changed.some((path) => path.split(/[/.]/).includes(name));
    if (isFileName || holders.some(defines)) continue;
    const near = nearNames(
      name,
      own.flatMap((it) => [...it.exports.keys(), ...it.definitions.map((each) => lastPart(each.name))]),
    );
    const instead =
      near.length > 0 ? ` It has ${near.join(' and ')}; other jobs rely on the exact name.` : '';
    problems.push({ rule: 'produces', message: `This job must define ${promised}, and does not.${instead}` });
  }
  return problems;
}
