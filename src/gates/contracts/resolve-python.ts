import { posix } from 'node:path';
import { upFrom } from '../folders';
import type { Import, Target } from './module';
import type { Snapshot } from './snapshot';

const PROJECT_FILES = ['pyproject.toml', 'setup.py', 'setup.cfg', 'manage.py', 'requirements.txt'];
const LISTS_DEPENDENCIES = /^(requirements.*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile)$/;

const isPackage = (snapshot: Snapshot, folder: string) => snapshot.has(posix.join(folder, '__init__.py'));

/** Undefined for another project's module, and for whatever else cannot be known from the repository. */
export async function resolvePython(
  snapshot: Snapshot,
  from: string,
  { specifier, standard }: Pick<Import, 'specifier' | 'standard'>,
): Promise<Target | undefined> {
  const level = /^\.*/.exec(specifier)?.[0].length ?? 0;
  const parts = specifier.slice(level).split('.').filter(Boolean);
  if (level > 0) return descend(snapshot, posix.join(from, '../'.repeat(level), '.'), parts);

  const [top = ''] = parts;
  const roots = standard ? [] : rootsFor(snapshot, from);
  const owners = roots.filter(({ folder, isProject }) => {
    const place = posix.join(folder, top);
    // A script named after the library that it uses does not stand for that library.
    return snapshot.isFolder(place) || (isProject && snapshot.has(`${place}.py`) && `${place}.py` !== from);
  });
  if (owners.length === 0 || (await isDependency(snapshot, from, top))) return undefined;
  const targets: Target[] = [];
  for (const { folder } of owners) {
    const target = await descend(snapshot, folder, parts);
    const place = posix.join(folder, top);
    // Without __init__.py a folder may be a part of a larger package, or only share a library's name.
    const isWhole = isPackage(snapshot, place) || snapshot.has(`${place}.py`) || top === 'src';
    if (!target) return undefined;
    if (isWhole || target.files.length > 0) targets.push(target);
  }
  if (targets.length === 0) return undefined;
  const all = (key: keyof Target) => targets.flatMap((target) => target[key]);
  return { files: all('files'), folders: all('folders'), wanted: all('wanted') };
}

/** The folders that may be on `sys.path` when this file runs. */
function rootsFor(snapshot: Snapshot, from: string) {
  const above = upFrom(posix.dirname(from)).filter((it) => it === '.' || !isPackage(snapshot, it));
  const folders = new Set(above.flatMap((it) => [it, posix.join(it, 'src')]));
  return [...folders].map((folder) => ({
    folder,
    isProject:
      /^\.$|(^|\/)src$/.test(folder) || PROJECT_FILES.some((it) => snapshot.has(posix.join(folder, it))),
  }));
}

async function descend(snapshot: Snapshot, root: string, parts: string[]): Promise<Target | undefined> {
  const target = pythonModuleAt(snapshot, posix.join(root, ...parts));
  if (!target || target.files.length + target.folders.length > 0) return target;
  // A package can make up submodules, and so can a plain module.
  for (let length = 0; length < parts.length; length++) {
    const parent = pythonModuleAt(snapshot, posix.join(root, ...parts.slice(0, length)));
    if (!parent) return undefined;
    const modules = await snapshot.modules(parent.files);
    if (parent.files.some((file) => modules.get(file)?.open ?? true)) return undefined;
  }
  return target;
}

/** The module or package at a path with no ending. Undefined if it may be compiled or generated. */
export function pythonModuleAt(snapshot: Snapshot, place: string): Target | undefined {
  if (snapshot.isHidden(place)) return undefined;
  const wanted = ['.py', '/__init__.py', '.pyi', '/__init__.pyi'].map((it) => posix.normalize(place + it));
  const files = wanted.filter((it) => snapshot.has(it));
  if (files.some((it) => it.endsWith('.py')) || snapshot.isFolder(place))
    return { files, folders: snapshot.isFolder(place) ? [place] : [], wanted };
  const name = posix.basename(place);
  const isBuilt = snapshot
    .namesIn(posix.dirname(place))
    .some((it) => it.startsWith(`${name}.`) && /\.(py[xdciw]|so|c|cc|cpp|rs|f90|in|tp|ui|qrc)$/.test(it));
  return isBuilt ? undefined : { files, folders: [], wanted };
}

async function isDependency(snapshot: Snapshot, from: string, top: string): Promise<boolean> {
  const name = top.replace(/\W/g, '.').replaceAll('_', '[-_]');
  const version = String.raw`(\[.*\])? *[<>=~!]=? *\d`;
  const listed = new RegExp(
    String.raw`(^|["'])\s*${name}${version}|^\s*["']?${name}["']?,?\s*$|^${name} *= *["'{] *([\^~>*\d]|version)`,
    'im',
  );
  const files = upFrom(posix.dirname(from)).flatMap((folder) =>
    snapshot
      .namesIn(folder)
      .filter((it) => LISTS_DEPENDENCIES.test(it))
      .map((it) => posix.join(folder, it)),
  );
  return (await Promise.all(files.map((file) => snapshot.text(file)))).some((text) => listed.test(text));
}

/** The name by which other files import this one. */
export function pythonName(snapshot: Snapshot, file: string): string {
  const above = upFrom(posix.dirname(file));
  const isRoot = (folder: string) =>
    /^\.$|(^|\/)src$/.test(folder)
      ? folder === '.' || !isPackage(snapshot, folder)
      : PROJECT_FILES.some((it) => snapshot.has(posix.join(folder, it)));
  const root = above.find(isRoot) ?? '.';
  return posix
    .relative(`/${root}`, `/${file}`)
    .replace(/(\/__init__)?\.pyi?$/, '')
    .replaceAll('/', '.');
}
