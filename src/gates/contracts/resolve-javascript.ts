import { parse } from 'jsonc-parser';
import { isBuiltin } from 'node:module';
import { posix, relative, sep } from 'node:path';
import * as z from 'zod';
import { upFrom } from '../folders';
import { isSource, type Target } from './module';
import type { Snapshot } from './snapshot';

const ENDINGS = ['.ts', '.tsx', '.js', '.jsx', '.mts', '.mjs', '.cts', '.cjs', '.d.ts', '.d.mts', '.d.cts'];
const SCRIPT_ENDING = /\.([cm]?[jt]s|[jt]sx)$/;
/** `./user.service` is a module. After any other dot, the name may be that of an asset. */
const ROLE =
  /\.(service|module|controller|component|model|types?|utils?|dto|entity|guard|schema|store|repository|routes?|helpers?|constants|interface)$/;
/** What a bundler may pick in place of a script. */
const STAND_IN =
  /^\.((ios|android|native|web|browser|node|windows|macos)\.\w+|json|node|vue|svelte|astro|coffee|mdx|wasm|res|elm|es6?|\w+\.(flow|in))$/;

/** Undefined for a package, and for whatever else cannot be known from the repository. */
export async function resolveJavaScript(
  snapshot: Snapshot,
  from: string,
  specifier: string,
): Promise<Target | undefined> {
  if (/.[?!#]|:/.test(specifier) || isBuiltin(specifier)) return undefined;
  if (/^\.\.?(\/|$)/.test(specifier)) {
    const place = posix.join(posix.dirname(from), specifier, /(^|\/)\.\.?$/.test(specifier) ? '/' : '');
    const target = lookAt(snapshot, [place]);
    if (target?.files.length !== 0) return target;
    return (await settingsFor(snapshot, from)).some((it) => it.redirects) ? undefined : target;
  }
  const settings = await settingsFor(snapshot, from);
  const places = settings.flatMap((it) => it.placesOf(specifier));
  const [first = '', ...rest] = specifier.split('/');
  // `baseUrl` and the pattern `*` give every package a place too, but not one in a folder of the project's.
  const isOwn = (place: string) => {
    const at = place.lastIndexOf(specifier);
    return at < 0 || (rest.length > 0 && snapshot.isFolder(place.slice(0, at) + first));
  };
  const isClaimed = places.some(isOwn) || settings.some((it) => it.patterns.includes(specifier));
  const target = lookAt(snapshot, places);
  if (!target || (target.files.length === 0 && !isClaimed)) return undefined;
  return (await isDependency(snapshot, from, specifier)) ? undefined : target;
}

function lookAt(snapshot: Snapshot, places: string[]): Target | undefined {
  const stems = places.flatMap((place) => {
    const index = posix.join(place, 'index');
    return place.endsWith('/')
      ? index
      : SCRIPT_ENDING.test(place)
        ? [withoutEnding(place), index]
        : [place, index];
  });
  const wanted = stems.flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  const files = [...new Set(wanted.filter((it) => snapshot.has(it)))];
  const isUnknown = (place: string) =>
    snapshot.isHidden(place) ||
    snapshot.has(posix.join(place, 'package.json')) ||
    (!isSource(place) && snapshot.has(place)) ||
    (files.length === 0 && /\.\w+$/.test(place) && !SCRIPT_ENDING.test(place) && !ROLE.test(place));
  const hasStandIn = (stem: string) => {
    const base = posix.basename(stem);
    const names = snapshot.namesIn(posix.dirname(stem));
    return names.some((name) => name.startsWith(base) && STAND_IN.test(name.slice(base.length)));
  };
  if (places.some(isUnknown) || (files.length === 0 && stems.some(hasStandIn))) return undefined;
  return { files, folders: [], wanted };
}

export const withoutEnding = (path: string): string => path.replace(/(\.d)?\.\w+$/, '');

async function isDependency(snapshot: Snapshot, from: string, specifier: string): Promise<boolean> {
  const name = /^(@[^/]*\/)?[^/]*/.exec(specifier)?.[0] ?? '';
  const manifests = upFrom(posix.dirname(from)).map((it) => snapshot.text(posix.join(it, 'package.json')));
  return (await Promise.all(manifests)).some((text) => text.includes(`"${name}":`));
}

/** Stands for the tree's root where a path must be absolute. Nothing is read there. */
const ROOT = '/shardyard-tree';
const MAX_EXTENDS = 8;

const pattern = z.string().regex(/^[^*]*\*?[^*]*$/);
/** Bundlers take `src/*` for `./src/*`, also with no `baseUrl`. */
const place = pattern.transform((it) => (posix.isAbsolute(it) ? it : `./${it}`));
const optionsSchema = z.object({
  baseUrl: z.string().optional(),
  paths: z.record(pattern, z.array(place)).optional(),
  rootDirs: z.unknown().optional(),
  moduleSuffixes: z.unknown().optional(),
});
const configSchema = z.object({
  extends: z.union([z.string(), z.array(z.string())]).optional(),
  compilerOptions: optionsSchema.optional(),
});

/** The options of `file` and of all that it extends. get-tsconfig's own reader would look for them on the disk. */
async function readOptions(snapshot: Snapshot, file: string, configDir: string, depth = 0) {
  const text = (await snapshot.text(file)).replaceAll('${configDir}', () => configDir);
  const { extends: parents = [], compilerOptions: own } = configSchema.safeParse(parse(text)).data ?? {};
  const folder = posix.dirname(file);
  const options: z.infer<typeof optionsSchema> & { pathsFile?: string } = {};
  for (const name of depth < MAX_EXTENDS ? [parents].flat() : []) {
    const parent = [name, `${name}.json`].map((it) => posix.join(folder, it)).find((it) => snapshot.has(it));
    if (parent) Object.assign(options, await readOptions(snapshot, parent, configDir, depth + 1));
  }
  if (own?.baseUrl !== undefined) own.baseUrl = posix.resolve(ROOT, folder, own.baseUrl);
  if (own?.paths) options.pathsFile = file;
  return Object.assign(options, own);
}

async function readSettings(snapshot: Snapshot, file: string) {
  const options = await readOptions(snapshot, file, posix.join(ROOT, posix.dirname(file)));
  const { baseUrl, paths, pathsFile = file, rootDirs, moduleSuffixes } = options;
  const { createPathsMatcher } = await import('get-tsconfig');
  const config = { compilerOptions: { baseUrl, paths } };
  const match = createPathsMatcher({ path: posix.join(ROOT, pathsFile), config });
  const inTree = (path: string) =>
    (relative(ROOT, path).replaceAll(sep, '/') || '.') + (path.endsWith('/') ? '/' : '');
  return {
    patterns: Object.keys(paths ?? {}),
    placesOf: (specifier: string) => match?.(specifier).map(inTree) ?? [],
    /** Relative imports may lead to other folders or endings. */
    redirects: !!(rootDirs ?? moduleSuffixes),
  };
}

/** From the nearest folder that has any. All of its files count, since projects split theirs by purpose. */
export async function settingsFor(snapshot: Snapshot, file: string) {
  const folder = upFrom(posix.dirname(file)).find((it) =>
    ['tsconfig.json', 'jsconfig.json'].some((name) => snapshot.has(posix.join(it, name))),
  );
  if (folder === undefined) return [];
  const names = snapshot.namesIn(folder).filter((name) => /^[jt]sconfig\b.*\.json$/.test(name));
  return Promise.all(names.map((name) => readSettings(snapshot, posix.join(folder, name))));
}
