import { existsSync } from 'node:fs';
import path from 'node:path';
import { toolCache } from '../../scripts/tools.mjs';
import { projectRoot } from './scratch';

export const CLIS_FOLDER = path.join(projectRoot, 'test/agent-clis');

/** The pinned program, never one that came with the machine. */
export function pinnedCli(name) {
  const program = path.join(CLIS_FOLDER, 'node_modules/.bin', name);
  if (!existsSync(program)) throw new Error(`${name} is not installed. Run "npm ci" in test/agent-clis.`);
  return program;
}

/** For each CLI, the variables and the files in HOME that point it at the model server and at nothing else. */
export const USER_SETTINGS = {
  claude: (url) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
    },
    files: {},
  }),
  codex: (url) => ({
    env: { SCRIPTED_KEY: 'dummy' },
    files: {
      '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics = { enabled = false }
features = { plugins = false }

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`,
    },
  }),
  copilot: (url) => ({
    env: {
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
      COPILOT_MODEL: 'gpt-4.1',
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      // It would unpack 240 MB into each new HOME.
      COPILOT_PKG_CACHE_HOME: path.join(toolCache, 'copilot'),
    },
    files: {},
  }),
  gemini: (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' },
    files: {
      '.gemini/settings.json': JSON.stringify({
        // With no model named, a router asks the server which one to use.
        model: { name: 'gemini-2.5-pro' },
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
  }),
  ocr: (url) => ({
    env: { OCR_LLM_URL: `${url}/v1/messages`, OCR_LLM_TOKEN: 'dummy', OCR_LLM_MODEL: 'scripted' },
    files: {},
  }),
  opencode: (url) => ({
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      npm_config_offline: 'true',
    },
    files: {
      // At each start it would try to install its plugin package, and read a list of every vendor's models.
      '.config/opencode/node_modules/.keep': '',
      '.config/opencode/package-lock.json': JSON.stringify({
        packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
      }),
      '.cache/opencode/models.json': '{}',
      '.config/opencode/opencode.json': JSON.stringify({
        share: 'disabled',
        enabled_providers: ['scripted'],
        model: 'scripted/model',
        // Naming a conversation would be a request that no test scripts.
        agent: { title: { disable: true } },
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
            models: { model: { cost: { input: 3, output: 15 } } },
          },
        },
      }),
    },
  }),
  qwen: (url) => ({
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'dummy', OPENAI_MODEL: 'gpt-4.1' },
    files: {
      '.qwen/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'openai' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    },
  }),
};
