import envPaths from 'env-paths';
import { lstatSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

/** On macOS this is under "Application Support". Worktrees that earlier releases put there stay. */
export const dataFolder = (): string => envPaths('shardyard', { suffix: '' }).data;

/** For a home folder that has a space itself. Anyone can write to /var/tmp, so the folder must prove to be ours. */
function outsideHome(): string | undefined {
  const uid = process.getuid?.();
  if (uid === undefined) return undefined;
  const folder = `/var/tmp/shardyard-${uid}`;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const found = lstatSync(folder);
    return found.isDirectory() && found.uid === uid && (found.mode & 0o077) === 0 ? folder : undefined;
  } catch {
    return undefined;
  }
}

/** By default its path has no space: node-gyp and many a test script break on one, in worktrees only. */
export function poolHome(): string {
  if (process.env.SHARDYARD_HOME) return path.resolve(process.env.SHARDYARD_HOME);
  const usual = [dataFolder(), path.join(homedir(), '.shardyard')].map((it) => path.resolve(it));
  return usual.find((it) => !/\s/.test(it)) ?? outsideHome() ?? path.resolve(dataFolder());
}
