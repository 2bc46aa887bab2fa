import { posix } from 'node:path';
import { runGit, type GitPlace } from '../../git/plumbing';
import type { BrokenImport } from './broken-imports';
import { isPython } from './module';
import { filesHolding, type Snapshot } from './snapshot';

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
  const texts = [];
  for (const file of files) texts.push(await snapshot.text(file));
  return texts;
}

function declares(text: string, { specifier, name }: BrokenImport): boolean {
  const last = (module: string) => posix.basename(module).replace(/\.js$/, '');
  const modules = Array.from(text.matchAll(/declare module ['"](.+?)['"]/g), ([, module = '']) => module);
  const isNamed = modules.some((it) =>
    it.endsWith('/*') ? specifier.startsWith(it.slice(0, -1)) : last(it) === last(specifier),
  );
  return isNamed && (name === undefined || text.includes(name));
}
