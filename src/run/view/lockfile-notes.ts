import { posix } from 'node:path';
import { unbroken } from '../../base/text';
import type { ChangedFile } from '../../git/objects';

/** What installs exactly what each lockfile names. */
const INSTALLS: Record<string, string> = {
  'package-lock.json': 'npm ci',
  'npm-shrinkwrap.json': 'npm ci',
  'pnpm-lock.yaml': 'pnpm install',
  'yarn.lock': 'yarn install',
  'bun.lock': 'bun install',
  'bun.lockb': 'bun install',
  'deno.lock': 'deno install',
  'uv.lock': 'uv sync',
  'poetry.lock': 'poetry install',
  'pdm.lock': 'pdm sync',
  'Pipfile.lock': 'pipenv sync',
  'requirements.txt': 'pip install -r requirements.txt',
  'Cargo.lock': 'cargo fetch',
  'go.sum': 'go mod download',
  'Gemfile.lock': 'bundle install',
  'composer.lock': 'composer install',
  'mix.lock': 'mix deps.get',
  'pubspec.lock': 'dart pub get',
  'Package.resolved': 'swift package resolve',
  'Podfile.lock': 'pod install',
  'flake.lock': 'nix develop',
};

/** A sentence for each lockfile among the files that Apply changed, since what the user has installed is now stale. */
export function lockfileNotes(changes: readonly ChangedFile[]): string[] {
  return changes.flatMap(({ path, after }) => {
    const { dir, base } = posix.parse(path);
    if (!after || !Object.hasOwn(INSTALLS, base)) return [];
    return unbroken(
      `${path} changed. Run "${INSTALLS[base] ?? ''}"${dir && ` in ${dir}`} to update your dependencies.`,
    );
  });
}
