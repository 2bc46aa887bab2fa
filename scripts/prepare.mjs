// npm runs this before it packs the CLI, also when it installs from a git URL.
import { ensureInstalled, projectRoot } from './install.mjs';

if (process.env.npm_command !== 'ci') {
  // For a global install, npm leaves out what the build needs.
  ensureInstalled(projectRoot);
  await import('../esbuild.mjs');
}
