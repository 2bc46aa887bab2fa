import type { BackendConfig } from '../base/backend-config';
import { SetupError } from '../base/errors';
import { acp } from './acp';
import type { Adapter } from './adapter';
import { claude } from './claude';
import { command } from './command';

const ADAPTERS: Partial<Record<BackendConfig['kind'], Adapter>> = { acp, claude, command };

export function adapterFor(kind: BackendConfig['kind']): Adapter {
  const adapter = ADAPTERS[kind];
  if (!adapter) throw new SetupError(`This version cannot run a backend of kind "${kind}".`);
  return adapter;
}
