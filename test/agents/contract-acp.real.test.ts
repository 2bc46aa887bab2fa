import { agentContract } from './contract';

const SETTINGS = '.gemini/settings.json';

agentContract({
  cli: 'gemini',
  kind: 'acp',
  args: ['--acp', '--skip-trust'],
  // The protocol does not show an agent's retries, so only its own settings can shorten them.
  userFiles(read) {
    const settings = JSON.parse(read(SETTINGS));
    return { [SETTINGS]: JSON.stringify({ ...settings, general: { ...settings.general, maxAttempts: 1 } }) };
  },
});
