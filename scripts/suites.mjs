import { readdirSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './install.mjs';

export const isHostSuite = (file) => file.endsWith('.host.ts');
export const needsEditor = (file) => file.startsWith('test/editor/') || isHostSuite(file);
export const needsBrowser = (file) => needsEditor(file) && !isHostSuite(file);
export const needsAgentClis = (file) => file.endsWith('.real.test.ts');
export const needsTemporal = (file) => /^test\/(workers\/(?!sending)|editor\/workers)/.test(file);
export const startsManyRuns = (file) => /^test\/(run|cli)\//.test(file);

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

/**
 * Loading the source costs many a suite more than its tests do, so those of a folder share a process. An editor costs
 * more still, but in a single one the click tests would outlast all the rest.
 */
const MOST_IN_A_PROCESS = {
  'test/run': 5,
  'test/cli': 5,
  'test/gates': 8,
  'test/editor': 11,
  'real CLIs': 5,
};
/** It replaces the clock and chance. */
const ALONE = 'test/run/simulation.test.ts';

const kindOf = (file) => (needsAgentClis(file) ? 'real CLIs' : path.posix.dirname(file));

/** The suites that each process runs, under the name of their kind or of the one file. */
export function groupSuites(suites) {
  const groups = new Map();
  for (const file of suites) {
    const name = file === ALONE ? file : kindOf(file);
    groups.set(name, [...(groups.get(name) ?? []), file]);
  }
  return [...groups].flatMap(([name, files]) => {
    const parts = Math.ceil(files.length / (MOST_IN_A_PROCESS[name] ?? files.length));
    return Array.from({ length: parts }, (_, part) => ({
      name: parts > 1 ? `${name}, part ${part + 1}` : name,
      files: files.filter((_, at) => at % parts === part),
    }));
  });
}
