import type { BackendConfig } from '../../base/backend-config';
import { acp } from './acp';
import type { Adapter } from '../adapter';
import { aider } from './aider';
import { claude } from './claude';
import { codex } from './codex';
import { command } from './command';
import { gemini } from './gemini';
import { ocr } from './ocr';
import { opencode } from './opencode';

const ADAPTERS = { acp, aider, claude, codex, command, gemini, ocr, opencode };

export const adapterFor = (kind: BackendConfig['kind']): Adapter => ADAPTERS[kind];
