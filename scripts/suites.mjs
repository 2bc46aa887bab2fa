import { readdirSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './install.mjs';

export const isHostSuite = (file) => file.endsWith('.host.ts');
export const needsEditor = (file) => file.startsWith('test/editor/') || isHostSuite(file);
export const needsAgentClis = (file) => file.endsWith('.real.test.ts');

function filesBelow(folder) {
  return readdirSync(path.join(projectRoot, folder), { withFileTypes: true }).flatMap((entry) => {
    const file = `${folder}/${entry.name}`;
    if (entry.name === 'node_modules') return [];
    return entry.isDirectory() ? filesBelow(file) : file;
  });
}

/** The suites in these files and folders, as paths from the project's root. */
export function findSuites(places) {
  const all = filesBelow('test').filter((file) => file.endsWith('.test.ts') || isHostSuite(file));
  const found = places.flatMap((place) => {
    const prefix = path.relative(projectRoot, place).replaceAll(path.sep, '/');
    const suites = all.filter((file) => `${file}/`.startsWith(`${prefix}/`));
    if (suites.length === 0) throw new Error(`There is no suite at ${place}.`);
    return suites;
  });
  return [...new Set(found)].sort();
}

/** In these folders, starting an editor or loading the source would cost each suite more than its tests do. */
const SHARING_FOLDERS = ['test/editor', 'test/editor/host', 'test/base', 'test/plan', 'test/review'];

/** The suites that each process runs, under the name of their folder or of the one file. */
export function groupSuites(suites) {
  const groups = new Map();
  for (const file of suites) {
    const folder = path.posix.dirname(file);
    const name = SHARING_FOLDERS.includes(folder) && !needsAgentClis(file) ? folder : file;
    groups.set(name, [...(groups.get(name) ?? []), file]);
  }
  return [...groups].map(([name, files]) => ({ name, files }));
}
