import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/tools.mjs';
import { scratchFolder } from './scratch';

const BASICS =
  `git sh bash env cat chmod cp cut dirname basename find grep head ls mkdir mv ps readlink rm sed
  sleep sort tail touch tr uname wc`.split(/\s+/);

const basics = Object.fromEntries(BASICS.map((name) => [name, onPath(name)]));

/** For a program that ends within seconds, and shares its cores. Later Nodes lack some of these flags. */
const SHORT_LIVED = process.versions.node.startsWith('20.')
  ? `--interrupt-budget=1000000 --single-threaded-gc --v8-pool-size=1 --no-rehash-snapshot
    --initial-old-space-size=128 --min-semi-space-size=4 --max-semi-space-size=4`.split(/\s+/)
  : [];

/** The command that runs a bundled program at the least cost. */
export const bundleCommand = (bundle) => [
  process.execPath,
  ...SHORT_LIVED,
  ...['--require', path.join(__dirname, 'compile-cache.cjs')],
  bundle,
];

/**
 * An environment that inherits nothing: a throwaway HOME, and a PATH with only node, git, basic shell tools
 * and `programs` (name to file). No agent that is installed on this machine can be found from it.
 */
export function bareEnvironment(programs = {}) {
  const bin = scratchFolder('bin');
  for (const [name, file] of Object.entries({ ...basics, node: process.execPath, ...programs })) {
    if (file) symlinkSync(file, path.join(bin, name));
  }
  const { GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM, SHARDYARD_HOME } = process.env;
  return {
    PATH: bin,
    HOME: scratchFolder('home'),
    TMPDIR: scratchFolder('tmp'),
    SHELL: path.join(bin, 'bash'),
    LANG: 'C.UTF-8',
    GIT_CONFIG_GLOBAL,
    GIT_CONFIG_NOSYSTEM,
    SHARDYARD_HOME,
  };
}
