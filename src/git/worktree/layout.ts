import type { GitPlace } from '../plumbing';
import { GITLINK } from './submodule-edits';
import { asText, FOLDER, memo, parseTree, readTrees, treeOf, type Entry } from '../trees';

/** A folder or a submodule in a tree. */
export interface TreeEntry extends Entry {
  path: string;
}

export interface Layout {
  /** The root, whose path is empty, then each folder after the one above it. */
  folders: { path: string; names: string }[];
  links: TreeEntry[];
}

interface Outline {
  names: string;
  inner: TreeEntry[];
}

const KEPT_LAYOUTS = 8;

/** Those of the latest layout, by tree id. The next commit has nearly all of them too. */
let outlines = new Map<string, Outline>();

/** A folder's names as one text, to compare with another's. That of a folder or a submodule ends in a slash. */
export const namesKey = (rawNames: string[]): string => rawNames.sort().join('\0');

function outlineOf(oid: string, content: Buffer): Outline {
  const names: string[] = [];
  const inner: TreeEntry[] = [];
  for (const [key, entry] of parseTree(oid, content)) {
    const name = entry.mode === FOLDER ? key.slice(0, -1) : key;
    names.push(entry.mode === GITLINK ? `${key}/` : key);
    if (entry.mode === FOLDER || entry.mode === GITLINK) inner.push({ ...entry, path: asText(name) });
  }
  return { names: namesKey(names), inner };
}

/** A job asks for the layout of its base several times. */
const knownLayout = memo<Layout>(KEPT_LAYOUTS);

export async function layoutOf(place: GitPlace, revision: string): Promise<Layout> {
  const root = await treeOf(place, revision);
  return knownLayout(root, () => readLayout(place, root));
}

async function readLayout(place: GitPlace, root: string): Promise<Layout> {
  const layout: Layout = { folders: [], links: [] };
  let level = [{ oid: root, path: '' }];
  const [known, used] = [outlines, new Map<string, Outline>()];
  while (level.length > 0) {
    const unread = level.map(({ oid }) => oid).filter((oid) => !known.has(oid));
    for (const [n, content] of (await readTrees(place, unread)).entries()) {
      const oid = unread[n] ?? '';
      used.set(oid, outlineOf(oid, content));
    }
    level = level.flatMap(({ oid, path }) => {
      const outline = known.get(oid) ?? used.get(oid) ?? { names: '', inner: [] };
      used.set(oid, outline);
      layout.folders.push({ path, names: outline.names });
      const inner = outline.inner.map((it) => ({ ...it, path: path ? `${path}/${it.path}` : it.path }));
      layout.links.push(...inner.filter((it) => it.mode === GITLINK));
      return inner.filter((it) => it.mode === FOLDER);
    });
  }
  outlines = used;
  return layout;
}
