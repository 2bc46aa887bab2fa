import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { hasCode, SetupError } from '../../base/errors';
import { readOwnJson, toJson, writeAtomically } from '../../base/files';
import { tryLock, type Lock } from '../../base/lock';

// Above the ports that programs usually take, and below those that systems hand out by themselves.
const FIRST_PORT = 20_000;
const RANGES = 1200;
const RANGE_SIZE = 10;

interface Ports {
  env: Record<string, string>;
  lock: Lock;
}

export const portSettings = (first: number) => ({ SHARDYARD_PORT: String(first), PORT: String(first) });

const keeperFile = (home: string, first: number) => path.join(home, 'ports', `${first}.json`);

function isKept(home: string, first: number): boolean {
  const folder = readOwnJson(keeperFile(home, first));
  return typeof folder === 'string' && existsSync(folder);
}

/** The first of ten ports that no lease gets for as long as `folder` exists. */
export async function keepPorts(home: string, folder: string): Promise<number> {
  const { env, lock } = await reservePorts(home, folder);
  try {
    writeAtomically(keeperFile(home, Number(env.PORT)), toJson(folder));
    return Number(env.PORT);
  } finally {
    lock.release();
  }
}

/**
 * Ten ports that are free and that no other lease under `home` holds. The search starts at a place that
 * depends on the slot, so a slot keeps its range, and pools that share no home seldom meet.
 */
export async function reservePorts(home: string, slot: string): Promise<Ports> {
  const start = createHash('sha256').update(slot).digest().readUInt32BE();
  for (let step = 0; step < RANGES; step++) {
    const first = FIRST_PORT + ((start + step) % RANGES) * RANGE_SIZE;
    const lock = tryLock(path.join(home, 'ports', String(first)));
    if (!lock) continue;
    const ports = Array.from({ length: RANGE_SIZE }, (_, n) => first + n);
    const taken = await Promise.all(
      ports.flatMap((port) => [isTaken(port, '127.0.0.1'), isTaken(port, '::1')]),
    );
    if (!taken.includes(true) && !isKept(home, first)) return { env: portSettings(first), lock };
    lock.release();
  }
  const last = FIRST_PORT + RANGES * RANGE_SIZE - 1;
  throw new SetupError(
    `No ${RANGE_SIZE} ports in a row are free from ${FIRST_PORT} to ${last}. Stop the programs that use them.`,
  );
}

/** Any other error means that this machine has no such address, where nothing can clash. */
function isTaken(port: number, host: string): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', (error) => resolve(hasCode(error, 'EADDRINUSE')));
    server.listen(port, host, () => server.close(() => resolve(false)));
  });
}
