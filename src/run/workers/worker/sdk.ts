import { createRequire } from 'node:module';
import type * as Activity from '@temporalio/activity';
import type { Connection } from '@temporalio/client';
import { peerDependencies } from '../../../../package.json';
import { hasCode, SetupError } from '../../../base/errors';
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
  maxConcurrentActivityTaskExecutions: number;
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

export function loadSdk(): Sdk {
  let entry;
  try {
    entry = requireBeside.resolve(PACKAGE);
  } catch (error) {
    if (!hasCode(error, 'MODULE_NOT_FOUND')) throw error;
    throw new SetupError(
      `A worker needs ${PACKAGE}, which is large and so is not installed with Shardyard. Install it beside Shardyard:\n` +
        `npm install --global ${PACKAGE}@${peerDependencies[PACKAGE].replace('^', '')}`,
    );
  }
  const load = createRequire(entry);
  // An activity's context is found only through the copy that the worker itself uses.
  const { Context } = load('@temporalio/activity') as typeof Activity;
  return { ...(load(entry) as WorkerPackage), Context };
}
