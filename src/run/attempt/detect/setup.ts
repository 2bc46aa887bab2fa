import path from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { CONFIG_FILE } from '../../../base/config';
import { scopeMatcher } from '../../../base/glob';
import { findProgram, whereSought } from '../../../base/programs';
import { upFrom } from '../../../gates/folders';
import { activeEnvironment } from '../../../git/isolation/python-layers';
import { readBlobs } from '../../../git/objects';
import type { Repository } from '../../../git/repository';
import { NOT_THE_PROJECT } from '../../../plan/lockfiles';
import type { SetupStep } from '../../model/spec';

const NPM_CI = ['ci', '--prefer-offline', '--no-audit', '--no-fund'];
const FROZEN = ['install', '--frozen-lockfile'];

/** Of two in one folder the earlier wins, since a package-lock.json is the one that gets made by mistake. */
const MANAGERS = [
  { lock: 'pnpm-lock.yaml', manifest: 'package.json', program: 'pnpm', args: FROZEN },
  { lock: 'yarn.lock', manifest: 'package.json', program: 'yarn', args: FROZEN },
  { lock: 'bun.lock', manifest: 'package.json', program: 'bun', args: FROZEN },
  { lock: 'bun.lockb', manifest: 'package.json', program: 'bun', args: FROZEN },
  { lock: 'npm-shrinkwrap.json', manifest: 'package.json', program: 'npm', args: NPM_CI },
  { lock: 'package-lock.json', manifest: 'package.json', program: 'npm', args: NPM_CI },
  { lock: 'deno.lock', manifest: 'package.json', program: 'deno', args: ['install', '--frozen'] },
  { lock: 'uv.lock', manifest: 'pyproject.toml', program: 'uv', args: ['sync', '--frozen'] },
];

/** For the root's package, or a project that a job has added, with no lockfile. `lock` is then its manifest, and none is written. */
const UNLOCKED = [
  {
    lock: 'package.json',
    manifest: 'package.json',
    program: 'npm',
    args: ['install', '--no-package-lock', ...NPM_CI.slice(1)],
  },
  { lock: 'package.json', manifest: 'package.json', program: 'pnpm', args: ['install', '--no-lockfile'] },
  { lock: 'pyproject.toml', manifest: 'pyproject.toml', program: 'uv', args: ['sync', '--all-extras'] },
];
const HAS_PACKAGES = /"((dev|optional)?[dD]ependencies|workspaces)"\s*:|^\s*\[(project|tool\.poetry)[\].]/m;

export const mayNeedInstall = (file: string): boolean =>
  [...MANAGERS, ...UNLOCKED].some(({ lock }) => lock === path.posix.basename(file));

const globs = z.array(z.string());
const manifestSchema = z.object({
  packageManager: z.string().optional(),
  workspaces: z.union([globs, z.object({ packages: globs }).transform((it) => it.packages)]).optional(),
  packages: globs.optional(),
});

