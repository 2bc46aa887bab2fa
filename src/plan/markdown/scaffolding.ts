import { posix } from 'node:path';
import { isPackageManifest } from '../lockfiles';
import type { TrackedFiles } from '../tracked-files';
import type { Block } from './blocks';

const GENERATOR =
  /\b((npm|pnpm|yarn|bun) create |(npx|bunx|dlx) (-y )?create-|(cargo|uv|poetry|deno|bun|swift package) (init|new)\b|(ng|nest|rails|dotnet|mix) new |(flutter|dart) create |django-admin startproject )/;
export const STARTS_PROJECT =
  /^(scaffold|bootstrap|(initiali[sz]e|init|set ?up|create)\b.{0,50}\b(project|workspace|crate|package|module|app)(?![./\w]))/i;

/** A generator writes files that no plan lists. */
export const runsGenerator = (blocks: readonly Block[]): boolean =>
  blocks.some(({ text }) => GENERATOR.test(text));

/** The folders of the packages that these paths start, as globs. The repository's root is `**`. */
export function newPackageFolders(writes: readonly string[], tracked: TrackedFiles): string[] {
  // In "Scaffold `apps/ui/` with `Cargo.toml`", the bare name is not at the root.
  const namesFolder = writes.some((path) => path.endsWith('/'));
  const folders = writes
    .filter((path) => isPackageManifest(path) && !tracked.has(path) && (path.includes('/') || !namesFolder))
    .map((path) => (path.includes('/') ? `${posix.dirname(path)}/` : '**'));
  return [...new Set(folders)].filter((folder) => !writes.includes(folder));
}

export const scaffoldingNote = (id: string, folders: readonly string[]): string =>
  `${id} starts a new package, which takes more files than it names, so it may also write ${folders.join(', ')}. To narrow that, materialize the plan and edit write_allowed.`;
