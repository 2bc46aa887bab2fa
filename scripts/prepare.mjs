// npm runs this before it packs the CLI, also when it installs from a git URL.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import { ensureInstalled, projectRoot } from './install.mjs';

const { npm_command, npm_config_global, npm_config_global_prefix = '', npm_package_name = '' } = process.env;

if (npm_command !== 'ci') {
  // For a global install, npm leaves out what the build needs.
  ensureInstalled(projectRoot);
  await import('../esbuild.mjs');
}

// It also links the global folder to its temporary clone, unpacks through that link, and then deletes the clone.
const installed = path.join(
  npm_config_global_prefix,
  process.platform === 'win32' ? '' : 'lib',
  'node_modules',
  npm_package_name,
);
const isClone = npm_config_global === 'true' && path.basename(projectRoot).startsWith('git-clone');
if (isClone && existsSync(installed) && realpathSync(installed) === projectRoot) {
  unlinkSync(installed);
  mkdirSync(installed);
}