/** The installs that the lockfiles of `revision`, its root package and its `added` manifests ask for, outermost first. Runs nothing. */
export async function detectSetup(
  repo: Repository,
  tracked: readonly string[],
  revision = 'HEAD',
  added: readonly string[] = [],
): Promise<{ steps: SetupStep[]; warnings: string[] }> {
  // Many libraries commit no lockfile. Their other folders, such as a benchmark's, are seldom needed for the tests.
  // Jobs get the packages of the user's active Python environment as they are.
  const root = ['package.json', ...(activeEnvironment() ? [] : ['pyproject.toml'])];
  const found = findLockfiles(tracked, [...new Set([...root, ...added])]);
  const wanted = found.flatMap(({ folder, lock, lockfile }) => [
    path.posix.join(folder, 'package.json'),
    path.posix.join(folder, 'pnpm-workspace.yaml'),
    ...(['yarn.lock', 'pyproject.toml'].includes(lock) ? [lockfile] : []),
  ]);
  const blobs = await readBlobs(
    repo,
    wanted.map((file) => `${revision}:${file}`),
  );
  const textOf = (...parts: string[]) =>
    new TextDecoder().decode(blobs[wanted.indexOf(path.posix.join(...parts))]);
  // Its root's install covers it, and npm started there would prune the root's packages.
  const isWorkspaceMember = (folder: string) =>
    upFrom(folder)
      .slice(1)
      .some((root) => {
        const members =
          readManifest(textOf(root, 'pnpm-workspace.yaml')).packages ??
          readManifest(textOf(root, 'package.json')).workspaces;
        return listsFolder(members ?? [], path.posix.relative(`/${root}`, `/${folder}`));
      });

  const managerNamedIn = (folder: string, manifest: string, isUnlocked: boolean) => {
    if (manifest === 'package.json')
      return (
        readManifest(textOf(folder, manifest)).packageManager?.split('@')[0] ??
        (isUnlocked && textOf(folder, 'pnpm-workspace.yaml') ? 'pnpm' : undefined)
      );
    const isPoetry = /^\s*\[tool\.poetry[\].]/m.test(textOf(folder, manifest));
    const locked = ['poetry', 'pdm'].find((it) => tracked.includes(path.posix.join(folder, `${it}.lock`)));
    return locked ?? (isPoetry ? 'poetry' : undefined);
  };

  const steps: SetupStep[] = [];
  const warnings: string[] = [];
  for (const candidate of found) {
    const { folder, manifest, program, lockfile } = candidate;
    const rivals = found.filter((it) => it.folder === folder && it.manifest === manifest);
    const isUnlocked = candidate.lock === manifest;
    const named = managerNamedIn(folder, manifest, isUnlocked);
    if (candidate !== (rivals.find((it) => it.program === named) ?? rivals[0])) continue;
    if (manifest === 'package.json' && isWorkspaceMember(folder)) continue;
    if (isUnlocked && !HAS_PACKAGES.test(textOf(lockfile))) continue;
    const obstacle =
      isUnlocked && !added.includes(lockfile) && named && named !== program
        ? `it asks for ${named}${manifest === 'package.json' ? ' and has no lockfile' : ''}. Set`
        : !findProgram(program, repo.workTree) &&
          `${program} ${whereSought(program, repo.workTree)}. Install it, or set`;
    if (obstacle) {
      warnings.push(
        `Worktrees will not have the packages of ${lockfile}, because ${obstacle} \`setup\` in ${CONFIG_FILE}.`,
      );
      continue;
    }
    const isBerry = /^__metadata:/m.test(textOf(lockfile));
    const command = [program, ...(isBerry ? ['install', '--immutable'] : candidate.args)];
    steps.push({ command, ...(folder !== '.' && { cwd: folder }), lockfile });
  }
  return { steps, warnings };
}

function findLockfiles(tracked: readonly string[], manifests: readonly string[]) {
  const files = new Set(tracked);
  const isLocked = (file: string) =>
    MANAGERS.some(
      ({ manifest, lock }) =>
        manifest === path.posix.basename(file) && files.has(path.posix.join(file, '..', lock)),
    );
  return [...MANAGERS, ...UNLOCKED]
    .flatMap((manager) =>
      (manager.lock === manager.manifest ? manifests.filter((file) => !isLocked(file)) : tracked)
        .filter(
          (file) =>
            (file === manager.lock || file.endsWith(`/${manager.lock}`)) && !NOT_THE_PROJECT.test(file),
        )
        .map((lockfile) => ({ ...manager, lockfile, folder: path.posix.dirname(lockfile) }))
        .filter(({ folder, manifest, program }) =>
          [manifest, ...(program === 'deno' ? ['deno.json', 'deno.jsonc'] : [])].some((it) =>
            files.has(path.posix.join(folder, it)),
          ),
        ),
    )
    .sort((a, b) => upFrom(a.folder).length - upFrom(b.folder).length);
}

/** JSON is YAML too. A broken manifest is for its package manager to report. */
function readManifest(text: string): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(parse(text, { uniqueKeys: false, logLevel: 'error' }));
  } catch {
    return {};
  }
}

function listsFolder(patterns: string[], folder: string): boolean {
  const bare = patterns.map((it) => it.replace(/\/$/, ''));
  const deny = bare.filter((it) => it.startsWith('!')).map((it) => it.slice(1));
  return scopeMatcher({ allow: bare, deny })(folder);
}
