import { SetupError } from '../base/errors';
import type { GitPlace } from './plumbing';
import { readObjects, writeObject } from './store';

/*
 * Trees are read here one by one, so that a small change to a large repository costs little. Names and paths are
 * Latin-1, which keeps every byte of one that is not UTF-8.
 */

export interface Entry {
  mode: string;
  oid: string;
}

/** By name. A folder's ends in a slash, which makes git's order that of the keys. */
export type Tree = ReadonlyMap<string, Entry>;

export const FOLDER = '40000';
const KEPT_TREES = 32;
const KEPT_REVISIONS = 256;

export const asText = (rawPath: string): string => Buffer.from(rawPath, 'latin1').toString();

/** The folders above a path, outermost first, without the root. */
export function ancestors(file: string): string[] {
  const folders = [];
  for (let end = file.indexOf('/'); end >= 0; end = file.indexOf('/', end + 1))
    folders.push(file.slice(0, end));
  return folders;
}

/** Remembers the answers that were asked for last. */
export function memo<T>(size: number) {
  const known = new Map<string, T>();
  return async (key: string, find: () => Promise<T>): Promise<T> => {
    const value = known.get(key) ?? (await find());
    known.delete(key);
    known.set(key, value);
    for (const old of known.keys()) {
      if (known.size <= size) break;
      known.delete(old);
    }
    return value;
  };
}

const [knownTree, knownRoot] = [memo<Tree>(KEPT_TREES), memo<string>(KEPT_REVISIONS)];

const lost = (name: string) => new SetupError(`git cannot find the files of ${name}.`);

/** The id of a commit's tree, or of a tree. */
export function treeOf(place: GitPlace, revision: string): Promise<string> {
  const find = async () => {
    const [root] = await readObjects(place, [`${revision}^{tree}`]);
    if (!root) throw lost(revision);
    await knownTree(root.oid, () => Promise.resolve(parseTree(root.oid, root.content)));
    return root.oid;
  };
  return /^[0-9a-f]{40,}$/.test(revision)
    ? knownRoot(`${place.commonDir ?? place.gitDir}\0${revision}`, find)
    : find();
}

export async function readTrees(place: GitPlace, oids: readonly string[]): Promise<Buffer[]> {
  return (await readObjects(place, oids)).map((object, n) => {
    if (object?.type !== 'tree') throw lost(oids[n] ?? '');
    return object.content;
  });
}

/** Empty for no id. */
async function readTree(place: GitPlace, oid: string | undefined): Promise<Tree> {
  if (!oid) return new Map();
  return knownTree(oid, async () => parseTree(oid, Buffer.concat(await readTrees(place, [oid]))));
}

export function parseTree(oid: string, content: Buffer): Tree {
  const tree = new Map<string, Entry>();
  const [text, hex] = [content.toString('latin1'), content.toString('hex')];
  for (let at = 0; at < text.length;) {
    const [space, zero] = [text.indexOf(' ', at), text.indexOf('\0', at)];
    if (space < 0 || zero < space) throw lost(oid);
    const mode = usualMode(text.slice(at, space));
    at = zero + 1 + oid.length / 2;
    const name = text.slice(space + 1, zero);
    tree.set(mode === FOLDER ? `${name}/` : name, { mode, oid: hex.slice(2 * (zero + 1), 2 * at) });
  }
  return tree;
}

/** Old tools wrote modes such as 100664 and 040000, which git reads as the usual ones. */
function usualMode(mode: string): string {
  if (mode === '100644') return '100644';
  const bits = parseInt(mode, 8);
  if (bits >> 12 === 0o10) return bits & 0o100 ? '100755' : '100644';
  return (bits & 0o170000).toString(8);
}

interface RawChange {
  rawPath: string;
  before?: Entry;
  after?: Entry;
}

const isSame = (a?: Entry, b?: Entry) => a === b || (a?.oid === b?.oid && a?.mode === b?.mode);

/** What `git diff-tree -r --no-renames` lists, in its order. */
export async function diffTrees(
  place: GitPlace,
  from?: string,
  to?: string,
  folder = '',
): Promise<RawChange[]> {
  if (from === to) return [];
  const [old, now] = await Promise.all([readTree(place, from), readTree(place, to)]);
  const names: string[] = [];
  for (const [name, entry] of now) if (!isSame(entry, old.get(name))) names.push(name);
  for (const name of old.keys()) if (!now.has(name)) names.push(name);
  const changes = names
    .sort()
    .map((name) => ({ rawPath: folder + name, before: old.get(name), after: now.get(name) }));
  const folders = changes.filter((it) => it.rawPath.endsWith('/'));
  const inner = await Promise.all(
    folders.map((it) => diffTrees(place, it.before?.oid, it.after?.oid, it.rawPath)),
  );
  const within = new Map(folders.map((it, n) => [it, inner[n]]));
  return folders.length === 0 ? changes : changes.flatMap((it) => within.get(it) ?? it);
}

/**
 * The merge of two trees that changed different files. Undefined when both changed one, or one removed a folder that
 * the other changed: only there can a rename or a file's content matter, and git must decide.
 */
export async function joinTrees(
  place: GitPlace,
  base: string | undefined,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const [old, own, other] = await Promise.all([
    readTree(place, base),
    readTree(place, ours),
    readTree(place, theirs),
  ]);
  const joined = new Map(own);
  for (const name of new Set([...old.keys(), ...other.keys()])) {
    const [was, mine, wanted] = [old.get(name), own.get(name), other.get(name)];
    if (isSame(was, wanted)) continue;
    if (isSame(was, mine)) {
      if (wanted) joined.set(name, wanted);
      else joined.delete(name);
      continue;
    }
    const oid =
      name.endsWith('/') && mine && wanted && (await joinTrees(place, was?.oid, mine.oid, wanted.oid));
    if (!oid) return undefined;
    joined.set(name, { mode: FOLDER, oid });
  }
  const names = [...joined.keys()].sort();
  if (names.length === 0 || names.some((name) => name.endsWith('/') && joined.has(name.slice(0, -1))))
    return undefined;
  const oid = await writeObject(place, 'tree', formatTree(joined, names, ours.length / 2));
  await knownTree(oid, () => Promise.resolve(joined));
  return oid;
}

function formatTree(tree: Tree, names: string[], idBytes: number): Buffer {
  const content = Buffer.allocUnsafe(names.reduce((sum, name) => sum + name.length + 8 + idBytes, 0));
  let at = 0;
  for (const name of names) {
    const { mode = '', oid = '' } = tree.get(name) ?? {};
    at += content.write(`${mode} ${mode === FOLDER ? name.slice(0, -1) : name}\0`, at, 'latin1');
    at += content.write(oid, at, 'hex');
  }
  return content.subarray(0, at);
}

/** The files of a tree, with each folder that `enters` refuses standing for all it holds. */
export async function listAlong(
  place: GitPlace,
  revision: string,
  enters: (folder: string) => boolean,
): Promise<string[]> {
  const list = async (oid: string, folder: string): Promise<string[]> => {
    let paths: string[] = [];
    for (const [name, entry] of await readTree(place, oid)) {
      const path = folder + asText(entry.mode === FOLDER ? name.slice(0, -1) : name);
      if (entry.mode === FOLDER && enters(path)) paths = paths.concat(await list(entry.oid, `${path}/`));
      else paths.push(path);
    }
    return paths;
  };
  return list(await treeOf(place, revision), '');
}
