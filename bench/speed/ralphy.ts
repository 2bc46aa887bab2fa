import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { toolCache } from '../../scripts/tools.mjs';

const VERSION = '4.7.2';

/** The package's own program for this platform, without the launcher that would add a start of Node to its time. */
export function ralphyPath(): string {
  const program = path.join(toolCache, `ralphy-${VERSION}`);
  if (existsSync(program)) return program;
  console.error(`Installing ralphy-cli@${VERSION} from npm into ${toolCache}`);
  mkdirSync(toolCache, { recursive: true });
  const own = mkdtempSync(`${program}.`);
  try {
    const flags = ['--prefix', own, '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, `ralphy-cli@${VERSION}`], { stdio: ['ignore', 2, 2] });
    renameSync(path.join(own, `node_modules/ralphy-cli/dist/ralphy-linux-${process.arch}`), program);
  } finally {
    rmSync(own, { recursive: true, force: true });
  }
  return program;
}
