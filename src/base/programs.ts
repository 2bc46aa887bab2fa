import { closeSync, openSync, readSync, realpathSync } from 'node:fs';
import path from 'node:path';
import which from 'which';

/** On Windows, Python would write to a pipe in the system's code page. */
export const PYTHON_IN_UTF8 = { PYTHONIOENCODING: 'utf-8' };

const executable = (file: string) => which.sync(file, { nothrow: true }) ?? undefined;

/** Folder by folder: on Windows `which` starts in the current one, where a project's git.js would pass for git. */
function findIn(folders: string, name: string): string | undefined {
  for (const folder of folders.split(path.delimiter).filter(Boolean)) {
    const found = executable(path.resolve(folder.replace(/^"(.*)"$/, '$1'), name));
    if (found) return found;
  }
  return undefined;
}

/** Finds a program without running it: a bare name on PATH, anything else relative to `base`. */
export function findProgram(name: string, base: string): string | undefined {
  return path.basename(name) === name
    ? findIn(process.env.PATH ?? '', name)
    : executable(path.resolve(base, name));
}

/** The end of a "not found" message. */
export function whereSought(name: string, base: string): string {
  return path.basename(name) === name
    ? `is not on PATH (${process.env.PATH ?? ''})`
    : `is not an executable file at ${path.resolve(base, name)}`;
}

/** Enough of a program to tell what runs it. Empty when it cannot be read. */
export function startOfFile(script: string): string {
  const start = Buffer.alloc(2048);
  try {
    const descriptor = openSync(script, 'r');
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch {
    // Starting it will say what is wrong.
    return '';
  }
  return start.toString();
}

/** The name in a first line such as "#!/usr/bin/env node". */
const interpreterOf = (script: string) => /^#! *\S*\/env +(?:-S *)?([\w.+-]+)/.exec(startOfFile(script))?.[1];

/** A longer PATH for a script whose interpreter is not on it but lies beside the script, as under nvm. */
export function pathWithInterpreter(script: string, searched = ''): { PATH: string } | undefined {
  const interpreter = interpreterOf(script);
  const isIn = (folders: string) => interpreter && findIn(folders, interpreter);
  if (!interpreter || isIn(searched)) return undefined;
  const beside = [script, realpathSync(script)].map((file) => path.dirname(file)).find(isIn);
  return beside ? { PATH: [searched, beside].filter(Boolean).join(path.delimiter) } : undefined;
}
