import type { BackendConfig } from '../base/backend-config';
import type { Adapter } from './adapter';
import { claude } from './claude';
import { command } from './command';

export const ADAPTERS: Record<BackendConfig['kind'], Adapter> = { claude, command };
