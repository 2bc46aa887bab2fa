import { parse } from 'jsonc-parser';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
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
  const places: string[] = [];
  let isClaimed = false;
  for (const settings of await settingsFor(snapshot, from)) {
    const alias = aliasedPaths(settings, specifier);
    places.push(...(alias?.places ?? []));
    isClaimed ||= !!alias?.start;
    if (settings.baseUrl === undefined) continue;
    places.push(posix.join(settings.baseUrl, specifier));
    const [first = '', ...rest] = specifier.split('/');
    isClaimed ||= rest.length > 0 && snapshot.isFolder(posix.join(settings.baseUrl, first));
  }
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

/** How a tsconfig.json or jsconfig.json has modules found. Paths are from the repository's root. */
interface ModuleSettings {
  baseUrl?: string;
  paths?: { folder: string; patterns: Record<string, string[]> };
  /** Relative imports may lead to other folders or endings. */
  redirects?: boolean;
}

const MAX_EXTENDS = 8;

const configSchema = z.object({
  extends: z.union([z.string(), z.array(z.string())]).optional(),
  compilerOptions: z
    .object({
      baseUrl: z.string().optional(),
      paths: z.record(z.string(), z.array(z.string())).optional(),
      rootDirs: z.unknown().optional(),
      moduleSuffixes: z.unknown().optional(),
    })
    .optional(),
});

async function readSettings(snapshot: Snapshot, file: string, depth = 0): Promise<ModuleSettings> {
  const config = configSchema.safeParse(parse(await snapshot.text(file))).data;
  const folder = posix.dirname(file);
  const settings: ModuleSettings = {};
  for (const name of depth < MAX_EXTENDS ? [config?.extends ?? []].flat() : []) {
    const parent = [name, `${name}.json`].map((it) => posix.join(folder, it)).find((it) => snapshot.has(it));
    if (parent) Object.assign(settings, await readSettings(snapshot, parent, depth + 1));
  }
  const { baseUrl, paths, rootDirs, moduleSuffixes } = config?.compilerOptions ?? {};
  if (baseUrl !== undefined) settings.baseUrl = posix.join(folder, baseUrl);
  if (paths) settings.paths = { folder, patterns: paths };
  if (rootDirs ?? moduleSuffixes) settings.redirects = true;
  return settings;
}

/** From the nearest folder that has any. All of its files count, since projects split theirs by purpose. */
export async function settingsFor(snapshot: Snapshot, file: string): Promise<ModuleSettings[]> {
  const folder = upFrom(posix.dirname(file)).find((it) =>
    ['tsconfig.json', 'jsconfig.json'].some((name) => snapshot.has(posix.join(it, name))),
  );
  if (folder === undefined) return [];
  const names = snapshot.namesIn(folder).filter((name) => /^[jt]sconfig\b.*\.json$/.test(name));
  return Promise.all(names.map((name) => readSettings(snapshot, posix.join(folder, name))));
}

/** Where `paths` sends a specifier: by the exact pattern, or else by the one with the longest start. */
export function aliasedPaths({ paths, baseUrl }: ModuleSettings, specifier: string) {
  const matches = Object.entries(paths?.patterns ?? {}).flatMap(([pattern, targets]) => {
    const [start = '', end] = pattern.split('*');
    const fits =
      end === undefined ? specifier === start : specifier.startsWith(start) && specifier.endsWith(end);
    const middle = specifier.slice(start.length, specifier.length - (end?.length ?? 0));
    const places = targets.map((it) =>
      posix.join(baseUrl ?? paths?.folder ?? '.', it.split('*').join(middle)),
    );
    return fits ? { start, places } : [];
  });
  return matches.sort((a, b) => b.start.length - a.start.length)[0];
}
