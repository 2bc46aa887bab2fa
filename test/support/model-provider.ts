import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder } from './scratch';

const MANIFEST = {
  name: 'models',
  displayName: 'Scripted Models',
  publisher: 'test',
  version: '1.0.0',
  engines: { vscode: '^1.104.0' },
  main: 'main.js',
  // Only with this proposal can a model ask for VS Code's consent dialog, as Copilot's do.
  enabledApiProposals: ['chatProvider'],
  activationEvents: ['onLanguageModelChatProvider:scripted'],
  contributes: { languageModelChatProviders: [{ vendor: 'scripted', displayName: 'Scripted' }] },
};

/**
 * A built-in extension for `launchEditor`, which serves scripted models through VS Code's real provider API.
 * `offer` takes the models, and a turn for each request, of which the last repeats. A turn has `text`, `calls`
 * ([tool, input] each), `error` (with `name` and `message`) or `hang`.
 */
export function modelProvider() {
  const stage = scratchFolder('models');
  const [script, log] = ['script.json', 'log.jsonl'].map((name) => path.join(stage, name));
  const offer = (models, ...turns) => {
    writeFileSync(log, '');
    writeFileSync(`${script}.draft`, JSON.stringify({ models, turns }));
    renameSync(`${script}.draft`, script);
  };
  const requests = () =>
    readFileSync(log, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  offer([]);
  return {
    offer,
    requests,
    files: {
      'models/package.json': JSON.stringify(MANIFEST),
      'models/stage.json': JSON.stringify({ script, log }),
      'models/main.js': readFileSync(path.join(__dirname, 'model-provider.cjs')),
    },
  };
}
