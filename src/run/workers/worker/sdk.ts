import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import path from 'node:path';
import type * as Activity from '@temporalio/activity';
import type { Connection } from '@temporalio/client';
import { peerDependencies } from '../../../../package.json';
import { hasCode, SetupError } from '../../../base/errors';
import { runProcess } from '../../../base/process';
import { findProgram } from '../../../base/programs';
import { requireBeside } from '../load-temporal';

/* The part of @temporalio/worker that is used. The package is an optional install, so its own types are not at hand. */

const PACKAGE = '@temporalio/worker';

export type NativeConnection = Pick<Connection, 'workflowService' | 'withDeadline' | 'close'>;

export interface Poller {
  run(): Promise<void>;
  shutdown(): void;
  getState(): string;
}

interface PollerOptions {
  connection: NativeConnection;
  namespace: string;
  identity: string;
  taskQueue: string;
  activities: object;
  tuner: Record<`${'workflow' | 'activity' | 'localActivity' | 'nexus'}TaskSlotSupplier`, object>;
  maxConcurrentActivityTaskPolls: number;
  maxHeartbeatThrottleInterval: number;
  shutdownGraceTime: number;
}

interface WorkerPackage {
  Runtime: { install(options: { logger: unknown; shutdownSignals: []; telemetryOptions: object }): unknown };
  DefaultLogger: new (level: 'ERROR', log: (entry: { message: string }) => void) => unknown;
  NativeConnection: { connect(options: object): Promise<NativeConnection> };
  Worker: { create(options: PollerOptions): Promise<Poller> };
}

export type Sdk = WorkerPackage & Pick<typeof Activity, 'Context'>;

function entryOf(name: string): string | undefined {
  try {
    return requireBeside.resolve(name);
  } catch (error) {
    if (hasCode(error, 'MODULE_NOT_FOUND')) return undefined;
    throw error;
  }
}

/** Node finds a global package only from another, and Shardyard may be in a clone or a project. */
async function globalEntry(): Promise<string | undefined> {
  if (!findProgram('npm', '/')) return undefined;
  const { stdout } = await runProcess(['npm', 'root', '--global'], { cwd: homedir() });
  return entryOf(path.join(stdout.trim(), PACKAGE));
}

export async function loadSdk(): Promise<Sdk> {
  const entry = entryOf(PACKAGE) ?? (await globalEntry());
  if (!entry)
    throw new SetupError(
      `A worker needs ${PACKAGE}, which is large and so is not installed with Shardyard. Install it with:\n` +
        `npm install --global ${PACKAGE}@${peerDependencies[PACKAGE].replace('^', '')}`,
    );
  const load = createRequire(entry);
  // An activity's context is found only through the copy that the worker itself uses.
  const { Context } = load('@temporalio/activity') as typeof Activity;
  return { ...(load(entry) as WorkerPackage), Context };
}
