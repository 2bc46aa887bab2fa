import { posix } from 'node:path';
import type { Committed } from '../base/files';
import { memo } from '../base/memo';
import { listEntries, readBlobs } from './objects';
import type { GitPlace } from './plumbing';
import { ancestors, SYMLINK, type Entry } from './trees';

const PROGRAM = '100755';
/** Ends a loop of links. */
const MAX_LINKS = 5;

/** All calls of a run ask for one commit. */
const known = memo<Map<string, Entry>>(1);

/** Starts git only when a file is first asked for. */
export function committedFiles(place: GitPlace, commit: string): Committed {
  const entries = () =>
    known(commit, async () => new Map((await listEntries(place, commit)).map((it) => [it.path, it])));
  const contentOf = async ({ oid }: Entry) => (await readBlobs(place, [oid]))[0];

  async function resolve(file: string, links = 0): Promise<string> {
    const all = await entries();
    const link = [file, ...ancestors(file)].find((it) => all.get(it)?.mode === SYMLINK);
    const entry = link === undefined ? undefined : all.get(link);
    if (link === undefined || !entry || links === MAX_LINKS) return file;
    const target = posix.join(posix.dirname(link), String(await contentOf(entry)), file.slice(link.length));
    return resolve(target.replace(/\/$/, ''), links + 1);
  }

  async function list(path: string, links = 0): Promise<string[]> {
    const real = await resolve(path);
    const found: string[] = [];
    for (const [file, { mode }] of await entries()) {
      if (real && file !== real && !file.startsWith(`${real}/`)) continue;
      const named = path + file.slice(real.length);
      if (mode !== SYMLINK) found.push(named);
      else if (links < MAX_LINKS && !real.startsWith(await resolve(file)))
        found.push(...(await list(named, links + 1)));
    }
    return found;
  }

  return {
    list: (path) => list(path),
    async read(path) {
      const entry = (await entries()).get(await resolve(path));
      const content = entry && entry.mode !== SYMLINK ? await contentOf(entry) : undefined;
      return content && { content, isProgram: entry?.mode === PROGRAM };
    },
  };
}
