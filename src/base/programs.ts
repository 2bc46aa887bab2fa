import path from 'node:path';
import which from 'which';

/** Finds a program without running it: a bare name on PATH, anything else relative to `base`. */
export function findProgram(name: string, base: string): string | undefined {
  const target = path.basename(name) === name ? name : path.resolve(base, name);
  return which.sync(target, { nothrow: true }) ?? undefined;
}

/** The end of a "not found" message. */
export function whereSought(name: string, base: string): string {
  return path.basename(name) === name
    ? `is not on PATH (${process.env.PATH ?? ''})`
    : `is not an executable file at ${path.resolve(base, name)}`;
}
