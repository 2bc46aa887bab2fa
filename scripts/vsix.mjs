import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { projectRoot } from './install.mjs';

/** Packs the extension as it was last built. .vscodeignore says what goes in. Returns what vsce printed. */
export function writeVsix(file, extension = projectRoot) {
  const vsce = path.join(projectRoot, 'node_modules/@vscode/vsce/vsce');
  // The bundles hold every dependency. Links in the README stay relative, as there is no address to put before them.
  const options = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [vsce, 'package', ...options, '--out', file],
    {
      cwd: extension,
      encoding: 'utf8',
    },
  );
  if (status !== 0) throw new Error(`The extension could not be packaged:\n${stderr}`);
  return stdout;
}
