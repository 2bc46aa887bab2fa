import { posix } from 'node:path';
import { NOT_THE_PROJECT } from '../lockfiles';
import { faultOfPath, foldersAbove } from '../patterns';
import type { TrackedFiles } from '../tracked-files';
import type { Block } from './blocks';

/** Where commands start, and where `cd` takes them: undefined for a folder that the repository will not have. */
export interface Places {
  start: string;
  enter(from: string, target: string): string | undefined;
  /** Whether set-up installs the folder's npm packages. */
  isInstalled(folder: string): boolean;
}

const NPM_LOCKFILES = ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock'];
const ENTERS_HOME = /\bcd ((?:~|\/(?:users|home|workspaces?))\/[\w./@-]*\w)/gi;

/** Where the plan's author keeps the repository: the folder of theirs that the plan keeps going into. */
function checkoutOf(blocks: readonly Block[], tracked: TrackedFiles): string | undefined {
  const entered = blocks.flatMap(({ text }) =>
    Array.from(text.matchAll(ENTERS_HOME), ([, folder = '']) => folder),
  );
  const visits = new Map<string, number>();
  for (const folder of entered) {
    const above = foldersAbove(folder).slice(2);
    const root = above.find((it) => tracked.hasFolder(folder.slice(it.length)))?.slice(0, -1) ?? folder;
    visits.set(root, (visits.get(root) ?? 0) + 1);
  }
  const [checkout, count = 0] = [...visits].sort((a, b) => b[1] - a[1])[0] ?? [];
  return count > 1 ? checkout : undefined;
}

/** The folders in which a plan's commands can run. `base` is the one that its paths start from. */
export function placesOf(
  blocks: readonly Block[],
  planned: readonly string[],
  tracked: TrackedFiles,
  base = '.',
): Places {
  const checkout = checkoutOf(blocks, tracked);
  const made = new Set(planned.flatMap(foldersAbove));
  const exists = (folder: string) =>
    folder === '.' ||
    (!faultOfPath(folder) && (tracked.isEmpty || tracked.hasFolder(folder) || made.has(`${folder}/`)));
  return {
    start: base,
    isInstalled: (folder) =>
      folder === '.' ||
      (!NOT_THE_PROJECT.test(`${folder}/`) && NPM_LOCKFILES.some((name) => tracked.has(`${folder}/${name}`))),
    enter(from, target) {
      const isInCheckout = checkout !== undefined && `${target}/`.startsWith(`${checkout}/`);
      if (!isInCheckout && /^[/~]/.test(target)) return undefined;
      const folders = isInCheckout
        ? [posix.join('.', target.slice(checkout.length))]
        : [posix.join(from, target), ...(from === base ? [posix.normalize(target)] : [])];
      return folders.map((it) => it.replace(/\/$/, '')).find(exists);
    },
  };
}
