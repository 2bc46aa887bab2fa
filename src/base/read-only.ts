import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { promisify } from 'node:util';
import { pathWithin, unlessMissing } from './files';
import { findProgram } from './programs';

/** Folders that a program cannot change, where bubblewrap works. Nothing else is restricted. */
export interface Protection {
  readOnly: string[];
  /** Exceptions, should they lie within those. */
  writable: string[];
  /** The program starts a sandbox of its own, so it is left alone where one cannot start inside another. */
  nests?: boolean;
}

const UNCHANGED = ['--dev-bind', '/', '/'];
const PROBE_MS = 10_000;

const probes = new Map<string, Promise<boolean>>();

function works(bwrap: string, nests = false): Promise<boolean> {
  const inner = nests ? [bwrap, '--unshare-user', '--ro-bind', '/', '/', '--'] : [];
  const args = [...UNCHANGED, '--', ...inner, '/bin/sh', '-c', ':'];
  const key = [bwrap, ...inner].join('\0');
  const probe =
    probes.get(key) ??
    promisify(execFile)(bwrap, args, { timeout: PROBE_MS }).then(
      () => true,
      () => false,
    );
  probes.set(key, probe);
  return probe;
}

const existing = (folders: string[]) => [
  ...new Set(folders.flatMap((folder) => unlessMissing(() => realpathSync.native(folder)) ?? [])),
];

/** What goes before a command to protect these folders from it. Empty where that cannot be done. */
export async function readOnlyLauncher({ readOnly, writable, nests }: Protection): Promise<string[]> {
  const isWanted = process.platform === 'linux' && process.env.SHARDYARD_WRITABLE_CHECKOUT !== '1';
  const bwrap = isWanted && findProgram('bwrap', '/');
  if (!bwrap || !(await works(bwrap, nests))) return [];
  const closed = existing(readOnly);
  const open = existing(writable).filter((it) => closed.some((top) => pathWithin(top, it) !== undefined));
  const mounts = [
    ...closed.map((folder) => ({ folder, option: '--ro-bind' })),
    ...open.map((folder) => ({ folder, option: '--bind' })),
  ];
  // A later mount covers an earlier one, so the deepest folder goes last.
  mounts.sort((a, b) => a.folder.length - b.folder.length);
  return [bwrap, ...UNCHANGED, ...mounts.flatMap(({ folder, option }) => [option, folder, folder]), '--'];
}
