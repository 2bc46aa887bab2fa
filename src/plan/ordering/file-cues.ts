import { posix } from 'node:path';
import { isPackageManifest } from '../lockfiles';
import { foldersAbove } from '../patterns';
import { evidenceOf, isTestFile, Providers, writesOnlyDocuments, type Cue, type Task } from './task';

const withoutExtension = (path: string) => path.replace(/(?<=[^/])\.\w+$/, '');
const endings = (path: string) => foldersAbove(path).map((folder) => path.slice(folder.length));

/** What a source file and its test have in common. */
export const subjectOf = (path: string): string =>
  withoutExtension(posix.basename(path)).replace(/^test_|[._-](test|spec)$|Tests?$/, '');

/** The names that import a file: its path without the extension, or the folder that it stands for. */
function moduleNames(path: string): string[] {
  const standsForFolder = /\/(index\.\w+|__init__\.py|mod\.rs|[^/]+\.go)$/.test(path);
  return [withoutExtension(path), ...(standsForFolder ? [posix.dirname(path)] : [])];
}

const QUOTED_IMPORT =
  /\b(?:from|import|require|require_relative|mock|include)\s*\(?\s*['"]([^'"\s]+)['"]|^[ \t]*"([\w.-]+\/[^"\s]+)"$/gm;
const DOTTED_IMPORT =
  /^[ \t]*(?:from\s+\.*([\w.]*)\s+import\s+\(?\s*([\w, ]+)|(?:import|(?:pub )?use|using|(?:pub )?mod)\s+([\w.:\\]+)(?:;|$|\{| as ))/gm;
const PATH_WORD = /[\w@.[\]/-]+/g;

/** For each import, the module paths that it may mean, most exact first. */
function importsOf(text: string, folders: string[]): string[][] {
  const quoted = Array.from(text.matchAll(QUOTED_IMPORT), ([, called, listed]) => {
    const name = (called ?? listed ?? '').replace(/\.([cm]?[jt]sx?|json|vue|svelte|s?css|h|hpp)$/, '');
    if (!name.startsWith('.'))
      return name.includes('/')
        ? endings(name).slice(0, /^[@~#]\//.test(name) || listed ? undefined : -1)
        : [];
    return [...folders.map((folder) => `/${posix.join(folder, name)}`), name.replace(/^(\.\.?\/)+/, '')];
  });
  const dotted = Array.from(text.matchAll(DOTTED_IMPORT)).flatMap(([, parent, members, whole]) => {
    const names = whole
      ? [whole]
      : (members ?? '').split(',').map((member) => `${parent ?? ''}.${member.trim()}`);
    return names.map((name) => {
      const parts = name.split(/[.:\\]+/).filter((part) => part && !/^(crate|self|super)$/.test(part));
      const paths = [parts, parts.slice(0, -1)].map((it) => it.join('/'));
      return [...paths, ...(name.includes('::') ? paths.flatMap(endings) : [])];
    });
  });
  return [...quoted, ...dotted];
}

/** A task needs the earlier tasks whose files it imports, names or tests. */
export function fileCue(): Cue {
  const modules = new Providers<[Task, string]>();
  const files = new Providers<[Task, string]>();
  const subjects = new Providers<[Task, string]>();

  return (task) => {
    const text = evidenceOf(task);
    const needs: [Task, string][] = [];
    const note = (found: readonly [Task, string][], verb: string) => {
      for (const [other, path] of found) needs.push([other, `${verb} ${path}, which ${other.job.id} writes`]);
    };
    const ownFiles = new Set(task.writes.flatMap(endings));
    const ownModules = new Set(
      task.writes.flatMap(moduleNames).flatMap((name) => [`/${name}`, ...endings(name)]),
    );
    const folders = [...new Set(task.writes.map((path) => posix.dirname(path)))].slice(0, 20);

    for (const names of importsOf(text, folders)) {
      const name = names.find((it) => ownModules.has(it) || modules.get(it).length > 0);
      if (name !== undefined && !ownModules.has(name)) note(modules.get(name), 'it imports');
    }
    for (const word of new Set([...task.reads, ...(text.match(PATH_WORD) ?? [])])) {
      const path = word.replace(/^(\.{0,2}\/)+/, '').replace(/\.$/, '');
      if (/[./]/.test(path) && !ownFiles.has(path)) note(files.get(path), 'it names');
    }
    for (const path of writesOnlyDocuments(task) ? [] : task.writes) {
      const counterparts = subjects.get(`${String(!isTestFile(path))} ${subjectOf(path)}`);
      const hasOwn = task.writes.some(
        (it) => isTestFile(it) !== isTestFile(path) && subjectOf(it) === subjectOf(path),
      );
      if (!hasOwn) note(counterparts, isTestFile(path) ? 'it tests' : 'it is tested by');
    }

    for (const path of task.writes) {
      for (const ending of endings(path)) files.add(ending, [task, path]);
      for (const name of moduleNames(path))
        for (const key of [`/${name}`, ...endings(name)]) modules.add(key, [task, path]);
      subjects.add(`${String(isTestFile(path))} ${subjectOf(path)}`, [task, path]);
    }
    return needs;
  };
}

const BUILD_FILE =
  /^(tsconfig.*\.json|(vite|vitest|jest|webpack|babel|next|playwright)\.config\.\w+|setup\.(py|cfg)|requirements.*\.txt|conftest\.py|pytest\.ini|pom\.xml|build\.gradle(\.kts)?|.*\.csproj|CMakeLists\.txt|Makefile)$/;

/** Code needs the earlier tasks that set up the package it is in. */
export function scaffoldCue(): Cue {
  const scaffolds = new Providers<[Task, string]>();
  return (task) => {
    const folders = new Set(writesOnlyDocuments(task) ? [] : task.writes.flatMap(foldersAbove));
    const found = [...folders].flatMap((folder) => scaffolds.get(folder));
    for (const path of task.writes) {
      if (isPackageManifest(path) || BUILD_FILE.test(posix.basename(path))) {
        scaffolds.add(foldersAbove(path).at(-1) ?? '', [task, path]);
      }
    }
    return found.map(([other, path]) => [other, `it builds on ${path}, which ${other.job.id} sets up`]);
  };
}
