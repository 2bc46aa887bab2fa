import type { BackendConfig } from '../base/backend-config';
import { acp } from './acp';
import type { Adapter } from './adapter';
import { aider } from './aider';
import { claude } from './claude';
import { codex } from './codex';
import { command } from './command';
import { gemini } from './gemini';
import { opencode } from './opencode';

const ADAPTERS = { acp, aider, claude, codex, command, gemini, opencode };

export const adapterFor = (kind: BackendConfig['kind']): Adapter => ADAPTERS[kind];
