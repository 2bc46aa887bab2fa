import { homedir } from 'node:os';
import type { BackendConfig } from '../base/config-sections/backends';
import type { ConfigFile } from '../base/config';
import { SetupError } from '../base/errors';
import { isAgentName, TESTED_AGENTS } from '../base/known-agents';
import { findProgram, whereSought } from '../base/programs';
import { adapterFor } from './adapters';
import type { EditorModel } from './editor-models/choice';
import { findInstalled, programOf } from './installed';

/** Plain JSON, frozen at dispatch. */
export interface Backend {
  name: string;
  kind: BackendConfig['kind'] | 'editor';
  vendor: string;
  /** The program, as an absolute path, and its own arguments. */
  command: string[];
  model?: string;
  /** By tier. */
  models?: Partial<Record<string, string>>;
  /** Another backend's name. */
  fallback?: string;
  /** Absolute folders that it may write to in the sandbox, beside those that its kind is known to need. */
  state?: string[];
  /** Opens the network of Codex's own sandbox. Without it, the user's settings for Codex decide. */
  network?: boolean;
  /** For the kind `editor`, which only reviews and has no command. */
  editorModel?: EditorModel;
}

/** The tested ones among the names that work without configuration, in order of preference. */
export const BUILT_IN_BACKENDS = TESTED_AGENTS;

/** A backend before its program is looked for, as a worker gets it. Undefined for an unknown name. */
export function backendAsWritten(name: string, { config: { backends } }: ConfigFile): Backend | undefined {
  const configured = Object.hasOwn(backends, name) ? backends[name] : undefined;
  const kind = configured?.kind ?? (isAgentName(name) ? name : undefined);
  if (!kind) return undefined;
  const { model, models, fallback, state } = configured ?? {};
  return {
    name,
    kind,
    vendor: configured?.vendor ?? (kind === 'command' || kind === 'acp' ? name : kind),
    command: configured?.command ?? [isAgentName(kind) ? programOf(kind) : kind],
    ...(model && { model }),
    ...(models && { models }),
    ...(fallback && { fallback }),
    ...(configured && 'network' in configured && configured.network && { network: true }),
    ...(state && { state }),
  };
}

/** The backend with this machine's program and home folder. Undefined when the program is not here. */
export function located(backend: Backend, root: string): Backend | undefined {
  const { kind, command, state } = backend;
  const [wanted = '', ...args] = command;
  const program =
    isAgentName(kind) && wanted === programOf(kind) ? findInstalled(kind) : findProgram(wanted, root);
  if (!program) return undefined;
  return {
    ...backend,
    command: [program, ...args],
    ...(state && { state: state.map((folder) => folder.replace(/^~/, homedir)) }),
  };
}

/**
 * Undefined for an unknown name, or a built-in one that is not installed.
 * Throws a SetupError when a configured program is missing. Runs nothing.
 */
export function findBackend(name: string, configFile: ConfigFile, root: string): Backend | undefined {
  const written = backendAsWritten(name, configFile);
  const backend = written && located(written, root);
  if (backend || !Object.hasOwn(configFile.config.backends, name)) return backend;
  const [wanted = ''] = written?.command ?? [];
  const message =
    `Backend "${name}" runs ${wanted}, which ${whereSought(wanted, root)}. ` +
    'Install it, or give its path as the first word of "command".';
  throw new SetupError([configFile.problemAt(['backends', name, 'command'], message)]);
}

/** Open Code Review, when it is on PATH. It is no built-in name, so that nothing picks it to implement. */
export function findOcr(root: string): Backend | undefined {
  const program = findProgram('ocr', root);
  return program ? { name: 'ocr', kind: 'ocr', vendor: 'ocr', command: [program] } : undefined;
}

/** False for a reviewer that reads only git. It can review a range of commits, and answer nothing else. */
export const readsPrompts = (backend: Backend): boolean => backend.kind !== 'ocr';

/** Undefined leaves the choice to the agent. */
export function modelFor(backend: Backend, wish: { model?: string; tier?: string }): string | undefined {
  const tier = wish.tier?.toLowerCase() ?? '';
  return (
    wish.model ?? backend.models?.[tier] ?? backend.model ?? adapterFor(backend.kind).tierModels?.get(tier)
  );
}

/** Says when an inherited API key would change who is billed. Only the names of variables are read. */
export function billingWarning(backend: Backend): string | undefined {
  const { billing } = adapterFor(backend.kind);
  const variable = billing?.variables.find((name) => Object.hasOwn(process.env, name));
  if (!billing || !variable) return undefined;
  return (
    `${variable} is set, so ${backend.name} may bill that key and not ${billing.insteadOf}. ` +
    'Unset it if that is not what you want.'
  );
}
