import { parse } from 'jsonc-parser';
import { posix } from 'node:path';
import * as z from 'zod';
import { upFrom } from '../folders';
import type { Snapshot } from './snapshot';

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
