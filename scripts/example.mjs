import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from './install.mjs';

export const EXAMPLE_PLAN = 'docs/superpowers/plans/2026-12-01-settle-up.md';

/** Copies the example project into a new repository below `scratch`, and gives its folder. */
export function copyExample(scratch) {
  const folder = path.join(scratch, 'split-bill');
  cpSync(path.join(projectRoot, 'examples/split-bill'), folder, { recursive: true });
  // The example borrows this project's ESLint, so it has nothing to install.
  mkdirSync(path.join(folder, 'node_modules'));
  symlinkSync(
    path.join(projectRoot, 'node_modules/eslint'),
    path.join(folder, 'node_modules/eslint'),
    'junction',
  );
  const git = (...args) => execFileSync('git', args, { cwd: folder, stdio: 'pipe' });
  git('init', '--initial-branch=main');
  // The scratch repository must work whatever the user's own git settings are.
  git('config', 'user.name', 'Shardyard example');
  git('config', 'user.email', 'example@localhost');
  git('config', 'commit.gpgSign', 'false');
  git('add', '--all');
  git('commit', '--no-verify', '--message', 'Start split-bill');
  return folder;
}
