/** An agent that works without configuration. Folders are relative to the user's home. */
export interface KnownAgent {
  title: string;
  /** The default is its name. */
  program?: string;
  /** Where its own installer puts the program. */
  folder?: string;
  /** The id of a VS Code extension that carries the program, and the folder in it. */
  extension?: [id: string, folder: string];
  /** The arguments that make it speak the Agent Client Protocol. Without them it has an adapter of its own. */
  acp?: string[];
  /** With `acp`: more arguments, for a call that may only read. */
  readOnly?: string[];
  /** With `acp`: variables that it is started with. */
  env?: Record<string, string>;
  /** With `acp`: what it must be able to write to in the sandbox. */
  state?: string[];
  /** For one that saves its last answer in the background, and exits without waiting once its input ends. */
  savingMs?: number;
}

/** The test suite covers each. In order of preference. */
const TESTED = {
  claude: {
    title: 'Claude Code',
    folder: '.claude/local',
    extension: ['anthropic.claude-code', 'resources/native-binary'],
  },
  codex: { title: 'Codex CLI', extension: ['openai.chatgpt', 'bin'] },
  gemini: { title: 'Gemini CLI' },
  opencode: { title: 'opencode', folder: '.opencode/bin' },
  aider: { title: 'Aider' },
  copilot: {
    title: 'GitHub Copilot CLI',
    acp: ['--acp', '--no-auto-update', '--no-ask-user'],
    readOnly: ['--available-tools=view,grep,glob'],
    env: { COPILOT_ALLOW_ALL: 'false' },
    state: ['.copilot', '.cache/copilot'],
  },
  qwen: {
    title: 'Qwen Code',
    acp: ['--acp'],
    // It does not ask before a command that it takes to be harmless.
    readOnly: ['--exclude-tools=run_shell_command,monitor,write_file,edit,agent'],
    state: ['.qwen'],
    savingMs: 1500,
  },
} satisfies Record<string, KnownAgent>;

/** Started as the ACP registry says, and never run by the test suite. */
const UNTESTED = {
  auggie: { title: 'Auggie', acp: ['--acp'], env: { AUGMENT_DISABLE_AUTO_UPDATE: '1' } },
  cline: { title: 'Cline', acp: ['--acp'] },
  codebuddy: { title: 'CodeBuddy', acp: ['--acp'] },
  cursor: { title: 'Cursor CLI', program: 'cursor-agent', acp: ['acp'] },
  devin: { title: 'Devin CLI', acp: ['acp'] },
  droid: { title: 'Factory Droid', acp: ['exec', '--output-format', 'acp-daemon'] },
  goose: { title: 'goose', acp: ['acp'] },
  grok: { title: 'Grok Build', acp: ['agent', 'stdio'] },
  junie: { title: 'Junie', acp: ['--acp=true'] },
  kilo: { title: 'Kilo', acp: ['acp'] },
  kimi: { title: 'Kimi CLI', acp: ['acp'] },
  qoder: { title: 'Qoder CLI', program: 'qodercli', acp: ['--acp'] },
  stakpak: { title: 'Stakpak', acp: ['acp'] },
  vibe: { title: 'Mistral Vibe', program: 'vibe-acp', acp: [] },
} satisfies Record<string, KnownAgent>;

const AGENTS = { ...TESTED, ...UNTESTED };

export type AgentName = keyof typeof AGENTS;
/** Those that need a file in agents/adapters. */
export type AdaptedAgent = {
  [N in AgentName]: (typeof AGENTS)[N] extends { acp: unknown } ? never : N;
}[AgentName];

export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];
export const TESTED_AGENTS: readonly string[] = Object.keys(TESTED);

export const isAgentName = (name: string): name is AgentName => Object.hasOwn(AGENTS, name);
export const isUntestedAgent = (name: string): boolean => Object.hasOwn(UNTESTED, name);
export const knownAgent = (name: AgentName): KnownAgent => AGENTS[name];
