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
