import { LRUCache } from 'lru-cache';
import { SetupError } from '../base/errors';
import { memo } from '../base/memo';
import type { GitPlace } from './plumbing';
import { readObjects } from './store';

/*
 * Trees are listed folder by folder, so that a small change to a large repository costs little. A raw name or path
 * is Latin-1, which keeps every byte of one that is not UTF-8.
 */

export interface Entry {
  mode: string;
  oid: string;
}

export interface TreeEntry extends Entry {
  path: string;
}

interface Folder {
  /** All that it holds, as `namesKey` joins them. */
  names: string;
  folders: TreeEntry[];
  links: TreeEntry[];
}

export interface Layout {
  /** The root, whose path is empty, then each folder after the one above it. */
  folders: { path: string; names: string }[];
  /** The submodules. */
  links: TreeEntry[];
}

/** SHA-1 or SHA-256. */
export const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;
export const GITLINK = '160000';
export const SYMLINK = '120000';

const knownRoot = memo<string>(256);
/** By tree id. The next commit has nearly all the folders of the last. */
const knownFolders = new LRUCache<string, Folder>({
  maxSize: 8_000_000,
  sizeCalculation: ({ names }) => names.length + 100,
});

export const asText = (rawPath: string): string => Buffer.from(rawPath, 'latin1').toString();

/** A folder's raw names as one text, to compare with another's. That of a folder or a submodule ends in a slash. */
export const namesKey = (rawNames: string[]): string => rawNames.sort().join('\0');

/** The folders above a path, outermost first, without the root. */
export const ancestors = (file: string): string[] =>
  Array.from(file.matchAll(/\//g), ({ index }) => file.slice(0, index));

export const missingObject = (name: string): SetupError =>
  new SetupError(`git cannot find the content of ${name}. Run "git fsck" to check the repository.`);

export const isObjectId = (revision: string): boolean => OBJECT_ID.test(revision);

const rootKey = (place: GitPlace, id: string) => `${place.commonDir ?? place.gitDir}\0${id}`;

/** Spares `treeOf` a question about a commit or tree that has just been written. */
export function rememberTree(place: GitPlace, id: string, tree = id): void {
  void knownRoot(rootKey(place, id), () => Promise.resolve(tree));
}

/** The id of a commit's tree, or of a tree. */
export function treeOf(place: GitPlace, revision: string): Promise<string> {
  const find = async () => {
    const [root] = await readObjects(place, [`${revision}^{tree}`]);
    if (!root) throw missingObject(revision);
    return root.oid;
  };
  return isObjectId(revision) ? knownRoot(rootKey(place, revision), find) : find();
}

function parseFolder(content: Buffer, idBytes: number): Folder {
  const names: string[] = [];
  const folder: Folder = { names: '', folders: [], links: [] };
  const entries = new RegExp(`0*(\\d+) ([^\\0]+)\\0([^]{${idBytes}})`, 'gy');
  for (const [, mode = '', name = '', id = ''] of content.toString('latin1').matchAll(entries)) {
    const inner = mode === '40000' ? folder.folders : mode === GITLINK ? folder.links : undefined;
    inner?.push({ mode, oid: Buffer.from(id, 'latin1').toString('hex'), path: asText(name) });
    names.push(inner ? `${name}/` : name);
  }
  return { ...folder, names: namesKey(names) };
}

/** The folders of a tree, or only those that `enters` accepts. */
export async function layoutOf(
  place: GitPlace,
  revision: string,
  enters: (folder: string) => boolean = () => true,
): Promise<Layout> {
  const layout: Layout = { folders: [], links: [] };
  let level = [{ oid: await treeOf(place, revision), path: '' }];
  while (level.length > 0) {
    const found = new Map(level.map(({ oid }) => [oid, knownFolders.get(oid)]));
    const unread = [...found.keys()].filter((oid) => !found.get(oid));
    for (const object of await readObjects(place, unread)) {
      if (object?.type !== 'tree') continue;
      const folder = parseFolder(object.content, object.oid.length / 2);
      found.set(object.oid, folder);
      knownFolders.set(object.oid, folder);
    }
    level = level.flatMap(({ oid, path }) => {
      const folder = found.get(oid);
      if (!folder) throw missingObject(`${revision}:${path}`);
      const within = (it: TreeEntry) => ({ ...it, path: path ? `${path}/${it.path}` : it.path });
      layout.folders.push({ path, names: folder.names });
      layout.links.push(...folder.links.map(within));
      return folder.folders.map(within).filter((it) => enters(it.path));
    });
  }
  return layout;
}

/** The files of a tree, with each folder that `enters` refuses standing for all it holds. */
export async function listAlong(place: GitPlace, revision: string, enters: (folder: string) => boolean) {
  const { folders } = await layoutOf(place, revision, enters);
  const entered = new Set(folders.map((it) => it.path));
  return folders
    .flatMap(({ path, names }) =>
      asText(names)
        .split('\0')
        .map((name) => (path && `${path}/`) + name.replace(/\/$/, '')),
    )
    .filter((path) => !entered.has(path) && !path.endsWith('/'));
}
