import { posix } from 'node:path';
import { listSome } from '../../base/text';
import { runGit, type GitPlace } from '../../git/plumbing';
import { isPython, isSource, type Import, type Target } from './module';
import { nearNames, suggestion } from './near-names';
import { exportsOf, resolveImport } from './registry';
import { withoutEnding } from './resolve-javascript';
import { pythonModuleAt } from './resolve-python';
import { filesHolding, type Snapshot } from './snapshot';

export interface BrokenImport {
  path: string;
  line: number;
  specifier: string;
  /** Absent when only the module is asked for. */
  name?: string;
  /** The files that exist and could export the name. */
  files: string[];
  /** The files that do not exist, and would answer the import. */
  wanted: string[];
  /** The paths in `wanted` that would be the name itself: Python's submodules. */
  submodules: string[];
  message: string;
}

const MODULE_ATTRIBUTE = /^__(name|doc|file|path|package|spec|loader|dict|builtins|cached|annotations)__$/;

/** The imports of these files that lead to no module of the project, or to one without the name. */
export async function findBrokenImports(snapshot: Snapshot, paths: readonly string[]) {
  const resolved: { path: string; it: Import; target: Target }[] = [];
  for (const [path, { imports }] of await snapshot.modules(paths)) {
    for (const it of imports.filter(({ optional }) => !optional)) {
      const target = await resolveImport(snapshot, path, it);
      if (target) resolved.push({ path, it, target });
    }
  }
  await snapshot.modules(resolved.flatMap(({ it, target }) => (it.names.length > 0 ? target.files : [])));
  const broken: BrokenImport[] = [];
  for (const { path, it, target } of resolved) {
    const isMissing = target.files.length + target.folders.length === 0;
    const found = isMissing ? missingModule(snapshot, it, target) : await missingNames(snapshot, it, target);
    broken.push(...found.map((fault) => ({ path, line: it.line, specifier: it.specifier, ...fault })));
  }
  return { broken, checked: resolved.length };
}

function modulesIn(snapshot: Snapshot, folder: string): string[] {
  const isModule = (name: string) => isSource(name) || snapshot.isFolder(posix.join(folder, name));
  return snapshot.namesIn(folder).filter(isModule).map(withoutEnding);
}

function missingModule(snapshot: Snapshot, { specifier, names }: Import, { wanted }: Target) {
  const [first = ''] = wanted;
  const name = withoutEnding(posix.basename(first));
  const elsewhere = snapshot
    .sources()
    .filter((it) => isPython(it) === isPython(first) && withoutEnding(posix.basename(it)) === name);
  const near = [...elsewhere.slice(0, 2), ...nearNames(name, modulesIn(snapshot, posix.dirname(first)))];
  const message = `There is no module "${specifier}", and no job promises it.${suggestion(near)}`;
  return (names.length > 0 ? names : [undefined]).map((it) => ({
    name: it,
    files: [],
    wanted,
    submodules: [],
    message,
  }));
}

async function missingNames(snapshot: Snapshot, { specifier, names }: Import, target: Target) {
  if (names.length === 0) return [];
  const exported = await exportsOf(snapshot, target.files);
  if (exported.open) return [];
  return names.flatMap((name) => {
    if (exported.names.has(name) || MODULE_ATTRIBUTE.test(name)) return [];
    const inside = target.folders.map((folder) => pythonModuleAt(snapshot, posix.join(folder, name)));
    if (inside.some((it) => !it || it.files.length + it.folders.length > 0)) return [];
    const submodules = inside.flatMap((it) => it?.wanted ?? []);
    const meant = [...exported.names].flatMap(([known, signature]) => (signature ? known : []));
    const known = [...meant, ...target.folders.flatMap((folder) => modulesIn(snapshot, folder))];
    const near = nearNames(name, known);
    const advice = near.length > 0 || meant.length === 0 ? suggestion(near) : ` It has: ${listSome(meant)}.`;
    const lack = name === 'default' ? 'has no default export' : `does not export ${name}`;
    const wanted = [...submodules, ...(target.files.length === 0 ? target.wanted : [])];
    const message = `"${specifier}" ${lack}, and no job promises it.${advice}`;
    return { name, files: exported.files, wanted, submodules, message };
  });
}

const BUILT =
  /(^|\/)(node_modules|dist|build|out|gen|\.[\w-]+|[$+]types)[/.]|generated|\.gen\.|_pb2?(_grpc)?\.|(^|\/)_?_version(__)?\.py$/i;
/** By custom, the name of a compiled Python module. */
const COMPILED = /(^|\/)_[^_/][^/]*\.py$/;
const PROBE = 'shardyard-probe';

/** Leaves out the imports that a build, an ignored file or a type declaration elsewhere may answer. */
export async function withoutUnknowable(
  snapshot: Snapshot,
  tree: string,
  broken: BrokenImport[],
): Promise<BrokenImport[]> {
  const open = broken.filter((it) => !mayBeBuilt(snapshot, it));
  if (open.length === 0) return [];
  // Where all *.js is ignored, that says nothing about one such file.
  const probe = (it: BrokenImport, file: string) =>
    posix.join(posix.dirname(it.path), PROBE + (/(\.d)?\.\w+$/.exec(file)?.[0] ?? ''));
  const asked = open.flatMap((it) => it.wanted.flatMap((file) => [file, probe(it, file)]));
  const ignored = await ignoredAmong(snapshot.place, [...new Set(asked)]);
  const ambient = open.some((it) => !isPython(it.path)) ? await ambientDeclarations(snapshot, tree) : [];
  return open.filter(
    (it) =>
      !it.wanted.some((file) => ignored.has(file) && !ignored.has(probe(it, file))) &&
      !ambient.some((text) => declares(text, it)),
  );
}

function mayBeBuilt(snapshot: Snapshot, { path: from, wanted }: BrokenImport): boolean {
  const shared = (file: string) => posix.relative(`/${posix.dirname(from)}`, `/${file}`);
  return wanted.some((file) => BUILT.test(shared(file)) || COMPILED.test(file) || snapshot.isHidden(file));
}

async function ignoredAmong(place: GitPlace, files: string[]): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  const input = files.map((file) => `./${file}\0`).join('');
  const args = ['check-ignore', '--no-index', '-z', '--stdin'];
  // Git gives up, with 128, at a path beyond a link in the checkout.
  const { stdout, exitCode } = await runGit(place, args, { input, accept: [1, 128] });
  if (exitCode === 128) return new Set(files.filter((file) => !file.includes(PROBE)));
  const ignored = stdout.toString().split('\0');
  return new Set(ignored.map((file) => file.slice(2)));
}

async function ambientDeclarations(snapshot: Snapshot, tree: string): Promise<string[]> {
  const files = await filesHolding(snapshot.place, tree, ['declare module'], ['*.ts', '*.tsx', '*.mts']);
  return Promise.all(files.map((file) => snapshot.text(file)));
}

function declares(text: string, { specifier, name }: BrokenImport): boolean {
  const last = (module: string) => posix.basename(module).replace(/\.js$/, '');
  const modules = Array.from(text.matchAll(/declare module ['"](.+?)['"]/g), ([, module = '']) => module);
  const isNamed = modules.some((it) =>
    it.endsWith('/*') ? specifier.startsWith(it.slice(0, -1)) : last(it) === last(specifier),
  );
  return isNamed && (name === undefined || text.includes(name));
}
