import type { BackendConfig } from '../../base/config-sections/backends';
import { knownAgent, type AdaptedAgent, type AgentName } from '../../base/known-agents';
import type { Adapter } from '../adapter';
import { acpAdapter } from './acp';
import { aider } from './aider';
import { claude } from './claude';
import { codex } from './codex';
import { command } from './command';
import { gemini } from './gemini';
import { ocr } from './ocr';
import { opencode } from './opencode';

type Kind = BackendConfig['kind'] | 'editor';
type AdaptedKind = AdaptedAgent | Exclude<Kind, AgentName>;

const ADAPTERS: Record<AdaptedKind, Adapter> = {
  acp: acpAdapter(),
  aider,
  claude,
  codex,
  command,
  // A window answers for it, so nothing is launched. Its transcript is plain text.
  editor: { ...command, canDelegate: false, canReviewWithShell: false },
  gemini,
  ocr,
  opencode,
};

const hasAdapter = (kind: Kind): kind is AdaptedKind => kind in ADAPTERS;

export const adapterFor = (kind: Kind): Adapter =>
  hasAdapter(kind) ? ADAPTERS[kind] : acpAdapter(knownAgent(kind));
