import { posix } from 'node:path';
import { escapeGlob, globMatcher } from '../base/glob';
import type { Job } from './manifest';
import { foldersAbove, patternsOf } from './patterns';
import { Precedence, type JobSet } from './precedence';

const LOCKFILES = new Map([
  [
    'package.json',
    ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  ],
  ['deno.json', ['deno.lock']],
  ['pyproject.toml', ['uv.lock', 'poetry.lock', 'pdm.lock']],
  ['Pipfile', ['Pipfile.lock']],
  ['Cargo.toml', ['Cargo.lock']],
  ['go.mod', ['go.sum']],
  ['Gemfile', ['Gemfile.lock']],
  ['composer.json', ['composer.lock']],
  ['mix.exs', ['mix.lock']],
  ['pubspec.yaml', ['pubspec.lock']],
  ['Package.swift', ['Package.resolved']],
  ['Podfile', ['Podfile.lock']],
  ['flake.nix', ['flake.lock']],
]);
const LOCKFILE_NAMES = new Set([...LOCKFILES.values()].flat());

/** Folders whose packages set-up leaves alone. */
export const NOT_THE_PROJECT =
  /(^|\/)(_*(fixtures?|examples?|samples?|templates?)_*|.*[-_.]fixtures?|test[-_]?data|vendor(ed)?|third[-_]?party|node_modules|\.yarn)\//i;

export const isPackageManifest = (path: string): boolean => LOCKFILES.has(posix.basename(path));
export const isLockfile = (path: string): boolean => LOCKFILE_NAMES.has(posix.basename(path));

function lockfilesOf(manifest: string, tracked: ReadonlySet<string>): string[] {
  const names = LOCKFILES.get(posix.basename(manifest)) ?? [];
  const [own = '', ...above] = foldersAbove(manifest).reverse();
  // Each Go module keeps its own sums, also in a workspace.
  for (const folder of names.includes('go.sum') ? [own] : [own, ...above]) {
    const found = names.filter((name) => tracked.has(folder + name));
    // A new package may turn out to stand outside the workspace, with a lockfile of its own.
    const homes = tracked.has(manifest) ? [folder] : [folder, own];
    if (found.length > 0) return homes.flatMap((home) => found.map((name) => home + name));
  }
  return names.map((name) => own + name);
}

/** The files of one kind that a job can write: those it names, and those of `known` that its globs match. */
function writable(job: Job, isOfKind: (path: string) => boolean, known: readonly string[]): string[] {
  const isDenied = globMatcher(job.deny);
  const found = job.write_allowed.flatMap((glob) =>
    patternsOf(glob).flatMap(({ literal, text, folder, trailing }) => {
      if (literal) return isOfKind(text) ? [text] : [];
      const ending = trailing[0]?.tail ?? '';
      const near = known.filter((path) => path.startsWith(folder) && path.endsWith(ending));
      return near.length > 0 ? near.filter(globMatcher([glob])) : [];
    }),
  );
  return found.filter((path) => !isDenied(path));
}

/** Lets a job that can write a package manifest write its lockfile, and orders the jobs that share one. */
export function shareLockfiles(jobs: readonly Job[], trackedFiles: readonly string[]): void {
  const manifests = trackedFiles.filter(isPackageManifest);
  const lockfiles = new Set(trackedFiles.filter(isLockfile));
  const tracked = new Set([...manifests, ...lockfiles]);
  for (const job of jobs) {
    const granted = writable(job, isPackageManifest, manifests).flatMap((path) => lockfilesOf(path, tracked));
    if (granted.length === 0) continue;
    const isSettled = globMatcher([...job.write_allowed, ...job.deny]);
    for (const path of new Set(granted)) {
      lockfiles.add(path);
      if (!isSettled(path)) job.write_allowed.push(escapeGlob(path));
    }
  }

  const known = [...lockfiles];
  const precedence = new Precedence(jobs);
  const holders = new Map<string, JobSet>();
  for (const job of precedence.walk()) {
    for (const path of job.done ? [] : writable(job, isLockfile, known)) {
      const earlier = holders.get(path) ?? 0n;
      for (const other of precedence.unordered(job, earlier)) {
        precedence.order(job, other, `both may change ${path}`);
      }
      holders.set(path, earlier | precedence.only(job));
    }
  }
}
