import envPaths from 'env-paths';
import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import path from 'node:path';

/** On macOS this is under "Application Support". Worktrees that earlier releases put there stay. */
export const dataFolder = (): string => envPaths('shardyard', { suffix: '' }).data;

/** Anyone can write to /var/tmp, so the folder must prove to be ours. */
function inVarTmp(): string | undefined {
  const uid = process.getuid?.();
  const folder = `/var/tmp/shardyard-${String(uid)}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  return found.isDirectory() && found.uid === uid && (found.mode & 0o077) === 0 ? folder : undefined;
}

/** Every user can read what is below ProgramData, until its access list says otherwise. */
function inProgramData(): string {
  const { ProgramData = 'C:\\ProgramData', SystemRoot = 'C:\\Windows' } = process.env;
  const { username } = userInfo();
  const folder = path.join(ProgramData, `shardyard-${username.replace(/\s/g, '_')}`);
  mkdirSync(folder, { recursive: true });
  const icacls = (...args: string[]) =>
    execFileSync(path.join(SystemRoot, 'System32/icacls.exe'), [folder, ...args], { windowsHide: true });
  icacls('/setowner', username);
  icacls('/inheritance:r', '/grant:r', `${username}:(OI)(CI)F`);
  return folder;
}

let prepared: string | undefined;

/** For a home folder that has a space itself. Undefined if no such place can be made private. */
function outsideHome(): string | undefined {
  try {
    return process.platform === 'win32' ? (prepared ??= inProgramData()) : inVarTmp();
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
