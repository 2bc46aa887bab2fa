import { createRequire } from 'node:module';
import path from 'node:path';
import { GUARD_PROGRAM } from '../../agents/guard/command';
import { messageOf, SetupError } from '../../base/errors';
import type * as Temporal from './temporal';

const BUNDLE = path.join(path.dirname(GUARD_PROGRAM), 'temporal.js');

export const requireBeside = createRequire(BUNDLE);

export const temporal = () => requireBeside(BUNDLE) as typeof Temporal;

/** For what reads Temporal's variables and configuration file. */
export function withSettings<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new SetupError(
      `Temporal's settings cannot be used: ${messageOf(error)}. Check the TEMPORAL_ variables and temporal.toml.`,
    );
  }
}

export const connect = (address: string): Temporal.TemporalServer =>
  withSettings(() => new (temporal().TemporalServer)(address));

export const refusedBy = (address: string, reason: string): SetupError =>
  new SetupError(
    `The Temporal server at ${address} refused: ${reason.replace(/\.$/, '')}. It must be version 1.31 or newer, with ` +
      'standalone activities turned on. TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS say how to sign in.',
  );
