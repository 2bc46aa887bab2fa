import { isPython, type Import, type Target } from './module';
import { resolveJavaScript } from './resolve-javascript';
import { resolvePython } from './resolve-python';
import type { Snapshot } from './snapshot';

interface Exports {
  /** Each name with its signature. */
  names: Map<string, string>;
  /** There may be more. */
  open: boolean;
  /** The files that the names come from. */
  files: string[];
}

export const resolveImport = (snapshot: Snapshot, from: string, it: Import): Promise<Target | undefined> =>
  isPython(from) ? resolvePython(snapshot, from, it) : resolveJavaScript(snapshot, from, it.specifier);

/** What can be imported from these files, through `export *` and `import *`. */
export async function exportsOf(snapshot: Snapshot, start: readonly string[]): Promise<Exports> {
  const names = new Map<string, string>();
  const seen = new Set(start);
  let open = false;
  for (let files = [...seen]; files.length > 0;) {
    const modules = await snapshot.modules(files);
    const next: string[] = [];
    for (const file of files) {
      const module = modules.get(file);
      open ||= module?.open ?? true;
      for (const [name, signature] of module?.exports ?? []) {
        const isPassedOn = name !== 'default' || start.includes(file);
        if (isPassedOn && !names.get(name)) names.set(name, signature);
      }
      for (const star of module?.stars ?? []) {
        const target = await resolveImport(snapshot, file, star);
        // Python's star also brings the submodules that a package lists.
        open ||= !target || target.files.length === 0 || target.folders.length > 0;
        next.push(...(target?.files ?? []));
      }
    }
    files = [...new Set(next)].filter((file) => !seen.has(file));
    for (const file of files) seen.add(file);
  }
  return { names, open, files: [...seen] };
}
